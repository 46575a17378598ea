#include "run/host_poll.hpp"

#include "platform/process.hpp"

#include <cmath>

namespace cwsearch {

void HostPoll::check_cancel() {
    constexpr std::chrono::duration<double> interval(0.1);
    for (;; std::this_thread::sleep_for(interval / 2)) {
        if (std::this_thread::get_id() == owner_ && request_ != Request::stop &&
            since_asking_.seconds() >= interval.count()) {
            since_asking_.lap();
            try {
                host_.progress(std::min(done_ / total_, 1.0), child_cpu_seconds());
                request_ = host_.request();
            } catch (...) {
                failure_ = std::current_exception();
                request_ = Request::stop;
            }
        }
        if (request_ == Request::stop) stop();
        if (request_ == Request::proceed) return;
    }
}

void HostPoll::stop() {
    request_ = Request::stop;
    if (failure_) std::rethrow_exception(failure_);
    fail(ExitCode::interrupted, "stopped at {:.0f}%.", std::floor(100 * done_ / total_));
}

}  // namespace cwsearch
