#include "analysis/transients/grid.hpp"

#include "support/fail.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// Rounding must not move a time that lies on a boundary into the step before.
std::int64_t whole_steps(double seconds, double step) { return static_cast<std::int64_t>(seconds / step + 1e-9); }

Axis window_axis(const Range& range, const std::string& name, double sft_seconds) {
    constexpr double most_seconds = 4e9, most_values = 1e7;
    require_setting(std::abs(range.first) <= most_seconds, name + ".first", "Give at most 4e9 seconds.");
    require_setting(range.band >= 0 && range.band <= most_seconds, name + ".band", "Give 0 to 4e9 seconds.");
    require_setting(range.step >= 0 && range.step <= most_seconds, name + ".step", "Give 0 to 4e9 seconds.");
    const double step = range.step > 0 ? range.step : sft_seconds;
    require_setting(range.band / step < most_values, name + ".band",
                    "That makes more than 1e7 values. Give a narrower band or a longer step.");
    return {range.first, step, whole_steps(range.band, step) + 1};
}

}  // namespace

TransientGrid::TransientGrid(const TransientWindows& windows, std::span<const GpsTime> sft_starts, double sft_seconds)
    : exponential(windows.shape == Transient::Shape::exponential),
      starts(window_axis(windows.start, "windows.start", sft_seconds)),
      taus(window_axis(windows.tau, "windows.tau", sft_seconds)), start_band(windows.start.band),
      tau_band(windows.tau.band), bin_seconds(sft_seconds) {
    const auto [first, last] = std::ranges::minmax(sft_starts);
    const bool whole = windows.shape == Transient::Shape::none;
    epoch = GpsTime::from_seconds(first.nanoseconds / 1'000'000'000);
    if (windows.epoch && !whole) epoch = *windows.epoch;
    require_setting(epoch.seconds() >= 0 && epoch.seconds() <= 4e9, "windows.epoch", "Give a GPS time from 0 to 4e9.");
    data_start = first - epoch;
    if ((last - first) / sft_seconds > 1e7)
        fail(ExitCode::usage, "transient statistics need data that span at most 1e7 SFT lengths. Use a part of them.");
    bins = whole_steps(last - first, sft_seconds) + 1;
    for (const GpsTime start : sft_starts) bin_of_sft.push_back(whole_steps(start - first, sft_seconds));

    if (whole) {
        require_setting(start_band == 0 && tau_band == 0 && starts.first == 0 && taus.first == 0, "windows.shape",
                        "Only a rectangular or exponential window has starts and durations. Choose one.");
        starts.first = data_start;
        taus.first = static_cast<double>(bins) * sft_seconds;
    }
    const double seconds_per_tau = Transient{windows.shape, {}, 1}.seconds();
    require_setting(taus.first * seconds_per_tau >= sft_seconds, "windows.tau.first",
                    fmt::format("A window must last as long as an SFT. Give at least {:g} seconds.",
                                std::ceil(sft_seconds / seconds_per_tau)));
    if (starts.first >= time_of(bins) || starts.last() + taus.last() * seconds_per_tau <= data_start)
        fail(ExitCode::usage,
             "the transient windows lie from GPS {:.0f} to {:.0f}, and the data from {:.0f} to {:.0f}. "
             "Give start times within the data.",
             epoch.seconds() + starts.first, epoch.seconds() + starts.last() + taus.last() * seconds_per_tau,
             first.seconds(), last.seconds() + sft_seconds);
}

void TransientGrid::hash(Fingerprint& print) const {
    print.add(exponential, epoch.nanoseconds, starts.first, starts.step, start_band, taus.first, taus.step, tau_band);
}

std::vector<GpsTime> sft_starts(const SftCatalog& catalog, const Observation& observation) {
    std::vector<GpsTime> starts;
    starts.reserve(observation.entries.size());
    for (const std::size_t entry : observation.entries) starts.push_back(catalog.entries()[entry].start);
    return starts;
}

}  // namespace cwsearch
