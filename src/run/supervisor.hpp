#pragma once

#include "cwsearch/host.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace cwsearch {

/// Thrown by `Supervisor::check_cancel`. It is no std::exception, so nothing mistakes it for a failure.
struct Stopped {};

/// Keeps the host's thread free to talk to the host while other threads work.
class Supervisor {
public:
    explicit Supervisor(Host& host) : host_(host) {}

    /// Runs `task` on another thread and calls `tick` ten times a second until it ends. Rethrows the failure that
    /// stopped the work, or else what the task throws.
    void run(const std::function<void()>& task, const std::function<void()>& tick = {});

    /// The rest may be called from any thread.
    /// Waits while the host wants a rest, and throws Stopped once the work is to end.
    void check_cancel() {
        if (request_.load(std::memory_order_relaxed) != Request::proceed) obey();
    }
    void stop() { request_ = Request::stop; }
    /// Stops the work, and has `run` throw `failure`. One that comes after a stop is taken for its effect, and dropped.
    void stop_because(const std::exception_ptr& failure);
    void log(const std::string& line);
    bool postpone(const std::string& reason);

private:
    void obey();
    void post(std::function<void()> call);

    Host& host_;
    std::atomic<Request> request_ = Request::proceed;
    std::mutex mutex_;
    std::condition_variable posted_;
    std::vector<std::function<void()>> calls_;
    std::exception_ptr cause_of_stop_;
};

}  // namespace cwsearch
