#pragma once

#include "backend/engine.hpp"
#include "search/work_queue.hpp"

#include <atomic>

namespace cwsearch {

/// What the stages of resampling had to do, however an engine does it.
struct StageWork {
    double resample_points = 0;  ///< Of its long and short FFTs
    double fft_points = 0;
    double select_bytes = 0;  ///< Of the rows of 2F, each counted once
};

/// What all workers of a search share.
struct Workplace {
    const Plan& plan;
    Ledger& ledger;
    WorkQueue& queue;
    Pulse pulse;
    bool exhaustive = false;
    /// Spent on checking devices against the CPU.
    std::atomic<double> check_seconds = 0;
    /// The sums of StageWork.
    std::atomic<double> resample_points = 0, fft_points = 0, select_bytes = 0;
};

/// Sums a template's 2F, given by segment and channel, over the segments.
Recalculation gather(std::uint64_t index, const float* two_f, std::span<const int> offsets, int channels,
                     float count_threshold);

/// Works on the queue until it is closed. The findings of an engine that is not trusted enter the ledger only after a
/// later check. If the engine fails, what it has not entered goes back to the queue. `on_entry` follows each entry.
void work(Workplace& workplace, Engine& engine, bool trusted, const std::function<void()>& on_entry);

}  // namespace cwsearch
