#include "run/supervisor.hpp"

#include "support/parallel.hpp"

#include <future>
#include <thread>
#include <utility>

namespace cwsearch {

namespace {

constexpr std::chrono::milliseconds tick_interval{100};

}  // namespace

void Supervisor::run(const std::function<void()>& task, const std::function<void()>& tick) {
    using Clock = std::chrono::steady_clock;
    bool finished = false;
    std::exception_ptr task_failure;
    std::exception_ptr host_failure;
    const auto ask_host = [&] {
        // A stop is final, also one that another thread makes at this moment.
        if (Request old = request_; old != Request::stop) request_.compare_exchange_strong(old, host_.request());
    };
    // Before any work, since a host may begin to catch signals only when it is first asked.
    ask_host();
    std::jthread thread = start_thread([&] {
        try {
            task();
        } catch (...) {
            task_failure = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        finished = true;
        posted_.notify_one();
    });
    // Nothing else in the loop may throw, not even for lack of memory: the task would be left without its host.
    const auto call_host = [&](const auto& call) {
        try {
            call();
        } catch (...) {
            if (!host_failure) host_failure = std::current_exception();
            stop();
        }
    };
    Clock::time_point next_tick = Clock::now();
    for (bool last_round = false; !last_round;) {
        std::vector<std::function<void()>> calls;
        {
            std::unique_lock lock(mutex_);
            posted_.wait_until(lock, next_tick, [&] { return finished || !calls_.empty(); });
            calls.swap(calls_);
            last_round = finished;
        }
        for (const std::function<void()>& call : calls) call_host(call);
        if (Clock::now() < next_tick) continue;
        next_tick = Clock::now() + tick_interval;
        call_host(ask_host);
        if (tick) call_host(tick);
    }
    thread.join();
    for (const std::exception_ptr& failure : {cause_of_stop_, host_failure, task_failure})
        if (failure) std::rethrow_exception(failure);
}

void Supervisor::stop_because(const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    if (request_.exchange(Request::stop) != Request::stop) cause_of_stop_ = failure;
}

void Supervisor::obey() {
    while (request_ == Request::suspend) std::this_thread::sleep_for(tick_interval / 2);
    if (request_ == Request::stop) throw Stopped();
}

void Supervisor::post(std::function<void()> call) {
    const std::lock_guard lock(mutex_);
    calls_.push_back(std::move(call));
    posted_.notify_one();
}

void Supervisor::log(const std::string& line) {
    post([this, line] { host_.log(line); });
}

bool Supervisor::postpone(const std::string& reason) {
    const auto question = std::make_shared<std::packaged_task<bool()>>([&] { return host_.postpone(reason); });
    std::future<bool> answer = question->get_future();
    post([question] { (*question)(); });
    return answer.get();
}

}  // namespace cwsearch
