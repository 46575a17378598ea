#include "run/work_queue.hpp"

#include <utility>

namespace cwsearch {

void WorkQueue::work_through(std::shared_ptr<const Phase> phase) {
    std::unique_lock lock(mutex_);
    phase_ = std::move(phase);
    skip_to(phase_->first);
    changed_.notify_all();
    changed_.wait(lock, [&] { return closed_ || (!has_item() && taken_ == 0); });
    phase_.reset();
    if (reason_) std::rethrow_exception(reason_);
}

void WorkQueue::close(const std::exception_ptr& reason) {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(closed_, true)) reason_ = reason;
    changed_.notify_all();
}

std::shared_ptr<const Phase> WorkQueue::wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || has_item(); });
    return closed_ ? nullptr : phase_;
}

std::optional<std::uint64_t> WorkQueue::take(const Phase& phase) {
    const std::lock_guard lock(mutex_);
    if (closed_ || phase_.get() != &phase || !has_item()) return std::nullopt;
    ++taken_;
    const std::uint64_t item = returned_.empty() ? next_ : returned_.back();
    if (returned_.empty())
        skip_to(item + 1);
    else
        returned_.pop_back();
    return item;
}

void WorkQueue::settle(std::size_t items) {
    const std::lock_guard lock(mutex_);
    taken_ -= items;
    if (taken_ == 0) changed_.notify_all();
}

void WorkQueue::give_back(std::span<const std::uint64_t> items) {
    const std::lock_guard lock(mutex_);
    taken_ -= items.size();
    returned_.insert(returned_.end(), items.rbegin(), items.rend());
    changed_.notify_all();
}

}  // namespace cwsearch
