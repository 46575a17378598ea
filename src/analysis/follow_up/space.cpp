#include "analysis/follow_up/space.hpp"

#include "bank/sky/grid.hpp"
#include "physics/barycentre.hpp"
#include "physics/spins.hpp"

#include <algorithm>
#include <numbers>

namespace cwsearch::following {

namespace {

constexpr double turn = 2 * std::numbers::pi;

enum OrbitAxis : std::size_t { by_asini, by_period, by_node, by_cosine, by_sine, orbit_axes };
using OrbitCoordinates = std::array<double, orbit_axes>;

/// Unlike the time and argument of periapsis, these stay apart as an orbit becomes a circle.
OrbitCoordinates coordinates_of(const Orbit& orbit, GpsTime epoch) {
    const double argument = orbit.periapsis_argument;
    return {orbit.asini, orbit.period, (orbit.periapsis_time - epoch) - argument / turn * orbit.period,
            orbit.eccentricity * std::cos(argument), orbit.eccentricity * std::sin(argument)};
}

template <class Points, class Value> double extent(const Points& points, const Value& value) {
    if (points.empty()) return 0;
    const auto [least, most] = std::ranges::minmax_element(points, {}, value);
    return value(*most) - value(*least);
}

/// The solid angle of a box around some places, or of a disc if that is smaller, as it is across alpha = 0.
double area_around(std::span<const SkyPosition> places) {
    const double box = std::min(extent(places, [](SkyPosition place) { return place.alpha; }), turn) *
                       extent(places, [](SkyPosition place) { return std::sin(place.delta); });
    const Vector3 first = direction_of(places.front());
    const double disc = turn * extent(places, [&](SkyPosition place) { return dot(direction_of(place), first); });
    return box > 0 ? std::min(box, disc) : disc;
}

double sky_area(const SearchSettings& search, std::span<const Template> points) {
    std::vector<SkyPosition> places;
    if (search.templates.empty() && search.sky.type == SkyGridType::file) {
        places = sky_grid({.type = SkyGridType::file, .file = search.sky.file});
    } else if (search.templates.empty() && !search.sky.region.is_point()) {
        const SkyPosition low = search.sky.region.lowest(), high = search.sky.region.highest();
        return std::min(high.alpha - low.alpha, turn) * std::abs(std::sin(high.delta) - std::sin(low.delta));
    }
    for (const Template& point : points) places.push_back(point.sky);
    constexpr double rounding = 1e-12;
    return places.empty() || area_around(places) < rounding ? 0 : area_around(places);
}

Spins spin_widths(const GridSettings& grid, std::span<const Template> points) {
    Spins widths{};
    for (std::size_t order = 0; order < widths.size(); ++order)
        widths[order] = std::max(std::abs(grid.spins[order].band),
                                 extent(points, [&](const Template& point) { return point.spins[order]; }));
    if (grid.age) {
        const double rate = 1 / ((grid.age->least_braking - 1) * grid.age->seconds);
        const double top = grid.spins[0].first + grid.spins[0].band;
        widths[1] = std::max(widths[1], top * rate);
        widths[2] = std::max(widths[2], top * rate * rate * grid.age->least_braking);
    }
    return widths;
}

OrbitCoordinates orbit_widths(const OrbitBox<Range>& box, std::span<const Template> points) {
    using Box = OrbitBox<Range>;
    const auto width = [&](std::size_t parameter, const auto& value) {
        return std::max(std::abs(box.of[parameter].band),
                        extent(points, [&](const Template& point) { return value(point.orbit); }));
    };
    const Orbit& first = points.front().orbit;
    const double argument = width(Box::periapsis_argument, [](const Orbit& orbit) { return orbit.periapsis_argument; });
    const double eccentricity = width(Box::eccentricity, [](const Orbit& orbit) { return orbit.eccentricity; }) +
                                first.eccentricity * std::min(argument, 2.0);
    const double node = box.by_ascending_node ? box.of[Box::periapsis_time].band
                                              : width(Box::periapsis_time, [&](const Orbit& orbit) {
                                                    return orbit.periapsis_time - first.periapsis_time;
                                                }) + argument / turn * first.period;
    return {width(Box::asini, [](const Orbit& orbit) { return orbit.asini; }),
            width(Box::period, [](const Orbit& orbit) { return orbit.period; }), std::min(node, first.period),
            eccentricity, eccentricity};
}

}  // namespace

std::array<Vector3, 3> sky_axes(SkyPosition sky) {
    const double sine = std::sin(sky.alpha), cosine = std::cos(sky.alpha), height = std::sin(sky.delta);
    return {{{-sine, cosine, 0}, {-height * cosine, -height * sine, std::cos(sky.delta)}, direction_of(sky)}};
}

Space::Space(const SearchSettings& search, std::span<const Template> candidates, GpsTime reference_time, TimeSpan data,
             double segment_seconds)
    : epoch_(data.middle()), span_seconds_(data.seconds()) {
    std::vector<Template> points(candidates.begin(), candidates.end());
    points.insert(points.end(), search.templates.begin(), search.templates.end());

    Spins widths = spin_widths(search.grid, points);
    widths[0] = std::max(widths[0], 1 / segment_seconds);
    for (std::size_t order = 1; order < widths.size(); ++order)
        if (widths[order] > 0) spins_ = order + 1;
    const SpinBox box = SpinBox{{}, widths}.extrapolated(std::abs(epoch_ - reference_time) + span_seconds_ / 100);
    for (std::size_t order = 0; order < spins_; ++order)
        add_axis(widths[order] > 0 ? widths[order] : box.most[order], box.most[order]);

    // The touching plane serves only so far.
    constexpr double widest_sky_prior = 0.3;
    const double side = std::sqrt(sky_area(search, points));
    has_sky_ = side > 0;
    for (int axis = 0; has_sky_ && axis < 2; ++axis) add_axis(side, std::min(side, widest_sky_prior));

    std::erase_if(points, [](const Template& point) { return point.orbit.asini == 0; });
    if (points.empty()) return;
    const OrbitCoordinates of_orbit = orbit_widths(search.grid.orbit, points);
    for (std::size_t axis = 0; axis < orbit_axes; ++axis) {
        if (of_orbit[axis] <= 0) continue;
        orbit_axes_.push_back(axis);
        add_axis(of_orbit[axis], of_orbit[axis]);
    }
}

void Space::add_axis(double searched_width, double prior_width) {
    const std::size_t axis = prior_.size;
    searched_.size = ++prior_.size;
    searched_[axis][axis] = 1 / (searched_width * searched_width);
    prior_[axis][axis] = 1 / (prior_width * prior_width);
}

double Space::sag(const Vector& offset) const {
    if (!has_sky_) return 0;
    const double square = std::min(offset[spins_] * offset[spins_] + offset[spins_ + 1] * offset[spins_ + 1], 1.0);
    return square / (1 + std::sqrt(1 - square));
}

Template Space::moved(Template point, const Vector& offset, const Spins& spins_per_sag) const {
    const double below = sag(offset);
    for (std::size_t order = 0; order < spins_; ++order)
        point.spins[order] += offset[order] + below * spins_per_sag[order];
    if (has_sky_) {
        const auto [east, north, out] = sky_axes(point.sky);
        Vector3 to{};
        for (std::size_t axis = 0; axis < 3; ++axis)
            to[axis] = offset[spins_] * east[axis] + offset[spins_ + 1] * north[axis] + (1 - below) * out[axis];
        point.sky = normalised({std::atan2(to[1], to[0]), std::atan2(to[2], std::hypot(to[0], to[1]))});
    }
    Orbit& orbit = point.orbit;
    if (orbit_axes_.empty() || orbit.asini == 0) return point;
    OrbitCoordinates now = coordinates_of(orbit, epoch_);
    for (std::size_t index = 0; index < orbit_axes_.size(); ++index)
        now[orbit_axes_[index]] += offset[first_of_orbit() + index];
    if (orbit_axes_.back() == by_sine) {
        orbit.eccentricity = std::hypot(now[by_cosine], now[by_sine]);
        orbit.periapsis_argument = std::atan2(-now[by_sine], -now[by_cosine]) + turn / 2;
    }
    orbit.asini = std::abs(now[by_asini]);
    orbit.period = now[by_period];
    orbit.periapsis_time = epoch_ + (now[by_node] + orbit.periapsis_argument / turn * orbit.period);
    return point;
}

Vector Space::offset_of(const Template& point, const Template& origin, const Spins& spins_per_sag) const {
    Vector offset{};
    if (has_sky_) {
        const auto axes = sky_axes(origin.sky);
        for (std::size_t axis = 0; axis < 2; ++axis) offset[spins_ + axis] = dot(direction_of(point.sky), axes[axis]);
    }
    for (std::size_t order = 0; order < spins_; ++order)
        offset[order] = point.spins[order] - origin.spins[order] - sag(offset) * spins_per_sag[order];
    const OrbitCoordinates to = coordinates_of(point.orbit, epoch_), from = coordinates_of(origin.orbit, epoch_);
    for (std::size_t index = 0; index < orbit_axes_.size(); ++index)
        offset[first_of_orbit() + index] = to[orbit_axes_[index]] - from[orbit_axes_[index]];
    return offset;
}

double Space::small_step(const Orbit& orbit, std::size_t axis) const {
    const double orbits = (std::abs(orbit.periapsis_time - epoch_) + span_seconds_) / orbit.period + 1;
    const OrbitCoordinates units{orbit.asini, orbit.period / (turn * orbits), orbit.period / turn,
                                 1 - orbit.eccentricity, 1 - orbit.eccentricity};
    return 1e-3 * units[orbit_axes_[axis - first_of_orbit()]];
}

}  // namespace cwsearch::following
