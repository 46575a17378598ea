#include "support/parallel.hpp"

#include "support/fail.hpp"
#include "support/file_guard.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

namespace cwsearch {

std::jthread start_thread(std::function<void()> body) {
    try {
        return std::jthread([body = std::move(body), record = FileGuard::current()] {
            const FileGuard guard(record);
            body();
        });
    } catch (const std::system_error& error) {
        fail(ExitCode::internal,
             "cannot start a thread: {}. Give fewer `threads`, or raise the limits on memory and processes.",
             error.code().message());
    }
}

// By delegating, it has the destructor end the first helpers if a later one cannot start.
Team::Team(unsigned threads) : Team() {
    // So that taking a task allocates nothing, and cannot throw.
    running_.reserve(std::max(threads, 1U));
    for (unsigned thread = 1; thread < threads; ++thread)
        helpers_.push_back(start_thread([this, thread] {
            std::unique_lock lock(mutex_);
            for (; !ending_; work(thread, lock)) changed_.wait(lock, [&] { return ending_ || next_is_ready(); });
        }));
}

Team::~Team() {
    const std::lock_guard lock(mutex_);
    ending_ = true;
    changed_.notify_all();
}

bool Team::next_is_ready() const {
    return next_ < count_ && (running_.empty() || !*prerequisites_ || running_.front() >= (*prerequisites_)(next_));
}

void Team::work(unsigned thread, std::unique_lock<std::mutex>& lock) {
    while (next_is_ready()) {
        const std::size_t index = running_.emplace_back(next_++);
        if (next_is_ready()) changed_.notify_all();
        lock.unlock();
        std::exception_ptr failure;
        try {
            (*task_)(index, thread);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        std::erase(running_, index);
        if (failure && index < failed_index_) {
            failure_ = failure;
            failed_index_ = index;
            next_ = count_;
        }
    }
    if (running_.empty()) changed_.notify_all();
}

void Team::run(std::size_t count, const Task& task, const Prerequisites& prerequisites) {
    std::unique_lock lock(mutex_);
    task_ = &task;
    prerequisites_ = &prerequisites;
    count_ = failed_index_ = count;
    next_ = 0;
    for (work(0, lock); next_ < count_ || !running_.empty(); work(0, lock)) changed_.wait(lock);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task) {
    Team(std::min<std::size_t>(threads, count)).run(count, [&](std::size_t index, unsigned) { task(index); });
}

}  // namespace cwsearch
