#pragma once

#include "backend/gpu/workspace.hpp"

namespace cwsearch {

/// Drives the kernels that turn a job's SFTs into rows of 2F.
class GpuRows {
public:
    explicit GpuRows(Workspace& workspace);

    /// Uploads a job, and makes its blocks' time series.
    void prepare(const Job& job);
    /// Of the cells [first_cell, end_cell) of the prepared job.
    void make(const Job& job, int first_cell, int end_cell);

    /// Whether the kernels transform the blocks themselves, as they do if a group can hold one.
    bool is_fused() const { return is_fused_; }
    void use_library() { is_fused_ = false; }

private:
    using enum DeviceLayout::Buffer;

    void upload(const Job& job);
    void make_tables(const Job& job);
    void make_spectra(const Job& job, int first_segment, int end_segment);
    void make_series(const Job& job, int first_segment, int end_segment);
    int blocks_per_launch() const;
    /// Of a fused kernel, for as many of the blocks that are `left` as a launch takes.
    std::size_t fused_groups(int left) const;

    Workspace& workspace_;
    const Shape& shape_;
    const CwGeometry& geometry_;
    bool is_fused_;
    std::vector<int> first_tasks_;  ///< Of each spectrum, then the end
    std::vector<std::byte> job_bytes_;
};

}  // namespace cwsearch
