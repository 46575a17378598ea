// What a dry run and a result's header say of a grid.
#include "plan/grid_chunking.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace cwsearch {

namespace {

constexpr double longest_barycentric_delay = 510;  // [s]

/// The phase [cycles] at `seconds` after the grid's time, from a unit of frequency (order 0) or of a spin-down.
double unit_phase(double seconds, std::size_t order) {
    return std::pow(seconds, double(order + 1)) / std::tgamma(double(order + 2));
}

/// Fine spin-downs only shift each segment by whole bins, so those with the same shifts have the same 2F.
double distinct_share(const Grid& grid, const Observation& observation) {
    double least = 1;
    for (const std::size_t axis : {0, 1}) {
        if (grid.fine[axis] == 1) continue;
        double distinct = 1;
        for (const TimeSpan& segment : observation.segments) {
            const double seconds = std::abs(segment.middle() - grid.time) + longest_barycentric_delay;
            distinct += std::ceil(grid.spins[axis + 1].step * unit_phase(seconds, axis) / grid.spins[0].step);
        }
        least = std::min(least, distinct / static_cast<double>(grid.fine[axis]));
    }
    return least;
}

/// The count of each axis along which 2F varies smoothly, and the most cycles that one step adds across a segment.
std::string smooth_axes(const Grid& grid, const Observation& observation) {
    const std::vector<TimeSpan>& segments = observation.segments;
    std::vector<std::string> axes;
    for (std::size_t order = 0; order < (segments.size() == 1 ? grid.spins.size() : 1); ++order) {
        double cycles = 0;
        for (const TimeSpan& segment : segments) {
            const double start = segment.start - grid.time, end = segment.end - grid.time;
            const auto [low, high] = std::minmax(
                {unit_phase(start, order), unit_phase(std::clamp(0.0, start, end), order), unit_phase(end, order)});
            cycles = std::max(cycles, std::abs(grid.spins[order].step) * (high - low));
        }
        axes.push_back(fmt::format("{} {:.4g}", grid.spins[order].count, cycles));
    }
    return fmt::to_string(fmt::join(axes, " "));
}

}  // namespace

Facts GridChunking::description() const {
    Facts facts{{"Laid at", "GPS " + to_string(grid_.time)}, {"Sky points", std::to_string(grid_.sky.size())}};
    if (outline_.motion.orbit_delay > 0) facts.emplace_back("Orbits", std::to_string(grid_.orbits()));
    for (std::size_t order = 0; order < grid_.spins.size(); ++order) {
        const Axis& axis = grid_.spins[order];
        const std::int64_t fine = order == 1 || order == 2 ? grid_.fine[order - 1] : 1;
        facts.emplace_back(GridSettings::spin_names[order],
                           (axis.count == 1 ? fmt::format("{:.12g}", axis.first)
                                            : fmt::format("{} values from {:.12g} to {:.12g}, {:.6g} apart", axis.count,
                                                          axis.first, axis.last(), axis.step)) +
                               (fine > 1 ? fmt::format(", each refined to {}", fine) : ""));
    }
    if (const Shape& shape = tiling_.shape; !tiling_.direct)
        facts.emplace_back("Chunk",
                           fmt::format("up to {} cells by {} frequencies, with FFTs of {} and {} points", shape.cells,
                                       tiling_.bins, shape.geometry.long_length, shape.geometry.block_length));
    return facts;
}

Facts GridChunking::header(const Observation& observation) const {
    const auto& spins = grid_.spins;
    return {{"sky points", std::to_string(grid_.sky.size())},
            {"steps", fmt::format("{} {} {} {}", spins[0].step, spins[1].step, spins[2].step, spins[3].step)},
            {"distinct share", fmt::format("{:.4g}", distinct_share(grid_, observation))},
            {"smooth axes", smooth_axes(grid_, observation)}};
}

}  // namespace cwsearch
