#include "bank/grid.hpp"

#include "support/fail.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

std::int64_t checked_count(double count, std::string_view name) {
    constexpr double most = 2e9;
    if (!(count <= most))
        fail(ExitCode::usage, "the grid would have {:.3g} values of {}, and can have {:.0e}. Use a larger step.", count,
             name, most);
    return static_cast<std::int64_t>(count);
}

/// The setting that holds a parameter's range.
std::string range_setting(std::string_view name) {
    const auto& spins = GridSettings::spin_names;
    const auto& orbit = OrbitBox<Range>::names;
    if (const auto* const spin = std::ranges::find(spins, name); spin != std::end(spins))
        return fmt::format("grid.spins[{}]", spin - spins);
    return fmt::format("grid.orbit.of[{}]", std::ranges::find(orbit, name) - orbit);
}

void require_step(double band, double step, std::string_view name) {
    if (band < 0) fail(ExitCode::usage, "`{0}.band` is negative. Give the lower end as `{0}`.", range_setting(name));
    if (band > 0 && !(step > 0))
        fail(ExitCode::usage, "the search has a band in {}, so it needs a step. Give `{}.step` above 0.", name,
             range_setting(name));
}

Axis floored_axis(const Range& range, std::string_view name, double nudge) {
    require_step(range.band, range.step, name);
    if (range.band == 0) return {range.first};
    return {range.first, range.step, checked_count(std::floor(range.band / range.step + nudge) + 1, name)};
}

/// Every point of the range lies within half a step of a value, so the last value may lie beyond the range.
Axis covering_axis(const Range& range, std::string_view name) {
    constexpr double rounding = 1e-9;
    return floored_axis(range, name, 0.5 - rounding);
}

Axis inner_axis(const Range& range, std::string_view name) { return floored_axis(range, name, 0); }

OrbitBox<Axis> orbit_axes(const OrbitBox<Range>& ranges, Axis (*lay_axis)(const Range&, std::string_view)) {
    using Box = OrbitBox<Axis>;
    Box axes{ranges.epoch};
    for (std::size_t index = 0; index < Box::parameters; ++index)
        axes.of[index] = lay_axis(ranges.of[index], Box::names[index]);
    // No orbit has an eccentricity of 1, so shorter steps end at the top of the range instead.
    const Range& asked = ranges.of[Box::eccentricity];
    if (Axis& axis = axes.of[Box::eccentricity]; axis.count > 1 && axis.last() >= 1 && asked.first + asked.band < 1)
        axis.step = asked.band / static_cast<double>(axis.count - 1);
    if (axes.of[Box::asini].first < 0)
        fail(ExitCode::usage, "`grid.orbit.of[0]` is negative. Give it in light seconds.");
    if (axes.of[Box::asini].last() == 0) {
        for (std::size_t index = 1; index < Box::parameters; ++index)
            if (axes.of[index].count > 1)
                fail(ExitCode::usage, "`grid.orbit.of[{}].band` needs an orbit. Give `grid.orbit.of[0]` above 0.",
                     index);
        return {};
    }
    if (!(axes.of[Box::period].first > 0))
        fail(ExitCode::usage, "an orbit needs `grid.orbit.of[1]`, in seconds, above 0.");
    if (axes.of[Box::eccentricity].first < 0 || axes.of[Box::eccentricity].last() >= 1)
        fail(ExitCode::usage, "`grid.orbit.of[4]` and its band must lie from 0 to below 1.");
    return axes;
}

/// Counts the values as a loop that adds the step does, whose rounding decides whether the band's end is reached.
Axis stepped_axis(const Range& range, std::string_view name) {
    constexpr std::int64_t longest_loop = 100'000'000;
    Axis axis = inner_axis(range, name);
    if (range.band == 0 || axis.count > longest_loop) return axis;
    const std::int64_t steps = std::llround(range.band / range.step);
    double value = range.first;
    for (std::int64_t step = 0; step < steps; ++step) value += range.step;
    axis.count = steps + (value <= range.first + range.band ? 1 : 0);
    return axis;
}

/// The step of a coherent grid in a spin that has none given.
double natural_step(const GridSettings& settings, std::size_t order, double seconds) {
    double power = seconds;
    for (std::size_t factor = 0; factor < order; ++factor) power *= seconds;
    if (settings.step_mismatch == 0 || order > 1) return 1 / (2 * power);
    // The phase metric is (pi T)^2 / 3 in frequency, and in f1dot (pi T^2)^2 / 180 with frequency free, or else 4 / 45.
    const double divisor = order == 0 ? 3 : settings.project_metric ? 180 : 45.0 / 4;
    return 2 * std::sqrt(settings.step_mismatch * divisor) / (std::numbers::pi * power);
}

/// The refinement that suits the segments' midpoints (Pletsch, PRD 82, 042002).
std::array<double, 2> natural_refinement(const Observation& observation) {
    double second = 0;
    double fourth = 0;
    for (const TimeSpan& segment : observation.segments) {
        const double time = (segment.middle() - observation.span.middle()) / observation.nominal_seconds;
        second += time * time / static_cast<double>(observation.segments.size());
        fourth += time * time * time * time / static_cast<double>(observation.segments.size());
    }
    return {std::sqrt(1 + 60 * second), std::sqrt(2100 * std::max(fourth - second * second, 0.0))};
}

}  // namespace

void require_possible_orbits(OrbitBox<Range> ranges) {
    for (Range& range : ranges.of) range.step = range.band;
    orbit_axes(ranges, inner_axis);
}

Grid semicoherent_grid(const GridSettings& settings, const Observation& observation) {
    const auto& names = GridSettings::spin_names;
    const auto& asked = settings.spins;
    Grid grid(observation.span.middle(), settings.reference_time.value_or(observation.span.middle()));
    grid.orbit = orbit_axes(settings.orbit, covering_axis);
    SpinBox box;
    for (std::size_t order = 0; order < asked.size(); ++order) {
        require_step(asked[order].band, asked[order].step, names[order]);
        box.least[order] = asked[order].first;
        box.most[order] = asked[order].first + asked[order].band;
    }
    box = box.extrapolated(grid.time - grid.reference_time);
    const auto band = [&](std::size_t order) { return box.most[order] - box.least[order]; };

    // A range in one spin-down at the reference time spreads the lower ones at the midpoint. Those without a step stay
    // single.
    if (asked[0].step > 0)
        grid.spins[0] = {0, asked[0].step, checked_count(std::max(1.0, std::ceil(band(0) / asked[0].step)), names[0])};
    else
        require_step(band(0), 0, names[0]);
    if (const double step = std::min(asked[1].step, band(1)); step > 0)
        grid.spins[1] = {0, step, checked_count(std::ceil(band(1) / step) + 1, names[1])};
    for (const std::size_t order : {2, 3})
        if (asked[order].step > 0) grid.spins[order] = covering_axis({0, band(order), asked[order].step}, names[order]);
    for (std::size_t order = 0; order < asked.size(); ++order) grid.spins[order].first = box.least[order];

    if (asked[3].band > 0 && (settings.refinement[0] != 1 || settings.refinement[1] != 1))
        fail(ExitCode::usage,
             "a band in f3dot cannot be refined. Give `grid.refinement[0]`=1 and `grid.refinement[1]`=1.");
    std::array<double, 2> refinement = natural_refinement(observation);
    for (std::size_t axis = 0; axis < 2; ++axis) {
        if (const auto given = settings.refinement[axis])
            refinement[axis] = *given < 0 ? refinement[0] : static_cast<double>(*given);
        if (axis == 0 ? grid.spins[1].count > 1 : asked[2].band > 0)
            grid.fine[axis] = checked_count(std::ceil(refinement[axis]), "fine spin-down") | 1;
    }
    if (grid.is_refined() && asked[0].step <= 0)
        fail(ExitCode::usage,
             "a refined grid sums neighbouring frequencies, so it needs `grid.spins[0].step` above 0.");
    return grid;
}

Axis coarse_frequencies(const Grid& grid, const Observation& observation) {
    const Axis& frequency = grid.spins[0];
    if (frequency.step == 0) return frequency;
    const double seconds = observation.span.seconds();
    const double drift = seconds * (grid.spins[1].step + seconds * grid.spins[2].step);
    const double extra = std::floor(drift / (4 * frequency.step) + 1e-6) + 1;
    const double count = std::min(static_cast<double>(frequency.count) + 2 * extra, 1e18);
    return {frequency.at(-extra), frequency.step, static_cast<std::int64_t>(count)};
}

Grid coarse_grid(Grid grid, const Observation& observation) {
    grid.fine = {1, 1};
    grid.spins[0] = coarse_frequencies(grid, observation);
    checked_count(static_cast<double>(grid.spins[0].count), "Freq");
    return grid;
}

Grid coherent_grid(const GridSettings& settings, const Observation& observation) {
    const GpsTime time = settings.reference_time.value_or(observation.span.start);
    Grid grid(time, time);
    grid.orbit = orbit_axes(settings.orbit, inner_axis);
    for (std::size_t order = 0; order < grid.spins.size(); ++order) {
        // A band may be negative, and is rounded as the difference of its ends.
        const auto& [start, band, step] = settings.spins[order];
        const auto [least, most] = std::minmax({start, start + band});
        const Range range{least, most - least,
                          step > 0 ? step : natural_step(settings, order, observation.span.seconds())};
        grid.spins[order] = order > 0 || settings.frequency_by_steps
                                ? stepped_axis(range, GridSettings::spin_names[order])
                                : inner_axis(range, GridSettings::spin_names[order]);
    }
    return grid;
}

}  // namespace cwsearch
