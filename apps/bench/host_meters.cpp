#include "bench/host_meters.hpp"

#include "backend/cpu/fftw_transform.hpp"
#include "platform/process.hpp"
#include "support/parallel.hpp"

#include <cstring>

namespace cwsearch::bench {

namespace {

template <class Step> double threaded_step_rate(unsigned threads, const Step& step) {
    return threads * best_step_rate([&](int count) {
               parallel_for(threads, threads, [&](std::size_t thread) {
                   for (int done = 0; done < count; ++done) step(thread);
               });
           });
}

}  // namespace

DeviceInfo describe_cpu() {
    const MachineNames names = machine_names();
    return {.name = names.processor,
            .vendor = names.vendor,
            .driver = names.system,
            .is_gpu = false,
            .memory_bytes = physical_memory_bytes()};
}

Ceilings cpu_ceilings(int fft_length, unsigned threads) {
    std::vector<cpu::FftwTransform> transforms;
    transforms.reserve(threads);
    while (transforms.size() < threads) transforms.emplace_back(fft_length, 1, 1);
    // A few threads already share more cache than one does.
    const std::size_t bytes = probe_copy_bytes * std::min(threads, 4U) / threads;
    const std::vector<char> from(bytes * threads, 1);
    std::vector<char> to(from.size());
    const auto copy = [&](std::size_t thread) { std::memcpy(&to[thread * bytes], &from[thread * bytes], bytes); };
    return {fft_length * threaded_step_rate(threads, [&](std::size_t thread) { transforms[thread].run(0, 0); }),
            2.0 * static_cast<double>(bytes) * threaded_step_rate(threads, copy)};
}

std::optional<double> PackageEnergy::joules() {
    if (last_.empty()) return std::nullopt;
    if (const std::vector<EnergyCounter> now = package_energy_counters(); now.size() == last_.size()) {
        for (std::size_t index = 0; index < now.size(); ++index) {
            const double step = now[index].microjoules - last_[index].microjoules;
            microjoules_ += step + (step < 0 ? now[index].range : 0);
        }
        last_ = now;
    }
    return microjoules_ / 1e6;
}

}  // namespace cwsearch::bench
