#pragma once

#include "platform/machine.hpp"

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cwsearch {

/// Starts a thread under the caller's FileGuard. Fails with exit code 7 if the system allows no more threads.
/// It gets no stop token: a wait on one ends in a semaphore, which in GCC 12's library for Windows can miss its
/// wake-up.
std::jthread start_thread(std::function<void()> body);

/// Threads that share runs of tasks. The caller is thread 0.
class Team {
public:
    using Task = std::function<void(std::size_t index, unsigned thread)>;
    /// How many of the first tasks must have ended before this one starts. It is at most `index`.
    using Prerequisites = std::function<std::size_t(std::size_t index)>;

    explicit Team(unsigned threads);
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team();

    /// Calls `task` for every index below `count`, starting them in order. If tasks throw, the exception with the
    /// lowest index is rethrown, so the error does not depend on the number of threads.
    void run(std::size_t count, const Task& task, const Prerequisites& prerequisites = {});

private:
    Team() = default;
    bool next_is_ready() const;
    /// Takes tasks while one is ready.
    void work(unsigned thread, std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable changed_;
    const Task* task_ = nullptr;
    const Prerequisites* prerequisites_ = nullptr;
    std::size_t count_ = 0;
    std::size_t next_ = 0;
    std::vector<std::size_t> running_;  ///< In rising order
    std::size_t failed_index_ = 0;
    std::exception_ptr failure_;
    bool ending_ = false;
    std::vector<std::jthread> helpers_;
};

/// One run of a Team of up to `threads`.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task);

}  // namespace cwsearch
