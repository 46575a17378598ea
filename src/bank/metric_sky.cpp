#include "bank/metric_sky.hpp"

#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace cwsearch {

namespace {

SkyPosition between(SkyPosition from, SkyPosition to, double share) {
    return {std::lerp(from.alpha, to.alpha, share), std::lerp(from.delta, to.delta, share)};
}

/// An edge is straight in right ascension and declination, so it strays at most this far from its chord.
double sag_of(SkyPosition from, SkyPosition to) {
    return portable::pow(std::abs(to.alpha - from.alpha) + std::abs(to.delta - from.delta), 2) / 8;
}

/// The least and the greatest square of a number from `low` to `high`.
std::pair<double, double> squares_within(double low, double high) {
    return {portable::pow(std::clamp(0.0, low, high), 2), std::max(low * low, high * high)};
}

}  // namespace

SkyFrame::SkyFrame(SkyRegion region, const PrincipalAxes& metric) : region_(std::move(region)), metric_(metric) {
    Vector3 high = low_ = coordinates_of(region_.vertices().front());
    const auto enclose = [&](const Vector3& point, double margin) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            low_[axis] = std::max(std::min(low_[axis], point[axis] - margin), -1.0);
            high[axis] = std::min(std::max(high[axis], point[axis] + margin), 1.0);
        }
    };
    constexpr int pieces = 64;
    SkyPosition from = region_.vertices().back();
    for (const SkyPosition to : region_.vertices()) {
        for (int piece = 0; piece < pieces; ++piece)
            enclose(coordinates_of(between(from, to, double(piece) / pieces)), sag_of(from, to) / (pieces * pieces));
        from = to;
    }
    // Inside the edge, a coordinate can peak only at the end of an axis.
    for (std::size_t axis = 0; axis < 3 && !region_.is_point(); ++axis)
        for (const double sign : {-1, 1}) {
            Vector3 end{};
            end[axis] = sign;
            if (contains(end)) enclose(end, 0);
        }
    for (std::size_t axis = 0; axis < 3; ++axis) extent_[axis] = region_.is_point() ? 0 : high[axis] - low_[axis];
}

Vector3 SkyFrame::coordinates_of(SkyPosition place) const {
    const Vector3 direction = direction_of(place);
    return {dot(metric_.axes[0], direction), dot(metric_.axes[1], direction), dot(metric_.axes[2], direction)};
}

Vector3 SkyFrame::vector_of(const Vector3& coordinates) const {
    Vector3 vector{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        for (std::size_t part = 0; part < 3; ++part) vector[part] += coordinates[axis] * metric_.axes[axis][part];
    return vector;
}

SkyPosition SkyFrame::place_of(const Vector3& coordinates) const {
    if (region_.is_point()) return normalised(region_.vertices().front());
    const auto [x, y, z] = vector_of(coordinates);
    return normalised({portable::atan2(y, x), portable::atan2(z, portable::hypot(x, y))});
}

bool SkyFrame::contains(const Vector3& coordinates) const {
    return region_.is_whole_sky() || region_.contains_place(place_of(coordinates));
}

SkyPosition SkyFrame::draw(double first, double second) const {
    const SkyPosition low = region_.lowest(), high = region_.highest();
    const bool is_over_pole = std::max(-low.delta, high.delta) > std::numbers::pi / 2;
    constexpr int most_tries = 200;
    for (int tries = 0; tries < most_tries && !region_.is_point(); ++tries) {
        const SkyPosition place{
            std::lerp(low.alpha, high.alpha, first),
            is_over_pole ? std::lerp(low.delta, high.delta, second)
                         : portable::asin(std::lerp(portable::sin(low.delta), portable::sin(high.delta), second))};
        if (region_.contains(place)) return place;
        first = std::fmod(first + std::numbers::phi, 1.0);
        second = std::fmod(second + std::numbers::sqrt2, 1.0);
    }
    const std::vector<SkyPosition>& corners = region_.vertices();
    const auto edge = static_cast<std::size_t>(first * static_cast<double>(corners.size()));
    return between(corners[edge], corners[(edge + 1) % corners.size()], second);
}

SkyCells::SkyCells(const SkyFrame& frame, const SkyCell& counts) : frame_(&frame), counts_(counts) {
    for (std::size_t axis = 0; axis < 3; ++axis) steps_[axis] = frame.extent()[axis] / counts[axis];
}

SkyCell SkyCells::cell_of(const Vector3& coordinates) const {
    SkyCell cell{};
    for (std::size_t axis = 0; axis < 3; ++axis)
        if (steps_[axis] > 0)
            cell[axis] = static_cast<std::int32_t>(
                std::clamp((coordinates[axis] - frame_->low()[axis]) / steps_[axis], 0.0, counts_[axis] - 1.0));
    return cell;
}

Vector3 SkyCells::centre_of(const SkyCell& cell) const {
    Vector3 centre = frame_->low();
    for (std::size_t axis = 0; axis < 3; ++axis) centre[axis] += (cell[axis] + 0.5) * steps_[axis];
    return centre;
}

std::optional<Vector3> SkyCells::point_in(const SkyCell& cell) const {
    // A point on a face could be the neighbour's too, and a result's rows must tell templates apart.
    const std::optional<Vector3> inside = point_within(cell, HUGE_VAL);
    return inside ? inside : point_within(cell, 1e-8);
}

std::optional<Vector3> SkyCells::point_within(const SkyCell& cell, double margin) const {
    Vector3 point = centre_of(cell);
    if (frame_->region().is_point()) return point;
    // Move along the axis that changes the radius most for the least mismatch, then along the next.
    std::array<std::size_t, 3> axes{0, 1, 2};
    std::ranges::sort(axes, std::greater(), [&](std::size_t axis) {
        return (std::abs(point[axis]) + steps_[axis] / 4) / (frame_->metric().scales[axis] + 1e-9);
    });
    for (const std::size_t axis : axes) {
        const double wanted = 1 - dot(point, point) + point[axis] * point[axis];
        const double reach = steps_[axis] / 2 - std::min(margin, 0.005 * steps_[axis]);
        const auto [least, most] = squares_within(point[axis] - reach, point[axis] + reach);
        point[axis] = std::copysign(std::sqrt(std::clamp(wanted, least, most)), point[axis]);
        if (wanted >= least - 1e-15 && wanted <= most + 1e-15) return point;
    }
    return std::nullopt;
}

void SkyCells::trace(SkyPosition from, SkyPosition to, const SkyCell& first, const SkyCell& end,
                     std::set<SkyCell>& cells) const {
    const Vector3 start = frame_->coordinates_of(from), stop = frame_->coordinates_of(to);
    const double sag = sag_of(from, to);
    Vector3 low{}, high{};
    bool is_short = true;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(start[axis], stop[axis]) - sag;
        high[axis] = std::max(start[axis], stop[axis]) + sag;
        is_short &= high[axis] - low[axis] <= steps_[axis] / 4 + 1e-14;
    }
    SkyCell lowest = cell_of(low), highest = cell_of(high);
    const bool is_in_one_cell = lowest == highest;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        lowest[axis] = std::max(lowest[axis], first[axis]);
        highest[axis] = std::min(highest[axis], end[axis] - 1);
        if (lowest[axis] > highest[axis]) return;
    }
    if (!is_short && !is_in_one_cell) {
        trace(from, between(from, to, 0.5), first, end, cells);
        trace(between(from, to, 0.5), to, first, end, cells);
        return;
    }
    for (const std::int32_t a : {lowest[0], highest[0]})
        for (const std::int32_t b : {lowest[1], highest[1]})
            for (const std::int32_t c : {lowest[2], highest[2]}) cells.insert({a, b, c});
}

std::set<SkyCell> SkyCells::edge_cells(const SkyCell& first, const SkyCell& end) const {
    std::set<SkyCell> cells;
    if (frame_->region().is_whole_sky()) return cells;
    SkyPosition from = frame_->region().vertices().back();
    for (const SkyPosition to : frame_->region().vertices()) trace(std::exchange(from, to), to, first, end, cells);
    return cells;
}

void SkyCells::list(const SkyCell& first, const SkyCell& end, const std::set<SkyCell>& edge,
                    std::vector<SkyCell>& cells) const {
    if (frame_->region().is_point()) return cells.push_back({});
    const auto meets_region = [&](const SkyCell& cell) {
        std::optional<Vector3> point = point_in(cell);
        if (!point) return false;
        if (edge.contains(cell) || frame_->contains(*point)) return true;
        // A cell that is thick along an axis may hold a second piece of the sphere.
        return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
            Vector3 mirrored = *point;
            mirrored[axis] = -mirrored[axis];
            return std::abs(mirrored[axis] - centre_of(cell)[axis]) <= steps_[axis] / 2 && frame_->contains(mirrored);
        });
    };
    for (SkyCell cell = first; cell[0] < end[0]; ++cell[0])
        for (cell[1] = first[1]; cell[1] < end[1]; ++cell[1]) {
            const Vector3 centre = centre_of(cell);
            const auto [least_a, most_a] = squares_within(centre[0] - steps_[0] / 2, centre[0] + steps_[0] / 2);
            const auto [least_b, most_b] = squares_within(centre[1] - steps_[1] / 2, centre[1] + steps_[1] / 2);
            if (least_a + least_b > 1) continue;
            const double near = std::sqrt(std::max(1 - most_a - most_b, 0.0)), far = std::sqrt(1 - least_a - least_b);
            cell[2] = first[2];
            for (const auto& [low, high] : {std::pair(-far, -near), std::pair(near, far)}) {
                const std::int32_t last = std::min(cell_of({0, 0, high})[2], end[2] - 1);
                for (cell[2] = std::max(cell[2], cell_of({0, 0, low})[2]); cell[2] <= last; ++cell[2])
                    if (meets_region(cell)) cells.push_back(cell);
            }
        }
}

SkyCover::SkyCover(const SkyFrame& frame, const SkyCell& boxes, const SkyCell& cells_per_box)
    : boxes_(frame, boxes),
      cells_(frame, {boxes[0] * cells_per_box[0], boxes[1] * cells_per_box[1], boxes[2] * cells_per_box[2]}),
      cells_per_box_(cells_per_box), edge_boxes_(boxes_.edge_cells({}, boxes)), firsts_{0} {
    constexpr std::size_t most_stored = 1 << 14;
    for (std::int32_t index = 0; index < boxes[0]; ++index) {
        const std::vector<SkyCell> found = row(index);
        firsts_.push_back(firsts_.back() + found.size());
        if (firsts_.back() <= most_stored) first_boxes_.insert(first_boxes_.end(), found.begin(), found.end());
    }
}

std::vector<SkyCell> SkyCover::row(std::int32_t index) const {
    std::vector<SkyCell> found;
    boxes_.list({index, 0, 0}, {index + 1, boxes_.counts()[1], boxes_.counts()[2]}, edge_boxes_, found);
    return found;
}

SkyCell SkyCover::box(std::uint64_t number) const {
    if (number < first_boxes_.size()) return first_boxes_[number];
    const auto index = std::ranges::upper_bound(firsts_, number) - firsts_.begin() - 1;
    return row(static_cast<std::int32_t>(index))[number - firsts_[index]];
}

std::optional<std::uint64_t> SkyCover::number_of(const SkyCell& box) const {
    const std::vector<SkyCell> boxes = row(box[0]);
    const auto found = std::ranges::find(boxes, box);
    if (found == boxes.end()) return std::nullopt;
    return firsts_[box[0]] + (found - boxes.begin());
}

SkyCell SkyCover::box_of(const SkyCell& cell) const {
    return {cell[0] / cells_per_box_[0], cell[1] / cells_per_box_[1], cell[2] / cells_per_box_[2]};
}

std::vector<SkyCell> SkyCover::cells_in(const SkyCell& box) const {
    SkyCell first{}, end{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        first[axis] = box[axis] * cells_per_box_[axis];
        end[axis] = first[axis] + cells_per_box_[axis];
    }
    std::vector<SkyCell> found;
    cells_.list(first, end, edge_boxes_.contains(box) ? cells_.edge_cells(first, end) : std::set<SkyCell>(), found);
    return found;
}

}  // namespace cwsearch
