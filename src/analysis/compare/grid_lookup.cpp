#include "analysis/compare/grid_lookup.hpp"

#include "analysis/compare/agreement.hpp"
#include "formats/results/search_table.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// Files hold 13 digits or more.
constexpr double printing_error = 1e-12;

std::int64_t nearest_step(double offset, double step, std::int64_t count) {
    if (count == 1) return 0;
    return std::llround(std::fmin(std::fmax(offset / step, 0), static_cast<double>(count - 1)));
}

}  // namespace

GridLookup::GridLookup(const Grid& grid) : grid_(grid) {
    for (std::uint64_t index = 0; index < grid.list.size(); ++index)
        keys_.emplace_back(reported_template(grid, index).spins[0], index);
    for (std::uint64_t sky = 0; grid.list.empty() && sky < grid.sky.size(); ++sky)
        keys_.emplace_back(grid.sky[sky].alpha, sky);
    std::ranges::sort(keys_);
}

std::uint64_t GridLookup::nearest_index(const Template& point, std::uint64_t sky) const {
    Grid::Point place{sky};
    const Orbit& orbit = point.orbit;
    const std::array values{orbit.asini, orbit.period, orbit.periapsis_time - grid_.orbit.epoch,
                            orbit.periapsis_argument, orbit.eccentricity};
    for (std::size_t parameter = 0; parameter < values.size(); ++parameter) {
        const Axis& axis = grid_.orbit.of[parameter];
        place.location =
            place.location * axis.count + nearest_step(values[parameter] - axis.first, axis.step, axis.count);
    }
    const Spins spins = extrapolated(point.spins, grid_.time - grid_.reference_time);
    place.bin = nearest_step(spins[0] - grid_.spins[0].first, grid_.spins[0].step, grid_.spins[0].count);
    for (std::size_t order = 0; order < place.coarse.size(); ++order) {
        const Axis& axis = grid_.spins[order + 1];
        place.coarse[order] = nearest_step(spins[order + 1] - axis.first, axis.step, axis.count);
        if (order >= place.fine.size()) continue;
        const double first_fine = axis.at(static_cast<double>(place.coarse[order])) + grid_.fine_offset(order, 0);
        place.fine[order] = nearest_step(spins[order + 1] - first_fine, grid_.fine_step(order), grid_.fine[order]);
    }
    return grid_.index_of(place);
}

bool GridLookup::is_at(std::uint64_t index, const Template& point) const {
    const Template found = reported_template(grid_, index);
    const auto near = [](double a, double b) { return std::abs(a - b) <= printing_error * std::abs(a); };
    const Orbit &orbit = found.orbit, &given = point.orbit;
    // `coherent` does not print a single orbit.
    const bool same_orbit =
        (grid_.orbits() == 1 && given == Orbit{}) ||
        (near(orbit.asini, given.asini) && near(orbit.period, given.period) &&
         near(orbit.periapsis_argument, given.periapsis_argument) && near(orbit.eccentricity, given.eccentricity) &&
         std::abs(orbit.periapsis_time - given.periapsis_time) <= 2e-6);
    return same_orbit && std::ranges::equal(found.spins, point.spins, near) &&
           std::abs(found.sky.alpha - point.sky.alpha) <= sky_tolerance &&
           std::abs(found.sky.delta - point.sky.delta) <= sky_tolerance;
}

std::optional<std::uint64_t> GridLookup::claim(const Template& point) {
    const bool listed = !grid_.list.empty();
    const double key = listed ? point.spins[0] : point.sky.alpha;
    const double reach = listed ? printing_error * key : sky_tolerance;
    for (auto entry = std::ranges::lower_bound(keys_, std::pair(key - reach, std::uint64_t{0}));
         entry != keys_.end() && entry->first <= key + reach; ++entry) {
        if (!listed && std::abs(grid_.sky[entry->second].delta - point.sky.delta) > sky_tolerance) continue;
        const std::uint64_t index = listed ? entry->second : nearest_index(point, entry->second);
        if (is_at(index, point) && claimed_.insert(index).second) return index;
    }
    return std::nullopt;
}

}  // namespace cwsearch
