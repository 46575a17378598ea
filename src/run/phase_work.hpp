// The three kinds of work that a phase can hold.
#pragma once

#include "run/worker.hpp"

namespace cwsearch {

/// Where one worker does its part of one phase.
struct WorkSite {
    Workplace& place;
    const Phase& phase;
    Engine& engine;
    /// A CPU engine with the phase's data, unless `engine` is trusted.
    Engine* checker;

    /// Runs a check that holds the engine up, and returns its seconds.
    template <class Check> double timed_check(const Check& check) const {
        const Stopwatch clock;
        check();
        place.check_seconds += clock.seconds();
        return clock.seconds();
    }
};

class PhaseWork {
public:
    /// Has the engine do some items. The findings already name them.
    using Task = std::function<void(WorkerFindings&)>;

    virtual ~PhaseWork() = default;

    /// The most items in a task.
    virtual std::size_t batch_size() const { return 1; }
    /// The host's part. It may run in the midst of the task before.
    virtual Task prepare(std::span<const std::uint64_t> items) = 0;
    /// Whether to enter the findings now, though more tasks follow.
    virtual bool entry_is_due() const { return true; }
    /// Completes and checks the findings, and enters them in the ledger.
    virtual void enter(WorkerFindings& findings) = 0;
};

std::unique_ptr<PhaseWork> resampling_work(const WorkSite& site);
std::unique_ptr<PhaseWork> direct_work(const WorkSite& site);
std::unique_ptr<PhaseWork> recalculation_work(const WorkSite& site);

}  // namespace cwsearch
