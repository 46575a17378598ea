#include "bench/host_meters.hpp"

#include "backend/cpu/fftw_transform.hpp"
#include "platform/process.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <cstring>
#include <fstream>

namespace cwsearch::bench {

namespace {

/// Empty if the system lacks the file or keeps it from us.
std::string first_line_of(const std::filesystem::path& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
}

std::string processor_field(std::string_view name) {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (line.starts_with(name)) return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
    return "unknown";
}

template <class Step> double threaded_step_rate(unsigned threads, const Step& step) {
    return threads * best_step_rate([&](int count) {
               parallel_for(threads, threads, [&](std::size_t thread) {
                   for (int done = 0; done < count; ++done) step(thread);
               });
           });
}

}  // namespace

DeviceInfo describe_cpu() {
    return {.name = processor_field("model name"),
            .vendor = processor_field("vendor_id"),
            .driver = first_line_of("/proc/sys/kernel/ostype") + " " + first_line_of("/proc/sys/kernel/osrelease"),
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

PackageEnergy::PackageEnergy() {
    for (int index = 0;; ++index) {
        const std::filesystem::path zone = "/sys/class/powercap/intel-rapl:" + std::to_string(index);
        const std::optional<double> range = parse_real(first_line_of(zone / "max_energy_range_uj"));
        const std::optional<double> now = parse_real(first_line_of(zone / "energy_uj"));
        if (!range || !now) break;
        if (first_line_of(zone / "name").starts_with("package"))
            counters_.push_back({zone / "energy_uj", *range, *now});
    }
}

std::optional<double> PackageEnergy::joules() {
    if (counters_.empty()) return std::nullopt;
    for (Counter& counter : counters_) {
        const double now = parse_real(first_line_of(counter.file)).value_or(counter.last);
        microjoules_ += now - counter.last + (now < counter.last ? counter.range : 0);
        counter.last = now;
    }
    return microjoules_ / 1e6;
}

}  // namespace cwsearch::bench
