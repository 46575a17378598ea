#pragma once

#include "backend/gpu/workspace.hpp"

namespace cwsearch {

/// Drives the kernels that turn a job's SFTs into rows of 2F.
class GpuRows {
public:
    explicit GpuRows(Workspace& workspace);

    /// Uploads a job, and makes its blocks' time series.
    void prepare(const Job& job);
    /// Of the prepared job's batch of resident cells that starts at `first_cell`.
    void make(const Job& job, int first_cell);

private:
    using enum DeviceLayout::Buffer;

    void number_tasks(const Job& job);
    void upload(const Job& job);
    void make_tables(const Job& job);
    void make_spectra(const Job& job, int first_segment, int end_segment);
    void make_series(const Job& job, int first_segment, int end_segment);
    void run_tasks(const Job& job, int first_cell);
    /// Calls `launch(first block, groups)` for runs of the blocks [first, end).
    template <class Launch> void in_launches(int first, int end, const Launch& launch);

    Workspace& workspace_;
    const Shape& shape_;
    const CwGeometry& geometry_;
    /// The kernels transform the blocks themselves, as they do if a group can hold one.
    bool is_fused_;
    bool has_tried_fused_ = false;
    std::vector<int> first_tasks_;  ///< Of each spectrum
    std::vector<int> batch_tasks_;  ///< The first of each batch of cells, then the end
    std::vector<std::byte> job_bytes_;
};

}  // namespace cwsearch
