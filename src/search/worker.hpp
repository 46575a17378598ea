#pragma once

#include "backend/engine.hpp"
#include "search/work_queue.hpp"

#include <atomic>

namespace cwsearch {

/// What all workers of a search share.
struct Workplace {
    const Plan& plan;
    Ledger& ledger;
    WorkQueue& queue;
    Pulse pulse;
    bool exhaustive = false;
    /// Spent on checking devices against the CPU.
    std::atomic<double> check_seconds = 0;
};

/// Works on the queue until it is closed. The findings of an engine that is not trusted enter the ledger only after a
/// later check. If the engine fails, what it has not entered goes back to the queue. `on_entry` follows each entry.
void work(Workplace& workplace, Engine& engine, bool trusted, const std::function<void()>& on_entry);

}  // namespace cwsearch
