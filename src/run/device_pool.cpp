#include "run/device_pool.hpp"

#include "backend/cpu/cpu_engine.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <future>

namespace cwsearch {

namespace {

/// About how long a GPU's driver and FFT library take to start.
constexpr double gpu_start_seconds = 1;
constexpr int most_shrinks = 2;

/// BOINC's name for an OpenCL vendor.
std::string scheduler_vendor(const std::string& vendor) {
    const std::string lower = lower_case(vendor);
    const auto has = [&](std::string_view word) { return lower.find(word) != std::string::npos; };
    if (has("amd") || has("advanced micro devices")) return "ATI";
    return has("nvidia") ? "NVIDIA" : has("intel") ? "intel_gpu" : vendor;
}

}  // namespace

DevicePool::DevicePool(Workplace& workplace, Supervisor& supervisor, RunSettings settings,
                       std::optional<Assignment> assignment, double seconds)
    : workplace_(workplace), supervisor_(supervisor), settings_(std::move(settings)),
      assignment_(std::move(assignment)) {
    const Backend start = settings_.backend;
    const bool named = !settings_.devices.empty() || settings_.all_devices;
    const bool assigned = assignment_ && !assignment_->gpu_vendor.empty();
    if (start == Backend::automatic ? assigned || named || seconds / settings_.threads > gpu_start_seconds
                                    : start != Backend::cpu)
        chain_ = {Backend::cuda, Backend::opencl};
    if (start == Backend::opencl || (assigned && assignment_->gpu_vendor != "NVIDIA"))
        std::erase(chain_, Backend::cuda);
    if (assignment_) {
        if (!assigned) chain_.clear();
        settings_.devices.clear();
        settings_.all_devices = false;
    }
    try {
        start_workers();
    } catch (...) {
        // Those that did start are waiting for the queue, and no destructor will close it.
        finish();
        throw;
    }
}

void DevicePool::start_workers() {
    if (chain_.empty()) {
        start_cpu();
        return;
    }
    if (settings_.devices.empty()) settings_.devices = {0};
    gpus_ = static_cast<int>(settings_.devices.size());
    for (const int number : settings_.devices) spawn([this, number] { run_gpu({number}); });
}

void DevicePool::spawn(std::function<void()> body) {
    const std::lock_guard lock(mutex_);
    // Its place is made first: a thread that could not be stored would be joined here, under the lock.
    std::list<std::jthread> started(1);
    started.front() = start_thread([this, body = std::move(body)](const std::stop_token&) {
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

int DevicePool::choose(const Slot& slot, Backend backend, const std::vector<DeviceInfo>& devices) const {
    const auto gpus = std::ranges::count_if(devices, &DeviceInfo::is_gpu);
    const auto usable = std::max<std::int64_t>(gpus > 0 ? gpus : std::ssize(devices), 1);
    const std::int64_t wanted = slot.number + settings_.local_rank % usable;
    const auto suits = [&](const DeviceInfo& device) {
        const auto number = static_cast<int>(&device - devices.data());
        if (assignment_ && backend == Backend::cuda) return number == assignment_->cuda_device;
        if (slot.card && !slot.card->bus_address.empty() && !device.bus_address.empty())
            return device.bus_address == slot.card->bus_address;
        if (assignment_)
            return device.is_gpu && scheduler_vendor(device.vendor) == assignment_->gpu_vendor &&
                   device.platform_position == assignment_->opencl_device;
        // Our own CPU code is faster than OpenCL on the CPU, so that is used only on request.
        return number == wanted && (device.is_gpu || settings_.backend == Backend::opencl);
    };
    const auto found = std::ranges::find_if(devices, suits);
    if (found != devices.end()) return static_cast<int>(found - devices.begin());
    if (assignment_) throw DeviceFailure("the assigned GPU was not found");
    if (slot.number == 0) throw DeviceFailure("no GPU was found", DeviceFailure::Kind::absent);
    throw DeviceFailure(fmt::format("there is no GPU {}; 'cwsearch devices' lists them", slot.number));
}

void DevicePool::attempt(Slot& slot, Backend backend, std::string& label) {
    const CancelCheck check_cancel = [this] {
        if (finishing_) throw Stopped();
        workplace_.check_cancel();
    };
    RemoteEngine engine(backend, settings_.device_timeout, check_cancel,
                        [&](const std::string& line) { supervisor_.log(label + ": " + line); });
    const std::vector<DeviceInfo> devices = engine.devices();
    const int number = choose(slot, backend, devices);
    slot.card = devices[number];
    label = device_label(backend, number, *slot.card);
    if (settings_.all_devices && !widened_.exchange(true))
        for (int other = 1; other < std::ssize(devices) && devices[other].is_gpu == slot.card->is_gpu; ++other) {
            ++gpus_;
            spawn([this, other, link = slot.link] { run_gpu({other, link}); });
        }
    bool opened = false;
    const auto open = [&] {
        engine.open(number, settings_.device_options, workplace_.plan.shape(), {settings_.memory_budget, slot.shrinks});
        opened = true;
        supervisor_.log(fmt::format("Searching on {}.", label));
    };
    try {
        work(workplace_, engine, false, open, [&] { workplace_.ledger.note("device: " + label); });
    } catch (const DeviceFailure&) {
        if (opened) report(backend, label, engine.usage());
        throw;
    }
    report(backend, label, engine.usage());
}

void DevicePool::run_gpu(Slot slot) {
    std::string cause;
    while (slot.link < chain_.size()) {
        const Backend backend = chain_[slot.link];
        std::string label(name_of(backend));
        try {
            return attempt(slot, backend, label);
        } catch (const DeviceFailure& failure) {
            const bool shrink = failure.kind() == DeviceFailure::Kind::out_of_memory && slot.shrinks < most_shrinks;
            slot.shrinks = shrink ? slot.shrinks + 1 : 0;
            slot.link += shrink ? 0 : 1;
            // Under `auto`, a machine simply may have no GPU.
            const bool absent = !slot.card && failure.kind() == DeviceFailure::Kind::absent;
            if (absent && settings_.backend == Backend::automatic && !assignment_ && slot.number == 0) continue;

            const std::string what = fmt::format("{} failed: {}", label, printable(failure.what()));
            if (!settings_.fallback) throw DeviceError(label, printable(failure.what()));
            const std::string step = shrink                      ? "Trying smaller batches"
                                     : slot.link < chain_.size() ? fmt::format("Trying {}", name_of(chain_[slot.link]))
                                                                 : "Giving up this device";
            supervisor_.log(fmt::format("{}. {}.", what, step));
            workplace_.ledger.note(fmt::format("fallback: {}. {}.", what, step));
            if (cause.empty()) cause = what;
        }
    }
    leave(cause);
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
