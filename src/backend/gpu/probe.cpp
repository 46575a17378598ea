#include "backend/gpu/probe.hpp"

#include "kernels/arguments.h"
#include "platform/shared_library.hpp"

namespace cwsearch {

namespace {

/// The total energy counter of NVIDIA's management library, which comes with the driver. Its calls return 0 on success.
std::optional<double> nvml_joules(const std::string& bus_address) {
    if (bus_address.empty()) return std::nullopt;
    static const SharedLibrary library({"libnvidia-ml.so.1", "nvml.dll"});
    const auto succeeds = [](const char* name, auto... arguments) {
        const auto function = library.function<int(decltype(arguments)...)>(name);
        return function != nullptr && function(arguments...) == 0;
    };
    static const bool started = succeeds("nvmlInit_v2");
    void* card = nullptr;
    unsigned long long millijoules = 0;
    if (!started || !succeeds("nvmlDeviceGetHandleByPciBusId_v2", (bus_address + ".0").c_str(), &card) ||
        !succeeds("nvmlDeviceGetTotalEnergyConsumption", card, &millijoules))
        return std::nullopt;
    return static_cast<double>(millijoules) / 1e3;
}

/// `step` queues work whose result lies in `result`.
template <class Step> double queued_step_rate(Device& device, DeviceMemory& result, const Step& step) {
    return best_step_rate([&](int count) {
        for (int done = 0; done < count; ++done) step();
        std::array<std::byte, 4> first{};
        device.read(result, first);
    });
}

double fused_points_per_second(Device& device, int length, std::size_t points) {
    const CwProbeArguments arguments{length, 16};
    const std::size_t group_points = std::size_t{2} * CW_LANE_POINTS * device.group_size(),
                      groups = points / group_points + 1;
    const std::unique_ptr<DeviceMemory> zeros = device.allocate(2 * sizeof(CwComplex) * CW_LANE_POINTS);
    return static_cast<double>(groups * group_points * arguments.rounds) * queued_step_rate(device, *zeros, [&] {
               device.launch(Kernel::transform_only, groups, std::as_bytes(std::span(&arguments, 1)),
                             std::array{zeros.get()});
           });
}

double fft_points_per_second(Device& device, int length, int batch) {
    const std::size_t points = std::size_t(length) * batch;
    if (CW_FITS_GROUP(length, device.group_size())) return fused_points_per_second(device, length, points);
    const std::unique_ptr<DeviceFft> fft = device.plan_fft(length, batch);
    const std::unique_ptr<DeviceMemory> data = device.allocate(points * sizeof(CwComplex));
    const std::unique_ptr<DeviceMemory> scratch = device.allocate(std::max<std::size_t>(fft->scratch_bytes(), 16));
    return static_cast<double>(points) * queued_step_rate(device, *data, [&] { fft->run(*data, *scratch); });
}

double copy_bytes_per_second(Device& device) {
    const std::size_t bytes =
        std::min<std::uint64_t>({probe_copy_bytes, device.largest_allocation(), device.free_bytes() / 4});
    const std::unique_ptr<DeviceMemory> from = device.allocate(bytes);
    const std::unique_ptr<DeviceMemory> to = device.allocate(bytes);
    return 2.0 * static_cast<double>(bytes) * queued_step_rate(device, *to, [&] { device.copy(*from, *to, bytes); });
}

}  // namespace

ProbeReadings take_readings(Driver& driver, const Probe& probe) {
    if (probe.fft_length == 0) return {{}, nvml_joules(probe.bus_address)};
    const std::unique_ptr<Device> device = driver.open(probe.device, probe.options, [](const std::string&) {});
    return {{fft_points_per_second(*device, probe.fft_length, probe.fft_batch), copy_bytes_per_second(*device)}};
}

}  // namespace cwsearch
