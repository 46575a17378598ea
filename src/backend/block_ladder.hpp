#pragma once

#include "backend/job.hpp"

namespace cwsearch {

/// A division of the fine grid into blocks of step1 by step2 fine points by 2^bin_shift frequencies.
struct BlockLevel {
    int step1 = 1, step2 = 1, bin_shift = 0;
    int blocks1 = 0, blocks2 = 0;
    /// For each segment, the most bins that a block touches. Rounding makes many blocks touch fewer, so each segment
    /// has a pooled row for this window, and then one for a window one bin narrower.
    std::vector<int> windows;
    /// For each block and segment, where its window starts in the pooled rows. Their bins are dealt out to 2^bin_shift
    /// runs, so that the windows of neighbouring blocks lie side by side.
    std::vector<int> offsets;

    int blocks() const { return blocks1 * blocks2; }
    int members() const { return (step1 * step2) << bin_shift; }
};

/// Ever larger blocks for a job, each 1.3 to 2 times the last. Level 0 is single templates.
class BlockLadder {
public:
    BlockLadder(const Job& job, int row_stride, int pooled_stride);

    std::size_t size() const { return levels_.size(); }
    /// Its tables are made on first use.
    const BlockLevel& operator[](std::size_t index);

private:
    int shift(int fine1, int fine2, int segment) const {
        return job_.shifts[(fine1 * job_.fine.count2 + fine2) * job_.segment_count() + segment] - segment * row_stride_;
    }

    const Job& job_;
    int row_stride_;
    int pooled_stride_;
    std::vector<BlockLevel> levels_;
};

}  // namespace cwsearch
