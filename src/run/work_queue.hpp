#pragma once

#include "run/ledger.hpp"

#include <condition_variable>
#include <optional>

namespace cwsearch {

/// The work on one slice's data: chunks to search, or runs of candidates to recalculate.
struct Phase {
    const Slice* slice = nullptr;
    std::shared_ptr<const SftData> data;
    /// Items [first, end) are chunks, or places in `recalculations` if that is not empty.
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    std::vector<std::vector<std::uint64_t>> recalculations;

    bool recalculates() const { return !recalculations.empty(); }
};

/// Hands the items of one phase after another to workers as they come free.
class WorkQueue {
public:
    explicit WorkQueue(const Ledger& ledger) : ledger_(ledger) {}

    /// Returns when every item is settled. Rethrows what closed the queue.
    void work_through(std::shared_ptr<const Phase> phase);
    /// Ends all waiting. The first reason stands.
    void close(const std::exception_ptr& reason = nullptr);

    /// Waits for a phase with an item to take. Returns null once the queue is closed.
    std::shared_ptr<const Phase> wait();
    std::optional<std::uint64_t> take(const Phase& phase);
    /// Each item taken is settled, or given back for another worker.
    void settle(std::size_t items);
    void give_back(std::span<const std::uint64_t> items);

private:
    bool has_item() const { return phase_ && (!returned_.empty() || next_ < phase_->end); }
    void skip_to(std::uint64_t item) { next_ = phase_->recalculates() ? item : ledger_.next_missing_chunk(item); }

    const Ledger& ledger_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::shared_ptr<const Phase> phase_;
    std::uint64_t next_ = 0;
    std::vector<std::uint64_t> returned_;
    std::size_t taken_ = 0;
    bool closed_ = false;
    std::exception_ptr reason_;
};

}  // namespace cwsearch
