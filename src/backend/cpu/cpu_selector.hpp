#pragma once

#include "backend/cpu/cache_lines.hpp"
#include "backend/screen.hpp"

namespace cwsearch::cpu {

/// Sums a cell's rows of 2F over its fine grid, a tile of frequencies at a time, and fills the toplists.
class Selector {
public:
    /// Each tile has its own, because a line disturbs only part of a band.
    using Tuners = std::array<ScreenTuner, CW_MAX_LISTS>;

    explicit Selector(int row_stride) : row_stride_(row_stride) {}

    static int tiles(const Job& job);
    /// The toplist bands that a tile meets.
    static BandRun bands_of(const Job& job, int tile);
    /// About the most memory that one holds.
    static std::uint64_t bytes(const Shape& shape);

    void begin(const Job& job);
    void select(int cell, int tile, const float* rows, Tuners& tuners, BandToplists& toplists);

private:
    const std::vector<int>& offsets_of(std::size_t level);

    int row_stride_;
    const Job* job_ = nullptr;
    std::vector<int> shifts_;
    std::vector<CwLevel> ladder_;
    std::vector<std::vector<int>> offsets_;  ///< Of each level, made on first use
    std::vector<Toplists*> tile_toplists_;
    int pooled_stride_ = 0;
    AlignedVector<CwCode> pooled_;
    AlignedVector<float> scratch_;
};

/// What a job selects from its rows of 2F, which are laid out as in JobResult.
CandidateLists select_from_rows(const Job& job, const CwGeometry& geometry, std::vector<float> rows);

}  // namespace cwsearch::cpu
