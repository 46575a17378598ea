#pragma once

#include "backend/engine.hpp"
#include "platform/process.hpp"
#include "run/work_queue.hpp"
#include "support/stopwatch.hpp"

#include <atomic>

namespace cwsearch {

/// What the stages of resampling had to do, however an engine does it.
struct StageWork {
    double resample_points = 0;  ///< Of its long and short FFTs
    double fft_points = 0;
    double select_bytes = 0;  ///< Of the rows of 2F, each counted once
};

/// Measures the CPU time of this process and of its drivers.
class HostLoad {
public:
    /// The mean of each so far.
    std::pair<double, double> cores() const {
        return {(own_cpu_seconds() - own_) / clock_.seconds(), (child_cpu_seconds() - drivers_) / clock_.seconds()};
    }

private:
    Stopwatch clock_;
    double own_ = own_cpu_seconds();
    double drivers_ = child_cpu_seconds();
};

/// What all workers of a search share.
struct Workplace {
    const Plan& plan;
    Ledger& ledger;
    WorkQueue& queue;
    CancelCheck check_cancel;
    bool exhaustive = false;
    /// For which checks against the CPU held devices up.
    std::atomic<double> check_seconds = 0;
    /// The sums of StageWork.
    std::atomic<double> resample_points = 0, fft_points = 0, select_bytes = 0;
    std::once_flag first_chunk;
    std::optional<HostLoad> since_first_chunk;
};

/// Sums a template's 2F, given by segment and channel, over the segments.
Recalculation gather(std::uint64_t index, const float* two_f, std::span<const int> offsets, int channels,
                     float count_threshold);

/// Works on the queue until it is closed. The findings of an engine that is not trusted enter the ledger only after a
/// later check. If the engine fails, what it has not entered goes back to the queue. `start` readies the
/// engine, and `on_entry` follows each entry.
void work(Workplace& workplace, Engine& engine, bool trusted, const std::function<void()>& start,
          const std::function<void()>& on_entry);

}  // namespace cwsearch
