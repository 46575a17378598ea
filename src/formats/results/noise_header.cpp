#include "formats/results/noise_header.hpp"

#include "physics/segment_sharing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

constexpr double longest_barycentric_delay = 510;  // [s]

/// The phase [cycles] at `seconds` after the grid's time, from a unit of frequency (order 0) or of a spin-down.
double unit_phase(double seconds, std::size_t order) {
    return std::pow(seconds, double(order + 1)) / std::tgamma(double(order + 2));
}

/// The worst of a few sky positions from all through the grid.
SegmentSharing sharing_in(const Observation& observation, const Grid& grid) {
    std::vector<std::size_t> used = observation.entries;
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    std::vector<std::size_t> places;
    for (const std::size_t entry : observation.entries)
        places.push_back(std::ranges::lower_bound(used, entry) - used.begin());
    std::vector<EntryRun> runs;
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) {
        const auto [first, last] = std::minmax_element(places.begin() + observation.first_sft(segment),
                                                       places.begin() + observation.first_sft(segment + 1));
        runs.emplace_back(*first, *last + 1);
    }
    std::ranges::sort(runs);

    constexpr std::size_t most_positions = 5;
    const std::size_t points = grid.list.empty() ? grid.sky.size() : grid.list.size();
    const std::size_t positions = std::min(points, most_positions);
    SegmentSharing worst{1, 1, 0, 0};
    std::vector<Reception> receptions(observation.states.size());
    std::vector<std::array<double, 2>> patterns(used.size());
    for (std::size_t position = 0; position < positions; ++position) {
        const std::size_t point = (2 * position + 1) * points / (2 * positions);
        receive(observation.states, grid.list.empty() ? grid.sky[point] : grid.list[point].sky, {}, receptions);
        for (std::size_t sft = 0; sft < places.size(); ++sft)
            patterns[places[sft]] = {receptions[sft].a, receptions[sft].b};
        worst.cover(sharing_of(patterns, runs));
    }
    return worst;
}

/// Fine spin-downs only shift each segment by whole bins, so those with the same shifts have the same 2F.
double distinct_share(const Plan& plan) {
    const Grid& grid = plan.grid();
    double least = 1;
    if (!grid.list.empty() || plan.tiling().direct) return least;
    for (const std::size_t axis : {0, 1}) {
        if (grid.fine[axis] == 1) continue;
        double distinct = 1;
        for (const TimeSpan& segment : plan.observation().segments) {
            const double seconds = std::abs(segment.middle() - grid.time) + longest_barycentric_delay;
            distinct += std::ceil(grid.spins[axis + 1].step * unit_phase(seconds, axis) / grid.spins[0].step);
        }
        least = std::min(least, distinct / static_cast<double>(grid.fine[axis]));
    }
    return least;
}

/// The count of each axis along which 2F varies smoothly, and the most cycles that one step adds across a segment.
std::string smooth_axes(const Plan& plan) {
    const Grid& grid = plan.grid();
    const std::vector<TimeSpan>& segments = plan.observation().segments;
    std::string text;
    for (std::size_t order = 0; order < (segments.size() == 1 ? grid.spins.size() : 1); ++order) {
        double cycles = 0;
        for (const TimeSpan& segment : segments) {
            const double start = segment.start - grid.time, end = segment.end - grid.time;
            const auto [low, high] = std::minmax(
                {unit_phase(start, order), unit_phase(std::clamp(0.0, start, end), order), unit_phase(end, order)});
            cycles = std::max(cycles, std::abs(grid.spins[order].step) * (high - low));
        }
        text += fmt::format(" {} {:.4g}", grid.spins[order].count, cycles);
    }
    return text;
}

}  // namespace

std::string noise_header(const Plan& plan) {
    const NoiseSettings& noise = plan.settings().noise;
    const SegmentSharing sharing = sharing_in(plan.observation(), plan.grid());
    std::string text =
        fmt::format("%% median bins: {}\n%% mode weights: {:.4g} {:.4g}\n%% SFT weights: {:.3g} {:.3g}\n",
                    noise.assumed.empty() ? noise.median_bins : 0, sharing.mean_mode_weight,
                    sharing.greatest_mode_weight, sharing.mean_sft_weight, sharing.greatest_sft_weight);
    if (plan.grid().list.empty())
        text += fmt::format("%% distinct share: {:.4g}\n%% smooth axes:{}\n", distinct_share(plan), smooth_axes(plan));
    return text;
}

}  // namespace cwsearch
