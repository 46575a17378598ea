#pragma once

#include "cwsearch/host.hpp"
#include "support/fail.hpp"
#include "support/stopwatch.hpp"

#include <atomic>
#include <thread>

namespace cwsearch {

/// Talks to the host from within the work of the thread that makes it. Unlike a Supervisor, it starts no thread.
class HostPoll {
public:
    /// `total` is the amount of work, in any unit.
    HostPoll(Host& host, double total) : host_(host), total_(total), request_(host.request()) { check_cancel(); }

    /// Any thread may call these. This one waits while the host wants a rest, and fails once the work is to end.
    void check_cancel();
    void advance(double amount) { done_ += amount; }

    /// Ends the work, as the host could.
    [[noreturn]] void stop();
    void finish() { host_.progress(1, 0); }

private:
    Host& host_;
    double total_;
    std::atomic<double> done_ = 0;
    std::atomic<Request> request_;
    std::thread::id owner_ = std::this_thread::get_id();
    Stopwatch since_asking_;
    std::exception_ptr failure_;  ///< What the host threw
};

}  // namespace cwsearch
