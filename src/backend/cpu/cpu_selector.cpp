#include "backend/cpu/cpu_selector.hpp"

#include "backend/cpu/loops.hpp"

#include <algorithm>

namespace cwsearch::cpu {

namespace {

/// Few enough that a tile's pooled rows stay in the second-level cache.
constexpr int tile_bins = 2048;

}  // namespace

void Selector::begin(const Job& job) {
    job_ = &job;
    const int longest = std::ranges::max(job.segments, {}, &CwSegment::row_length).row_length;
    const int spread = longest - job.fine.bins;
    pooled_stride_ = (std::min(tile_bins, job.fine.bins) + spread + CW_MAX_WINDOW + 128) / 32 * 32;
    ladder_.emplace(job, row_stride_, pooled_stride_);
    const std::size_t rows = 2 * (Sweep::most_bounds(job.ranking.channels) * job.segments.size() + 1);
    pooled_.resize(rows * pooled_stride_ + overread);
    scratch_.resize(2 * static_cast<std::size_t>(pooled_stride_));
    tuners_.resize(std::max<std::size_t>(tuners_.size(), job.fine.bins / tile_bins + 1));
}

void Selector::select(int cell, const float* rows, Toplists& toplists, const Pulse& pulse) {
    const Job& job = *job_;
    for (Sweep& sweep : Sweep::for_job(job, toplists.thresholds())) {
        for (int first = 0; first < job.fine.bins; first += tile_bins) {
            pulse();
            sweep.tighten(toplists.thresholds());
            ScreenTuner& tuner = tuners_[first / tile_bins][sweep.slot()];
            const Tile tile{job,
                            (*ladder_)[tuner.level(*ladder_)],
                            std::span(sweep.bounds()).first(tuner.bounds(sweep)),
                            sweep.lists(),
                            rows + first,
                            row_stride_,
                            std::min(tile_bins, job.fine.bins - first),
                            job.first_indices[cell] + first,
                            pooled_.data(),
                            scratch_.data(),
                            pooled_stride_};
            tuner.observe(sweep_tile(tile, toplists));
        }
    }
}

}  // namespace cwsearch::cpu
