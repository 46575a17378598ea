// Exact screens: bounds on the toplists' statistics that discard whole blocks of templates.
#pragma once

#include "backend/job.hpp"

namespace cwsearch {

/// One sweep over the fine grid, which serves some of the toplists. A template can enter them only if it passes every
/// one of the bounds. The first discards most in clean noise, and the others help beside a line.
class Sweep {
public:
    /// The sweeps that serve all lists, each list once.
    static std::vector<Sweep> for_job(const Job& job, const Thresholds& thresholds);
    /// The most bounds that a sweep has.
    static int most_bounds(int channels);

    /// Below CW_MAX_LISTS, and the same from job to job.
    int slot() const { return lists_.front(); }
    const std::vector<int>& lists() const { return lists_; }
    const std::vector<CwBound>& bounds() const { return bounds_; }
    /// Raises the bounds' limits, and nothing else, to suit higher thresholds.
    void tighten(const Thresholds& thresholds);

private:
    Sweep(const Job& job, std::vector<int> lists);
    void add_robust_bounds(const Thresholds& thresholds, float hot);
    float limit_of(const CwBound& bound, const Thresholds& thresholds) const;

    const Ranking* ranking_;
    int segments_;
    std::vector<int> lists_;
    std::vector<CwBound> bounds_;
};

/// A division of the fine grid into blocks of step1 by step2 fine points by 2^bin_shift frequencies.
struct BlockLevel {
    int step1 = 1, step2 = 1, bin_shift = 0;
    int blocks1 = 0, blocks2 = 0;
    /// For each segment, the bins that a block can touch.
    std::vector<int> windows;
    /// For each block and segment, the least shift of its fine points.
    std::vector<int> least_shifts;

    int blocks() const { return blocks1 * blocks2; }
    int members() const { return (step1 * step2) << bin_shift; }
    /// Appends where each block's window starts in each segment's pooled row. Those rows are `stride` apart, and their
    /// bins are dealt out to 2^bin_shift runs, so that the windows of neighbouring blocks lie side by side.
    void append_pooled_offsets(int stride, std::vector<int>& offsets) const;
};

/// Ever larger blocks for a job, each twice the last. Level 0 is single templates.
std::vector<BlockLevel> block_ladder(const Job& job, int row_stride);

/// Chooses a sweep's level from the work that the last ones caused. No choice changes the candidates.
class ScreenTuner {
public:
    /// Costs in sums over the segments.
    struct Work {
        double bounding = 0;
        double pooling = 0;  ///< For one bound
        double trying = 0;
        double trying_after_first_bound = 0;  ///< Had that been the only one
    };

    std::size_t level(const std::vector<BlockLevel>& ladder);
    std::size_t bounds(const Sweep& sweep) const {
        return all_bounds_ ? sweep.bounds().size() : std::min<std::size_t>(sweep.bounds().size(), 1);
    }
    void observe(const Work& work);

private:
    std::size_t level_ = 0;
    bool all_bounds_ = false;
    Work seen_;
};

}  // namespace cwsearch
