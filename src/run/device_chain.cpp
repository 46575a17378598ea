#include "run/device_chain.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>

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

DeviceChain::DeviceChain(RunSettings settings, std::optional<Assignment> assignment, double seconds)
    : settings_(std::move(settings)), assignment_(std::move(assignment)) {
    const Backend start = settings_.backend;
    const bool named = !settings_.devices.empty() || settings_.all_devices;
    const bool assigned = assignment_ && !assignment_->gpu_vendor.empty();
    if (start == Backend::automatic ? assigned || named || seconds > gpu_start_seconds : start != Backend::cpu)
        chain_ = {Backend::cuda, Backend::opencl};
    if (start == Backend::opencl || (assigned && assignment_->gpu_vendor != "NVIDIA"))
        std::erase(chain_, Backend::cuda);
    if (assignment_) {
        if (!assigned) chain_.clear();
        settings_.devices.clear();
        settings_.all_devices = false;
    }
    if (has_gpus() && settings_.devices.empty()) settings_.devices = {0};
}

int DeviceChain::choose(const Slot& slot, Backend backend, const std::vector<DeviceInfo>& devices) const {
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

std::optional<std::string> DeviceChain::run(Slot& slot, DriverPool& drivers, const Listener& listener,
                                            const std::function<void(const Attempt&)>& work) const {
    std::string cause;
    while (slot.link < chain_.size()) {
        const Backend backend = chain_[slot.link];
        std::string label(name_of(backend));
        try {
            std::unique_ptr<RemoteEngine> engine =
                drivers.take(backend, slot.number, settings_.device_timeout, listener.check_cancel,
                             [&](const std::string& line) { listener.log(fmt::format("{}: {}", label, line)); });
            const std::vector<DeviceInfo> devices = engine->devices();
            const int number = choose(slot, backend, devices);
            slot.card = devices[number];
            label = device_label(backend, number, *slot.card);
            const auto open = [&](const Shape& shape) {
                engine->open(number, settings_.device_options, shape, {settings_.memory_budget, slot.shrinks});
            };
            work({*engine, backend, devices, label, open});
            drivers.put_back(backend, slot.number, std::move(engine));
            return std::nullopt;
        } catch (const DeviceFailure& failure) {
            const bool shrink = failure.kind() == DeviceFailure::Kind::out_of_memory && slot.shrinks < most_shrinks;
            slot.shrinks = shrink ? slot.shrinks + 1 : 0;
            slot.link += shrink ? 0 : 1;
            // Under `auto`, a machine simply may have no GPU. One that was assigned need only be in some back end.
            const bool absent = !slot.card && failure.kind() == DeviceFailure::Kind::absent;
            const bool may_be_absent = assignment_ ? slot.link < chain_.size() : slot.number == 0;
            if (absent && settings_.backend == Backend::automatic && may_be_absent) continue;

            const std::string what = fmt::format("{} failed: {}", label, printable(failure.what()));
            if (!settings_.fallback) throw DeviceError(label, printable(failure.what()));
            const std::string step = shrink                      ? "Trying smaller batches"
                                     : slot.link < chain_.size() ? fmt::format("Trying {}", name_of(chain_[slot.link]))
                                                                 : "Giving up this device";
            listener.on_fallback(fmt::format("{}. {}.", what, step));
            if (cause.empty()) cause = what;
        }
    }
    return cause;
}

bool DeviceChain::run_on_first(DriverPool& drivers, Host& host, HostPoll& poll,
                               const std::function<void(const Attempt&)>& work) const {
    if (!has_gpus()) return false;
    const auto log = [&](const std::string& line) { host.log(line); };
    Slot slot{settings_.devices.front()};
    const std::optional<std::string> failure = run(slot, drivers, {[&] { poll.check_cancel(); }, log, log}, work);
    if (failure && !failure->empty() && host.postpone(*failure)) poll.stop();
    return !failure;
}

}  // namespace cwsearch
