// What a device can do at best, and the energy that it has used: for benchmarks.
#pragma once

#include "backend/gpu/device.hpp"
#include "support/stopwatch.hpp"

#include <algorithm>
#include <optional>

namespace cwsearch {

struct Ceilings {
    double fft_points_per_second = 0;
    double copy_bytes_per_second = 0;  ///< Read and written together
};

struct Probe {
    int device = 0;
    DeviceOptions options;
    std::string bus_address;
    /// 0 to read only the energy, which leaves the device idle.
    int fft_length = 0;
    int fft_batch = 0;

    template <class Archive> void fields(Archive& archive) {
        archive(device, options, bus_address, fft_length, fft_batch);
    }
};

struct ProbeReadings {
    Ceilings ceilings;
    /// Since some earlier time, if the driver counts it.
    std::optional<double> joules;
};

/// In the driver's process.
ProbeReadings take_readings(Driver& driver, const Probe& probe);

/// Of each of a copy's two buffers: more than caches hold.
inline constexpr std::size_t probe_copy_bytes = std::size_t{128} << 20;

/// The most steps a second in a few trials. `run(count)` returns once it has done that many.
template <class Run> double best_step_rate(const Run& run) {
    constexpr double least_seconds = 0.04;
    run(1);
    double best = 0;
    for (int count = 1, trials = 0; trials < 3;) {
        const Stopwatch clock;
        run(count);
        const double seconds = clock.seconds();
        best = std::max(best, count / seconds);
        if (seconds < least_seconds)
            count *= 2;
        else
            ++trials;
    }
    return best;
}

}  // namespace cwsearch
