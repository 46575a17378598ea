#include "bank/grid.hpp"

#include "bank/sorted_keys.hpp"

#include <cmath>
#include <utility>

namespace cwsearch {

namespace {

std::int64_t nearest_step(double offset, double step, std::int64_t count) {
    if (count == 1) return 0;
    return std::llround(std::fmin(std::fmax(offset / step, 0), static_cast<double>(count - 1)));
}

std::uint64_t nearest_index(const Grid& grid, const Template& point, std::uint64_t sky) {
    Grid::Point place{sky};
    const Orbit& orbit = point.orbit;
    const std::array values{orbit.asini, orbit.period, orbit.periapsis_time - grid.orbit.epoch,
                            orbit.periapsis_argument, orbit.eccentricity};
    for (std::size_t parameter = 0; parameter < values.size(); ++parameter) {
        const Axis& axis = grid.orbit.of[parameter];
        place.location =
            place.location * axis.count + nearest_step(values[parameter] - axis.first, axis.step, axis.count);
    }
    const Spins spins = extrapolated(point.spins, grid.time - grid.reference_time);
    place.bin = nearest_step(spins[0] - grid.spins[0].first, grid.spins[0].step, grid.spins[0].count);
    for (std::size_t order = 0; order < place.coarse.size(); ++order) {
        const Axis& axis = grid.spins[order + 1];
        place.coarse[order] = nearest_step(spins[order + 1] - axis.first, axis.step, axis.count);
        if (order >= place.fine.size()) continue;
        const double first_fine = axis.at(static_cast<double>(place.coarse[order])) + grid.fine_offset(order, 0);
        place.fine[order] = nearest_step(spins[order + 1] - first_fine, grid.fine_step(order), grid.fine[order]);
    }
    return grid.index_of(place);
}

}  // namespace

std::uint64_t Grid::orbits() const {
    std::uint64_t count = 1;
    for (const Axis& axis : orbit.of) count *= axis.count;
    return count;
}

std::uint64_t Grid::cells() const { return locations() * spins[1].count * spins[2].count * spins[3].count; }

std::uint64_t Grid::templates() const { return cells() * fine[0] * fine[1] * spins[0].count; }

double Grid::size() const {
    double count = static_cast<double>(sky.size()) * static_cast<double>(fine[0]) * static_cast<double>(fine[1]);
    for (const Axis& axis : orbit.of) count *= static_cast<double>(axis.count);
    for (const Axis& axis : spins) count *= static_cast<double>(axis.count);
    return count;
}

std::uint64_t Grid::index_of(const Point& point) const {
    std::uint64_t index = point.location;
    for (std::size_t axis = 0; axis < 3; ++axis) index = index * spins[axis + 1].count + point.coarse[axis];
    return ((index * fine[0] + point.fine[0]) * fine[1] + point.fine[1]) * spins[0].count + point.bin;
}

Grid::Point Grid::point_of(std::uint64_t index) const {
    const auto next = [&](std::uint64_t count) {
        return static_cast<std::int64_t>(std::exchange(index, index / count) % count);
    };
    Point point{};
    point.bin = next(spins[0].count);
    for (const std::size_t axis : {1, 0}) point.fine[axis] = next(fine[axis]);
    for (const std::size_t axis : {2, 1, 0}) point.coarse[axis] = next(spins[axis + 1].count);
    point.location = index;
    return point;
}

Template Grid::location(std::uint64_t index) const { return {sky[index / orbits()], {}, orbit_at(index)}; }

std::uint64_t Grid::orbit_stride(std::size_t parameter) const {
    std::uint64_t stride = 1;
    while (++parameter < orbit.of.size()) stride *= orbit.of[parameter].count;
    return stride;
}

Orbit Grid::orbit_at(std::uint64_t location) const {
    using Box = OrbitBox<Axis>;
    std::array<double, Box::parameters> values{};
    for (std::size_t parameter = Box::parameters; parameter-- > 0;) {
        values[parameter] = orbit.of[parameter].at(static_cast<double>(location % orbit.of[parameter].count));
        location /= orbit.of[parameter].count;
    }
    return {values[Box::asini], values[Box::period], orbit.epoch + values[Box::periapsis_time],
            values[Box::periapsis_argument], values[Box::eccentricity]};
}

Template Grid::at(std::uint64_t index) const {
    const Point point = point_of(index);
    Template found = location(point.location);
    found.spins[0] = spins[0].at(static_cast<double>(point.bin));
    for (std::size_t axis = 0; axis < 3; ++axis)
        found.spins[axis + 1] = spins[axis + 1].at(static_cast<double>(point.coarse[axis])) +
                                (axis < 2 ? fine_offset(axis, point.fine[axis]) : 0);
    return found;
}

TemplateBox Grid::box_from(std::uint64_t index) const {
    if (index >= templates()) return {templates()};
    const std::uint64_t first = index - index % spins[0].count;
    return {first, at(first), spins[0]};
}

/// ComputeFstatistic_v2 counts, fastest first: frequency and orbit in either order, f1dot, f2dot, f3dot, sky position.
std::uint64_t Grid::place_of(std::uint64_t index, bool orbits_fastest) const {
    const Point point = point_of(index);
    const std::uint64_t count = orbits();
    const std::uint64_t own = point.location % count;
    const std::uint64_t bins = spins[0].count;
    std::uint64_t place = point.location / count;
    for (const std::size_t axis : {2, 1, 0}) place = place * spins[axis + 1].count + point.coarse[axis];
    return place * bins * count + (orbits_fastest ? point.bin * count + own : own * bins + point.bin);
}

std::uint64_t Grid::index_at(std::uint64_t place, bool orbits_fastest) const {
    const auto next = [&](std::uint64_t count) {
        return count == 1 ? 0 : static_cast<std::int64_t>(std::exchange(place, place / count) % count);
    };
    const std::uint64_t count = orbits();
    Point point{};
    if (orbits_fastest) point.location = next(count);
    point.bin = next(spins[0].count);
    if (!orbits_fastest) point.location = next(count);
    for (std::size_t axis = 0; axis < 3; ++axis) point.coarse[axis] = next(spins[axis + 1].count);
    point.location += place * count;
    return index_of(point);
}

TemplateBank::Finder Grid::finder() const {
    SortedKeys alphas(sky.size(), [&](std::uint64_t position) { return sky[position].alpha; });
    return [this, alphas = std::move(alphas)](const Template& point) {
        std::vector<std::uint64_t> indices;
        for (const std::uint64_t position : alphas.within(point.sky.alpha, sky_tolerance))
            if (std::abs(sky[position].delta - point.sky.delta) <= sky_tolerance)
                indices.push_back(nearest_index(*this, point, position));
        return indices;
    };
}

void Grid::hash(Fingerprint& print) const {
    print.add(time, reference_time, orbit.epoch, orbit.of, orbit.by_ascending_node, spins, fine);
    // The last bits of a mathematical library differ between machines.
    for (const SkyPosition& position : sky)
        print.add(std::llround(position.alpha * 1e8), std::llround(position.delta * 1e8));
}

}  // namespace cwsearch
