// The mean mismatch of a grid that was stepped by hand, for signals anywhere between its first and last templates.
#include "bank/metric_orbits.hpp"
#include "bank/mismatch.hpp"
#include "plan/grid_chunking.hpp"
#include "plan/lattice_planner.hpp"

#include <cmath>
#include <tuple>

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

/// Finds the sky point that loses least, once the spins have made up for what their ranges allow.
class SkyFinder {
public:
    SkyFinder(const MetricModel& model, std::span<const SkyPosition> sky) : model_(model) {
        for (std::size_t axis = 0; axis < 3; ++axis) shears_[axis] = model.aligned_with_sky(axis);
        points_.reserve(sky.size());
        for (const SkyPosition position : sky)
            points_.emplace_back(model.sky().coordinates_of(position), points_.size());
        std::ranges::sort(points_);
    }

    /// Its number. It moves `spins` to those that then stay nearest to the signal.
    std::size_t nearest(SkyPosition sky, Spins& spins) const {
        const Vector3 place = model_.sky().coordinates_of(sky);
        const double frequency = spins[0];
        const auto along = [&](const Vector3& point, std::size_t axis) {
            return (std::pow(frequency * model_.sky().metric().scales[axis], 2) + antenna_mismatch) *
                   std::pow(point[axis] - place[axis], 2);
        };
        const auto shift = [&](const Vector3& point, std::size_t order) {
            double sum = 0;
            for (std::size_t axis = 0; axis < 3; ++axis) sum += (point[axis] - place[axis]) * shears_[axis][order];
            return frequency * sum;
        };
        double least = infinity;
        const Point* best = &points_.front();
        const auto may_improve = [&](const Point& point) {
            double distance = along(point.first, 0);
            if (distance >= least) return false;
            distance += along(point.first, 1) + along(point.first, 2);
            for (std::size_t order = 0; order < spins.size() && distance < least; ++order)
                if (const double band = model_.settings().spins[order].band; band > 0)
                    distance += std::pow(shift(point.first, order) / band, 2);
            if (distance < least) std::tie(least, best) = std::pair(distance, &point);
            return true;
        };
        const auto middle = std::ranges::lower_bound(points_, Point{place, 0});
        for (auto up = middle, down = middle; up != points_.end() || down != points_.begin();) {
            if (up != points_.end()) up = may_improve(*up) ? up + 1 : points_.end();
            if (down != points_.begin()) down = may_improve(down[-1]) ? down - 1 : points_.begin();
        }
        for (std::size_t order = 0; order < spins.size(); ++order) spins[order] += shift(best->first, order);
        return best->second;
    }

private:
    using Point = std::pair<Vector3, std::size_t>;

    const MetricModel& model_;
    std::array<Spins, 3> shears_{};
    std::vector<Point> points_;  ///< In order along the metric's first axis
};

/// Appends the templates on each side of `wanted` in this spin and all lower ones.
void add_points_near(const Grid& grid, const MetricModel& model, Grid::Point point, const Spins& wanted,
                     std::size_t order, std::vector<Grid::Point>& points) {
    const bool may_be_refined = order == 1 || order == 2;
    const std::int64_t fine = may_be_refined ? grid.fine[order - 1] : 1;
    const double first = model.settings().spins[order].first, step = grid.spins[order].step / static_cast<double>(fine);
    const auto last = static_cast<double>(grid.spins[order].count * fine - 1);
    const double below = step > 0 ? std::floor((wanted[order] - first) / step) : 0;
    const auto most = static_cast<std::int64_t>(std::clamp(below + 1, 0.0, last));
    for (auto value = static_cast<std::int64_t>(std::clamp(below, 0.0, last)); value <= most; ++value) {
        if (order == 0) {
            point.bin = value;
            points.push_back(point);
            continue;
        }
        point.coarse[order - 1] = value / fine;
        if (may_be_refined) point.fine[order - 1] = value % fine;
        Spins lower = wanted;
        const Spins shear = model.aligned(order);
        for (std::size_t other = 0; other < order; ++other)
            lower[other] += shear[other] * (first + static_cast<double>(value) * step - wanted[order]);
        add_points_near(grid, model, point, lower, order - 1, points);
    }
}

}  // namespace

std::optional<double> GridChunking::mean_mismatch(const Observation& observation) const {
    if (grid_.size() == 1) return std::nullopt;
    const MetricModel model(ranges_of(grid_), grid_.region.value_or(SkyRegion(grid_.sky.front(), 0, 0)), grid_.time,
                            observation);
    const OrbitMetric orbits(model);
    OrbitLattice orbit_steps(orbits, 0, 1);
    for (std::size_t index = 0; const Axis& axis : grid_.orbit.of) {
        orbit_steps.first[index] = axis.first;
        orbit_steps.steps[index] = axis.step;
        orbit_steps.counts[index++] = static_cast<double>(axis.count);
    }
    const SkyFinder finder(model, std::span(grid_.sky).first(grid_.region ? grid_.sky.size() : 0));

    const auto loss = [&](const UniformSource& uniform, std::span<const std::size_t> segments) {
        const std::array place{uniform(), uniform()};
        const OrbitValues orbit = orbits.draw({uniform(), uniform(), uniform(), uniform(), uniform()});
        // Without a region, sources are taken to lie at the sky points.
        auto sky = static_cast<std::size_t>(place[0] * static_cast<double>(grid_.sky.size()));
        const Template signal{grid_.region ? model.sky().draw(place[0], place[1]) : grid_.sky[sky],
                              model.draw_spins({uniform(), uniform(), uniform(), uniform()}), orbits.orbit_of(orbit)};
        Spins wanted = signal.spins;
        if (grid_.region) sky = finder.nearest(signal.sky, wanted);
        const OrbitValues shears = std::ranges::max(orbits.shears) > 0 ? orbits.shears_at(orbit) : OrbitValues{};
        std::vector<Grid::Point> points;
        add_points_near(grid_, model, {sky * grid_.orbits() + orbit_steps.nearest(orbit, shears), {}, {}, 0}, wanted, 3,
                        points);

        std::vector<SummedTemplate> near;
        for (const Grid::Point& point : points) {
            const Template own = grid_.at(grid_.index_of(point));
            near.push_back({own.sky, own.orbit, std::vector(segments.size(), own.spins)});
            for (std::size_t number = 0; number < segments.size() && grid_.is_refined(); ++number)
                near.back().spins[number] = spins_taken(point, observation, segments[number]);
        }
        return TrialSignal(model.samples(), segments, signal, uniform).least_loss(near);
    };
    // Enough for 5% of the mean, and few enough for a search of milliseconds.
    constexpr int signals = 128;
    const double frequency = (grid_.spins[0].first + grid_.spins[0].last()) / 2;
    return 1 - (1 - estimate_mismatch(signals, observation.segments.size(), loss).mean) *
                   (1 - loss_of_method(observation, outline_.motion, frequency, outline_.method.guard));
}

}  // namespace cwsearch
