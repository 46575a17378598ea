#include "bank/grid_neighbours.hpp"

#include "bank/mismatch.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

GridSettings ranges_of(const Grid& grid) {
    GridSettings ranges{.orbit = {grid.orbit.epoch}};
    const SpinBox box = grid.spin_box();
    for (std::size_t order = 0; order < ranges.spins.size(); ++order)
        ranges.spins[order] = {box.least[order], box.most[order] - box.least[order]};
    for (std::size_t index = 0; const Axis& axis : grid.orbit.of)
        ranges.orbit.of[index++] = {axis.first, axis.last() - axis.first};
    return ranges;
}

}  // namespace

GridNeighbours::GridNeighbours(const Grid& grid, const SkyRegion& region, const Observation& observation)
    : grid_(grid), model_(ranges_of(grid), region, grid.time, observation), orbits_(model_),
      orbit_lattice_(orbits_, 0, 1) {
    for (std::size_t index = 0; const Axis& axis : grid.orbit.of) {
        orbit_lattice_.first[index] = axis.first;
        orbit_lattice_.steps[index] = axis.step;
        orbit_lattice_.counts[index++] = static_cast<double>(axis.count);
    }
    for (std::size_t axis = 0; axis < 3; ++axis) sky_shears_[axis] = model_.aligned_with_sky(axis);
    sky_.reserve(grid.sky.size());
    for (const SkyPosition position : grid.sky) sky_.emplace_back(model_.sky().coordinates_of(position), sky_.size());
    std::ranges::sort(sky_);
}

double GridNeighbours::spin_step(std::size_t order) const {
    const std::int64_t fine = fine_values(order);
    return grid_.spins[order].count * fine > 1 ? grid_.spins[order].step / static_cast<double>(fine) : 0;
}

Spins GridNeighbours::spins_for_move(const Vector3& from, const Vector3& to, double frequency) const {
    Spins change{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        for (std::size_t order = 0; order < change.size(); ++order)
            change[order] += frequency * (to[axis] - from[axis]) * sky_shears_[axis][order];
    return change;
}

std::vector<std::size_t> GridNeighbours::sky_points_near(const Template& signal, std::size_t count) const {
    const Vector3 place = model_.sky().coordinates_of(signal.sky);
    const double frequency = signal.spins[0];
    const auto along = [&](const Vector3& point, std::size_t axis) {
        return (portable::pow(frequency * model_.sky().metric().scales[axis], 2) + antenna_mismatch) *
               portable::pow(point[axis] - place[axis], 2);
    };
    // Distances and numbers, from the nearest up.
    std::vector<std::pair<double, std::size_t>> best(std::min(count, sky_.size()), {HUGE_VAL, 0});
    const auto may_improve = [&](const SkyPoint& point) {
        double distance = along(point.first, 0);
        if (distance >= best.back().first) return false;
        distance += along(point.first, 1) + along(point.first, 2);
        if (distance >= best.back().first) return true;
        const Spins change = spins_for_move(place, point.first, frequency);
        for (std::size_t order = 0; order < change.size(); ++order)
            if (const double band = model_.settings().spins[order].band; band > 0)
                distance += portable::pow(change[order] / band, 2);
        best.back() = std::min(best.back(), {distance, point.second});
        std::ranges::sort(best);
        return true;
    };
    const auto middle = std::ranges::lower_bound(sky_, SkyPoint{place, 0});
    for (auto up = middle, down = middle; up != sky_.end() || down != sky_.begin();) {
        if (up != sky_.end()) up = may_improve(*up) ? up + 1 : sky_.end();
        if (down != sky_.begin()) down = may_improve(down[-1]) ? down - 1 : sky_.begin();
    }
    std::vector<std::size_t> numbers(best.size());
    std::ranges::transform(best, numbers.begin(), &std::pair<double, std::size_t>::second);
    return numbers;
}

std::vector<Grid::Point> GridNeighbours::points_near(const Template& signal, std::size_t sky_point,
                                                     const OrbitValues& shears) const {
    Spins wanted = spins_for_move(model_.sky().coordinates_of(signal.sky),
                                  model_.sky().coordinates_of(grid_.sky[sky_point]), signal.spins[0]);
    for (std::size_t order = 0; order < wanted.size(); ++order) wanted[order] += signal.spins[order];
    const OrbitValues orbit = orbits_.values_of(signal.orbit);
    std::vector<Grid::Point> points;
    add_points({sky_point * grid_.orbits() + orbit_lattice_.nearest(orbit, shears), {}, {}, 0}, wanted, 3, points);
    return points;
}

void GridNeighbours::add_points(Grid::Point point, const Spins& wanted, std::size_t order,
                                std::vector<Grid::Point>& points) const {
    const std::int64_t fine = fine_values(order);
    const double first = model_.settings().spins[order].first, step = spin_step(order);
    const auto last = static_cast<double>(grid_.spins[order].count * fine - 1);
    const double below = step > 0 ? std::floor((wanted[order] - first) / step) : 0;
    const auto most = static_cast<std::int64_t>(std::clamp(below + 1, 0.0, last));
    for (auto value = static_cast<std::int64_t>(std::clamp(below, 0.0, last)); value <= most; ++value) {
        if (order == 0) {
            point.bin = value;
            points.push_back(point);
            continue;
        }
        point.coarse[order - 1] = value / fine;
        if (order <= point.fine.size()) point.fine[order - 1] = value % fine;
        Spins lower = wanted;
        const Spins shear = model_.aligned(order);
        for (std::size_t other = 0; other < order; ++other)
            lower[other] += shear[other] * (first + static_cast<double>(value) * step - wanted[order]);
        add_points(point, lower, order - 1, points);
    }
}

}  // namespace cwsearch
