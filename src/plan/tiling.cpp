#include "plan/tiling.hpp"

#include "plan/transforms.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

constexpr double longest_tile_taper = 0.1;
constexpr double most_tasks = 1 << 18;
constexpr std::int64_t most_cells = 1024;
/// Of the phase of an orbit that shares the resampling of another [rad].
constexpr double most_swing_error = 0.01;

/// Nanoseconds on one core.
constexpr double scatter_cost = 0.7, bound_cost = 0.01, direct_sft_cost = 3, direct_term_cost = 0.08;

/// Ways to divide `count` into equal parts of `least` to `most`, as the size of a part, largest first.
std::vector<std::int64_t> part_sizes(std::int64_t count, std::int64_t least, std::int64_t most) {
    std::vector<std::int64_t> sizes;
    for (std::int64_t parts = parts_of(count, most); sizes.empty() || sizes.back() > least; parts += parts / 3 + 1)
        if (const std::int64_t size = parts_of(count, parts); sizes.empty() || size < sizes.back())
            sizes.push_back(size);
    return sizes;
}

class TilingSearch {
public:
    TilingSearch(const Grid& grid, const Observation& observation, const Tiling& start)
        : grid_(grid), observation_(observation), limits_(motion_limits(grid, observation)), trial_(start) {
        spans_ = emission_spans(observation, limits_);
        for (const TimeSpan& segment : observation.segments)
            times_.push_back(std::abs(segment.middle() - grid.time) + limits_.delay);
        steepest_ = steepest_spin_down(grid.spin_box(), observation, grid.time, limits_);
        top_frequency_ = grid.spins[0].last() + steepest_ * (std::ranges::max(times_) + std::ranges::max(spans_));
        sweep_bins_ = steepest_ * observation.sft_seconds * observation.sft_seconds;
        divide_fine_grid();
    }

    /// Returns the estimated time of the best tiling, or infinity if there is none.
    double find(Tiling& best) {
        const double step = grid_.spins[0].step;
        const double fill = step * std::ranges::max(spans_);
        const double interleave = std::floor(0.8 / fill);
        if (fill < 1e6 && interleave < 4) try_resolution(1, std::ceil(fill / fullest_period));
        if (interleave >= 2) try_resolution(interleave, 1);
        best = best_.tiling;
        return best_.time;
    }

private:
    using Orbits = OrbitBox<Axis>;

    /// The most that a fine point's bin differs between the ends of a part of the fine grid.
    double shift_range(std::size_t axis, double time) const {
        const double distance = static_cast<double>(trial_.fine[axis] - 1) * grid_.fine_step(axis);
        return distance * (axis == 0 ? time : time * time / 2) / grid_.spins[0].step;
    }

    void divide_fine_grid() {
        constexpr std::int64_t most_shifts = 1 << 19;
        constexpr double widest_range = 1 << 14;
        const double time = std::ranges::max(times_);
        auto& fine = trial_.fine = grid_.fine;
        while (shift_range(0, time) + shift_range(1, time) > widest_range) {
            std::int64_t& count = fine[shift_range(0, time) > shift_range(1, time) ? 0 : 1];
            count = parts_of(count, 2);
        }
        while (fine[0] * fine[1] > most_shifts / std::ssize(times_)) {
            std::int64_t& count = fine[fine[0] > fine[1] ? 0 : 1];
            count = parts_of(count, 2);
        }
        for (const double segment_time : times_)
            extra_bins_.push_back(fine[0] * fine[1] == 1
                                      ? 0
                                      : std::ceil(shift_range(0, segment_time) + shift_range(1, segment_time)) + 1);
    }

    void try_resolution(double interleave, double decimation) {
        interleave_ = interleave;
        trial_.bin_width = grid_.spins[0].step * interleave / decimation;
        trial_.shape.geometry.decimation = static_cast<int>(decimation);
        trial_.shape.geometry.knot_step =
            static_cast<int>(std::lround(trial_.bin_width * observation_.sft_seconds * (1 << CW_KNOT_BITS)));
        trial_.flat.clear();
        trial_.taper.clear();
        for (const double span : spans_) {
            trial_.flat.push_back(static_cast<float>(span * trial_.bin_width / 2));
            trial_.taper.push_back(static_cast<float>(std::min(0.5 - trial_.flat.back(), longest_tile_taper)));
        }
        const double sft_bins_per_step = grid_.spins[0].step * observation_.sft_seconds;
        const auto widest = static_cast<std::int64_t>(std::clamp(512 / sft_bins_per_step, 1.0, 4e6));
        const auto bin_counts = part_sizes(grid_.spins[0].count, std::min<std::int64_t>(widest / 16 + 1, 256), widest);
        const auto& orbit = grid_.orbit.of;
        for (const std::int64_t sizes : part_sizes(orbit[Orbits::asini].count, 1, most_cells))
            for (const std::int64_t times : part_sizes(orbit[Orbits::periapsis_time].count, 1, most_cells / sizes)) {
                trial_.orbits[Orbits::asini] = sizes;
                trial_.orbits[Orbits::periapsis_time] = times;
                find_swing();
                if (swing_.error <= most_swing_error) try_spin_downs(most_cells / sizes / times, bin_counts);
            }
    }

    /// A chunk's orbits differ from its middle one by a sinusoid in time, as in CwSwing. That leaves out terms of the
    /// order of the orbit's speed and eccentricity, and the change of a signal's frequency.
    void find_swing() {
        const auto& orbit = grid_.orbit.of;
        const auto reach = [&](std::size_t parameter) {
            return std::floor(static_cast<double>(trial_.orbits[parameter]) / 2) * orbit[parameter].step;
        };
        constexpr double turn = 2 * std::numbers::pi;
        const double rate = limits_.orbit_delay > 0 ? turn / orbit[Orbits::period].first : 0;
        swing_.seconds =
            portable::hypot(reach(Orbits::asini), orbit[Orbits::asini].last() * rate * reach(Orbits::periapsis_time));
        swing_.hertz = top_frequency_ * rate * swing_.seconds;
        // A phase that swings by b radians has no sidebands above 1e-3 beyond b + 3 b^(1/3) + 1 times its rate.
        swing_.sidebands =
            swing_.seconds > 0 ? (3 * portable::cbrt(turn * top_frequency_ * swing_.seconds) + 1) * rate / turn : 0;
        const double neglected = limits_.orbit_speed + 2 * orbit[Orbits::eccentricity].last();
        swing_.error = turn * swing_.seconds * (top_frequency_ * neglected + steepest_ * std::ranges::max(spans_) / 2);
    }

    void try_spin_downs(std::int64_t most, const std::vector<std::int64_t>& bin_counts) {
        for (const std::int64_t count1 : part_sizes(grid_.spins[1].count, 1, most))
            for (const std::int64_t count2 : part_sizes(grid_.spins[2].count, 1, most / count1))
                for (const std::int64_t count3 : part_sizes(grid_.spins[3].count, 1, most / count1 / count2)) {
                    trial_.cells = {count1, count2, count3};
                    try_cells(bin_counts);
                }
    }

    /// What the cells of a chunk need beyond its own frequencies, summed over the segments or at the most.
    struct Spread {
        double hertz = 0, most_hertz = 0, sft_weighted_hertz = 0;
        double extra_bins = 0, most_extra_bins = 0;
        double margin = 0, reach = 0;
    };

    void try_cells(const std::vector<std::int64_t>& bin_counts) {
        Spins widths{};
        for (std::size_t axis = 0; axis < 3; ++axis)
            widths[axis + 1] = static_cast<double>(trial_.cells[axis] - 1) * grid_.spins[axis + 1].step;
        Spread spread;
        for (std::size_t segment = 0; segment < times_.size(); ++segment) {
            const double reach = trial_.flat[segment] + trial_.taper[segment];
            const double at_centre = extrapolated(widths, times_[segment])[0];
            const double at_edge =
                extrapolated(widths, times_[segment] + reach / trial_.bin_width)[0] + 2 * swing_.hertz;
            const double hertz = at_centre + extra_bins_[segment] * grid_.spins[0].step;
            const double with_drift = hertz + at_edge - at_centre;
            if ((at_edge - at_centre) / 2 * observation_.sft_seconds > most_drift_bins) return;
            spread.hertz += hertz;
            spread.most_hertz = std::max(spread.most_hertz, with_drift);
            spread.sft_weighted_hertz +=
                with_drift * (observation_.first_sft(segment + 1) - observation_.first_sft(segment));
            spread.extra_bins += extra_bins_[segment];
            spread.most_extra_bins = std::max(spread.most_extra_bins, extra_bins_[segment]);
            // The window spreads a bin's amplitude by under 1e-3 beyond 2.5 / taper bins.
            spread.margin = std::max(spread.margin, ((at_edge - at_centre) / 2 + swing_.sidebands) / trial_.bin_width +
                                                        2.5 / trial_.taper[segment] + 1);
            spread.reach = std::max(spread.reach, reach);
        }
        if (spread.margin > most_margin) return;
        const int margin = static_cast<int>(std::ceil(spread.margin / 8)) * 8;
        const int shortest = shortest_block(margin);
        for (const std::int64_t bins : bin_counts)
            for (int length = std::max(shortest, 256); length <= std::max(8 * shortest, 2048); length *= 2)
                try_transforms(spread, bins, margin, length);
    }

    void try_transforms(const Spread& spread, std::int64_t bins, int margin, int length) {
        // A block's bins all take the swing of its middle frequency.
        if (swing_.error + std::numbers::pi * swing_.seconds * length * trial_.bin_width > most_swing_error) return;
        CwGeometry geometry = trial_.shape.geometry;
        const auto segments = static_cast<double>(times_.size());
        const double sfts = observation_.sfts();
        const double band = static_cast<double>(bins) * grid_.spins[0].step;
        const double sft_bins_per_hertz = observation_.sft_seconds * (1 + limits_.speed());
        const double used = length - 2 * margin;
        const double guards = 2.0 * trial_.guard + 4 + sweep_bins_;
        const double long_length = smooth_length(((band + spread.most_hertz) * sft_bins_per_hertz + guards) /
                                                 observation_.sft_seconds / trial_.bin_width);
        const double blocks =
            std::floor(((segments * band + spread.hertz) / trial_.bin_width + 3 * segments) / used) + segments;
        const double row_stride = std::ceil((static_cast<double>(bins) + spread.most_extra_bins) / 16) * 16;
        const double interleave = std::min(interleave_, row_stride);
        const double row_bins = segments * static_cast<double>(bins) + spread.extra_bins;
        const double tasks = row_bins * geometry.decimation / used + segments * interleave;
        const auto cells = static_cast<double>(trial_.cells[0] * trial_.cells[1] * trial_.cells[2] *
                                               trial_.orbits[Orbits::asini] * trial_.orbits[Orbits::periapsis_time]);
        const double most_cell_tasks = std::ceil(tasks) + segments * interleave;
        geometry.support = support_of(spread.reach, length);
        const double series = 2.0 * geometry.streams;
        const double knots =
            std::ceil(((segments * band + spread.hertz) + segments * CW_RESPONSE_RUN * trial_.bin_width) *
                      observation_.sft_seconds) +
            3 * segments;
        const double bytes = sizeof(CwComplex) * series * blocks * geometry.support +
                             sizeof(CwResponse) * knots * geometry.channels +
                             sizeof(float) * segments * row_stride * (geometry.channels + 1);
        if (long_length > most_long_length || bytes > 2e9 || (cells > 1 && cells * most_cell_tasks > most_tasks))
            return;

        const double terms = (sfts * band + spread.sft_weighted_hertz) * sft_bins_per_hertz + sfts * guards;
        const double setup = cost::resampling(observation_, geometry.streams, long_length * trial_.bin_width, terms,
                                              long_length, blocks, length);
        const double scattered = geometry.decimation > 1 || interleave > 1 ? geometry.channels * scatter_cost : 0;
        const auto fine = static_cast<double>(trial_.fine[0] * trial_.fine[1]);
        const double cell =
            tasks * series * length * cost::short_point(length) + row_bins * (scattered + fine * bound_cost);
        double copies =
            static_cast<double>(grid_.sky.size()) * static_cast<double>(parts_of(grid_.spins[0].count, bins));
        for (std::size_t axis = 0; axis < 2; ++axis)
            copies *= static_cast<double>(parts_of(grid_.fine[axis], trial_.fine[axis]));
        double groups = 1;
        auto all_cells = static_cast<double>(grid_.orbits());
        for (std::size_t parameter = 0; parameter < Orbits::parameters; ++parameter)
            groups *= static_cast<double>(parts_of(grid_.orbit.of[parameter].count, trial_.orbits[parameter]));
        for (std::size_t axis = 0; axis < 3; ++axis) {
            groups *= static_cast<double>(parts_of(grid_.spins[axis + 1].count, trial_.cells[axis]));
            all_cells *= static_cast<double>(grid_.spins[axis + 1].count);
        }
        // Long chunks leave cores idle at the end, and lose more to a stop. Too much memory counts as time.
        const double chunk = setup + cells * cell;
        const double time = copies * (groups * setup + all_cells * cell) + 4 * chunk;
        const double score = time * portable::pow(std::max(bytes / most_chunk_bytes, 1.0), 8) * (1 + chunk / 2e10);
        if (score >= best_.score) return;

        geometry.long_length = static_cast<int>(long_length);
        geometry.block_length = length;
        geometry.margin = margin;
        geometry.interleave = static_cast<int>(interleave);
        geometry.row_stride = static_cast<int>(row_stride);
        best_ = {score, time, trial_};
        best_.tiling.seconds = time / 1e9;
        best_.tiling.bins = bins;
        Shape& shape = best_.tiling.shape;
        shape.geometry = geometry;
        shape.cells = static_cast<int>(cells);
        shape.fine_points = static_cast<int>(fine);
        shape.bins = static_cast<int>(bins);
        shape.row_spread = static_cast<int>(spread.most_extra_bins);
        shape.blocks = static_cast<int>(blocks);
        shape.knots = static_cast<int>(knots);
        shape.tasks = static_cast<int>(cells * most_cell_tasks);
        shape.spectra = static_cast<int>(cells * segments * interleave);
        size_batches(shape, bytes, cells * tasks);
    }

    struct Best {
        double score = infinity;
        double time = infinity;
        Tiling tiling;
    };

    const Grid& grid_;
    const Observation& observation_;
    MotionLimits limits_;
    Tiling trial_;
    double interleave_ = 1;
    /// The most that a chunk's orbits differ from its middle one, in delay, frequency and neglected phase [rad].
    struct {
        double seconds = 0, hertz = 0, error = 0;
        double sidebands = 0;  ///< How much further they spread a bin [Hz]
    } swing_;
    double top_frequency_ = 0;   ///< At any time [Hz]
    double steepest_ = 0;        ///< The greatest |f1dot|
    double sweep_bins_ = 0;      ///< The most that a signal's spin-down moves it within an SFT
    std::vector<double> times_;  ///< The most from the grid's time to each segment's centre [s]
    std::vector<double> spans_;  ///< The most emission time that each segment covers [s]
    std::vector<double> extra_bins_;
    Best best_;
};

}  // namespace

double direct_seconds(double templates, int sfts, int half_width) {
    return templates * sfts * (direct_sft_cost + 2 * half_width * direct_term_cost) / 1e9;
}

Method direct_method(const Observation& observation, bool per_detector, int least_guard, double templates) {
    Method direct{true, std::max(direct_half_width(least_guard), usual_guard)};
    Shape& shape = direct.shape;
    shape.geometry.detectors = static_cast<int>(observation.detectors.size());
    shape.geometry.streams = per_detector ? shape.geometry.detectors : 1;
    shape.geometry.channels = per_detector ? 1 + shape.geometry.detectors : 1;
    shape.segments = static_cast<int>(observation.segments.size());
    shape.sfts = observation.sfts();
    for (int segment = 0; segment < shape.segments; ++segment)
        shape.sfts_in_a_segment =
            std::max(shape.sfts_in_a_segment, observation.first_sft(segment + 1) - observation.first_sft(segment));
    shape.direct_templates = std::clamp(100'000'000 / shape.sfts, 1, std::min(1 << 16, (1 << 20) / shape.segments));
    direct.seconds = direct_seconds(templates, shape.sfts, direct.guard);
    return direct;
}

Tiling choose_tiling(const Grid& grid, const Observation& observation, bool per_detector, int least_guard) {
    Tiling direct{direct_method(observation, per_detector, least_guard, grid.size())};
    direct.step = grid.spins[0].step;
    if (direct.step == 0) return direct;

    const double direct_time = grid.is_refined() ? infinity : 1e9 * direct.seconds;
    Tiling usual = direct;
    usual.direct = false;
    usual.guard = std::max(least_guard, usual_guard);
    const double time = TilingSearch(grid, observation, usual).find(usual);
    if (direct_time == infinity && time == infinity)
        fail(ExitCode::usage,
             "the segments are too long, or `grid.spins[0].step` too coarse, for the transforms of a refined grid. Use "
             "shorter segments, or a `grid.spins[0].step` near 1 / (segment length).");
    return direct_time <= time ? direct : usual;
}

}  // namespace cwsearch
