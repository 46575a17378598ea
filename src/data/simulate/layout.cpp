// What a simulation covers, and whether it can be made.
#include "data/simulate/injector.hpp"
#include "data/simulate/simulation.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace cwsearch {

namespace {

constexpr double most_sft_bins = 1 << 26;

/// A signal may leave the band for a time, but one that can never reach it is a mistake.
void require_in_band(const Simulation& simulation, const Injection& source) {
    const Orbit& orbit = source.orbit;
    const double orbit_speed =
        orbit.asini == 0 ? 0 : 2 * std::numbers::pi * orbit.asini / orbit.period / (1 - orbit.eccentricity);
    const double doppler = 1.1e-4 + orbit_speed, seconds = simulation.sft_seconds;
    const double lowest = double(simulation.bins.first) / seconds, highest = double(simulation.bins.end) / seconds;
    double frequency = 0;
    for (const SimulatedDetector& site : simulation.detectors) {
        for (const GpsTime start : site.starts) {
            frequency = spin_frequency(source, start - source.reference_time);
            const auto [low, high] =
                std::minmax({frequency, spin_frequency(source, start - source.reference_time + seconds)});
            if (high * (1 + doppler) >= lowest && low * (1 - doppler) <= highest) return;
        }
    }
    fail(ExitCode::usage,
         "{}: the signal lies near {:.6g} Hz, outside the band from {:.6g} to {:.6g} Hz. Change the "
         "band, or the signal's frequency or refTime.",
         source.name.empty() ? "`injections`" : source.name, frequency, lowest, highest);
}

void require_like_background(const Simulation& simulation, const SftCatalog& background) {
    require_setting(simulation.sft_seconds == background.sft_seconds(), "sft_seconds",
                    fmt::format("the noise SFTs last {} s. Remove the option.", background.sft_seconds()));
    for (std::size_t index = 0; index < background.entries().size(); ++index) {
        const SftWindow window = background.entries()[index].window;
        if (window == SftWindow{} && simulation.window == Window(window))
            require_setting(false, "window",
                            background.describe(index) + " does not record its window. Name it with this option.");
    }
    for (std::size_t index = 0; index < background.entries().size(); ++index) {
        const SftWindow window = background.entries()[index].window;
        if (window != SftWindow{} && window != simulation.window.recorded())
            fail(ExitCode::input, "{} has the window {}, not {}. Add to SFTs of one window, and give no other.",
                 background.describe(index), to_string(window), to_string(simulation.window.recorded()));
    }
}

}  // namespace

BinRange covering_bins(double lowest, double band, double sft_seconds) {
    constexpr double rounding = 2e-15;
    const double first = std::floor(lowest * sft_seconds * (1 + rounding));
    const double end = std::max(std::ceil((lowest + band) * sft_seconds * (1 - rounding)), first + 1);
    if (!(first >= 0 && end < 0x1p31 && end - first <= most_sft_bins))
        fail(ExitCode::usage,
             "SFTs of {} s cannot hold {} Hz from {} Hz on: the limits are 2^26 bins, all below bin "
             "2^31. Narrow or lower the band.",
             sft_seconds, band, lowest);
    return {std::int64_t(first), std::int64_t(end)};
}

Simulation simulation_onto(const Sfts& background) {
    const std::vector<SftEntry>& entries = background.catalog()->entries();
    const std::vector<BinRange> runs = entries.front().runs();
    Simulation simulation{.sft_seconds = background.catalog()->sft_seconds(),
                          .bins = runs.front().joined(runs.back()),
                          .window = entries.front().window,
                          .background = background};
    std::map<Detector, std::vector<GpsTime>> starts;
    for (const SftEntry& entry : entries) {
        starts[entry.detector].push_back(entry.start);
        if (entry.window == SftWindow{}) simulation.window = entry.window;
    }
    for (auto& [detector, times] : starts) simulation.detectors.push_back({detector, 0, std::move(times)});
    return simulation;
}

void require_valid_sft_length(double sft_seconds) {
    require_setting(sft_seconds >= 1 && sft_seconds <= 1e6, "sft_seconds", "write a number from 1 to 1000000.");
}

void require_valid_noise(const Simulation& simulation) {
    if (!simulation.background) require_valid_sft_length(simulation.sft_seconds);
    require_setting(!simulation.detectors.empty(), "detectors", "name at least one.");
    for (const SimulatedDetector& site : simulation.detectors) {
        require_setting(std::ranges::count(simulation.detectors, site.detector, &SimulatedDetector::detector) == 1,
                        "detectors", "name each detector once.");
        require_setting(site.sqrt_sx == 0 || (site.sqrt_sx >= 1e-34 && site.sqrt_sx <= 1e20), "detectors.sqrt_sx",
                        "write 0, or levels from 1e-34 to 1e20, which an SFT can hold.");
        if (site.starts.empty()) fail(ExitCode::usage, "{} has no SFT to simulate.", name_of(site.detector));
        require_setting(std::ranges::adjacent_find(site.starts, std::greater_equal()) == site.starts.end(),
                        "detectors.starts", "give rising GPS times.");
    }
}

void require_valid(const Simulation& simulation) {
    require_valid_noise(simulation);
    const auto [first, end] = simulation.bins;
    require_setting(first >= 0 && first < end && end < 0x1p31 && end - first <= most_sft_bins, "bins",
                    "give from 1 to 2^26 bins, all from 0 to below 2^31.");
    require_setting(simulation.longest_step >= 0.01, "longest_step", "give 0.01 s or more.");
    if (simulation.background) require_like_background(simulation, *simulation.background->catalog());
    require_valid(simulation.injections);
    for (const Injection& source : simulation.injections) require_in_band(simulation, source);
}

}  // namespace cwsearch
