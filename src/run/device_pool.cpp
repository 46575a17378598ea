#include "run/device_pool.hpp"

#include "backend/cpu/cpu_engine.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <future>

namespace cwsearch {

DevicePool::DevicePool(Workplace& workplace, Supervisor& supervisor, const RunSettings& settings,
                       std::optional<Assignment> assignment, double seconds, DriverPool* drivers)
    : workplace_(workplace), supervisor_(supervisor),
      chain_(settings, std::move(assignment), seconds / settings.threads), settings_(chain_.settings()),
      drivers_(drivers != nullptr ? *drivers : own_drivers_) {
    try {
        start_workers();
    } catch (...) {
        // Those that did start are waiting for the queue, and no destructor will close it.
        finish();
        throw;
    }
}

void DevicePool::start_workers() {
    if (!chain_.has_gpus()) {
        start_cpu();
        return;
    }
    gpus_ = static_cast<int>(settings_.devices.size());
    for (const int number : settings_.devices) spawn([this, number] { run_gpu({number}); });
}

void DevicePool::spawn(std::function<void()> body) {
    const std::lock_guard lock(mutex_);
    // Its place is made first: a thread that could not be stored would be joined here, under the lock.
    std::list<std::jthread> started(1);
    started.front() = start_thread([this, body = std::move(body)] {
        try {
            body();
        } catch (const Stopped&) {
            workplace_.queue.close(std::current_exception());
        } catch (...) {
            if (!finishing_) supervisor_.stop_because(std::current_exception());
            workplace_.queue.close(std::current_exception());
        }
    });
    threads_.splice(threads_.end(), started);
}

std::vector<DeviceReport> DevicePool::finish() {
    finishing_ = true;
    workplace_.queue.close();
    for (std::unique_lock lock(mutex_); !threads_.empty(); lock.lock()) {
        std::jthread thread = std::move(threads_.front());
        threads_.pop_front();
        lock.unlock();
        thread.join();
    }
    return reports_;
}

void DevicePool::report(Backend backend, const std::string& name, const EngineUsage& usage) {
    const std::lock_guard lock(mutex_);
    auto known = std::ranges::find(reports_, name, &DeviceReport::name);
    EngineUsage& total = (known == reports_.end() ? reports_.emplace_back(DeviceReport{backend, name}) : *known).usage;
    std::ranges::transform(total.seconds, usage.seconds, total.seconds.begin(), std::plus());
    total.peak_bytes = std::max(total.peak_bytes, usage.peak_bytes);
    total.peak_host_bytes = std::max(total.peak_host_bytes, usage.peak_host_bytes);
}

void DevicePool::start_cpu() {
    const unsigned threads = settings_.threads;
    supervisor_.log(fmt::format("Searching on the CPU with {} thread{}.", threads, threads == 1 ? "" : "s"));
    const auto [first, end] = workplace_.plan.chunks_of(settings_.share);
    // No worker begins until all have started. If one cannot, memory may be short, and FFTW aborts when it gets none.
    std::promise<void> all_started;
    const std::shared_future<void> signal = all_started.get_future();
    try {
        for (const unsigned team : cpu_teams(workplace_.plan.shape(), threads, end - first))
            spawn([this, team, signal] {
                signal.get();
                const std::unique_ptr<Engine> engine =
                    make_cpu_engine(workplace_.plan.shape(), workplace_.check_cancel, team);
                work(
                    workplace_, *engine, true, [] {}, [&] { workplace_.ledger.note("device: cpu"); });
                report(Backend::cpu, "cpu", engine->usage());
            });
    } catch (...) {
        all_started.set_exception(std::current_exception());
        throw;
    }
    all_started.set_value();
}

void DevicePool::work_on(const DeviceChain::Slot& slot, const DeviceChain::Attempt& attempt) {
    const std::vector<DeviceInfo>& devices = attempt.devices;
    if (settings_.all_devices && !widened_.exchange(true))
        for (int other = 1; other < std::ssize(devices) && devices[other].is_gpu == slot.card->is_gpu; ++other) {
            ++gpus_;
            spawn([this, other, link = slot.link] { run_gpu({other, link}); });
        }
    bool opened = false;
    const auto open = [&] {
        attempt.open(workplace_.plan.shape());
        opened = true;
        supervisor_.log(fmt::format("Searching on {}.", attempt.label));
    };
    try {
        work(workplace_, attempt.engine, false, open, [&] { workplace_.ledger.note("device: " + attempt.label); });
    } catch (const DeviceFailure&) {
        if (opened) report(attempt.backend, attempt.label, attempt.engine.usage());
        throw;
    }
    report(attempt.backend, attempt.label, attempt.engine.usage());
}

void DevicePool::run_gpu(DeviceChain::Slot slot) {
    const auto check_cancel = [this] {
        if (finishing_) throw Stopped();
        workplace_.check_cancel();
    };
    const auto log = [this](const std::string& line) { supervisor_.log(line); };
    const auto on_fallback = [this](const std::string& line) {
        supervisor_.log(line);
        workplace_.ledger.note("fallback: " + line);
    };
    const std::optional<std::string> failure =
        chain_.run(slot, drivers_, {check_cancel, log, on_fallback},
                   [&](const DeviceChain::Attempt& attempt) { work_on(slot, attempt); });
    if (failure) leave(*failure);
}

void DevicePool::leave(const std::string& cause) {
    if (--gpus_ > 0 || finishing_) return;
    if (!cause.empty() && supervisor_.postpone(cause)) {
        supervisor_.stop();
        throw Stopped();
    }
    start_cpu();
}

}  // namespace cwsearch
