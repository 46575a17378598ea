// The two caps around the shortest axis are nearly flat, and take a hexagonal lattice, the thinnest covering of a
// plane. The steep belt between them is cut into strips across the longest axis, and each strip is covered greedily.
#include "bank/sky/ellipsoid_cover.hpp"

#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

/// Strips are a little wider than the best for a plane, sqrt(1/2), because they narrow away from the rim.
constexpr double strip_half_width = 0.76;
/// Below this width the overlap of caps and belt costs more than the lattice saves.
constexpr double least_cap_radius = 5;

/// The last value in [start, end] at which `holds` is true. It is true at `start`, and changes once at most.
template <class Predicate> double furthest(double start, double end, const Predicate& holds) {
    if (holds(end)) return end;
    double low = start, high = end;
    for (int halving = 0; halving < 60 && high - low > 2e-3 * (low - start); ++halving) {
        const double middle = (low + high) / 2;
        (holds(middle) ? low : high) = middle;
    }
    return low;
}

/// The upper half of the ellipse at one x. The parameter u runs from -1 to 1 along y.
struct Ring {
    double x, y_radius, z_radius;

    Vector3 at(double u) const { return {x, y_radius * u, z_radius * std::sqrt(1 - u * u)}; }
};

/// The two edges of a strip, and between them the ring on which its points lie.
using Strip = std::array<Ring, 3>;

/// Covers the upper sheet, z >= 0.
class SheetCover {
public:
    SheetCover(const Vector3& semi_axes, const Box& wanted, std::function<void(const Vector3&)> visit)
        : a_(semi_axes[0]), b_(semi_axes[1]), c_(semi_axes[2]), wanted_(wanted), visit_(std::move(visit)) {
        // A steeper cap is larger but needs a finer lattice. Its slope is at most (c / b) r / sqrt(1 - r^2).
        const double slope = std::min(0.45, std::sqrt(c_ / b_));
        covering_radius_ = 1 / portable::hypot(1, slope);
        lattice_reach_ = slope / portable::hypot(slope, c_ / b_);
        cap_reach_ = lattice_reach_ - covering_radius_ / b_;
    }

    void lay() const {
        if (has_cap()) lay_cap();
        for (double start = portable::acos(std::clamp(wanted_.high[0] / a_, -1.0, 1.0)); start < std::numbers::pi;) {
            const double middle = next_angle(start), end = next_angle(middle);
            const Strip strip{ring_at(start), ring_at(middle), ring_at(end)};
            if (strip[0].x < wanted_.low[0]) break;
            lay_strip(strip);
            start = end;
        }
    }

private:
    bool has_cap() const { return cap_reach_ * b_ >= least_cap_radius; }

    void lay_cap() const {
        const double row_step = 1.5 * covering_radius_, step = std::numbers::sqrt3 * covering_radius_;
        const auto first = [&](int axis, double reach, double unit, double stagger) {
            return std::llround(std::ceil(std::max(-reach, wanted_.low[axis] - 1) / unit - stagger));
        };
        const auto last = [&](int axis, double reach, double unit, double stagger) {
            return std::llround(std::floor(std::min(reach, wanted_.high[axis] + 1) / unit - stagger));
        };
        const double x_reach = a_ * lattice_reach_;
        for (auto row = first(0, x_reach, row_step, 0); row <= last(0, x_reach, row_step, 0); ++row) {
            const double x = static_cast<double>(row) * row_step, stagger = row % 2 == 0 ? 0 : 0.5;
            const double y_reach = b_ * std::sqrt(std::max(lattice_reach_ * lattice_reach_ - x * x / (a_ * a_), 0.0));
            const auto end = last(1, y_reach, step, stagger);
            for (auto column = first(1, y_reach, step, stagger); column <= end; ++column) {
                const double y = (static_cast<double>(column) + stagger) * step;
                visit_({x, y, c_ * std::sqrt(1 - x * x / (a_ * a_) - y * y / (b_ * b_))});
            }
        }
    }

    Ring ring_at(double angle) const {
        return {a_ * portable::cos(angle), b_ * portable::sin(angle), c_ * portable::sin(angle)};
    }

    /// The ring half a strip further on. Rings lie furthest apart at the rim, z = 0.
    double next_angle(double angle) const {
        const Vector3 rim = ring_at(angle).at(1);
        return furthest(angle, std::min(angle + 2 / b_, std::numbers::pi), [&](double next) {
            return squared_distance(ring_at(next).at(1), rim) <= strip_half_width * strip_half_width;
        });
    }

    void lay_strip(const Strip& strip) const {
        const double narrowest = std::min(strip[0].y_radius, strip[2].y_radius);
        const double widest = strip[0].x * strip[2].x < 0 ? b_ : std::max(strip[0].y_radius, strip[2].y_radius);
        const double low = wanted_.low[1], high = wanted_.high[1];
        if (low > widest || high < -widest) return;
        const double least_radius = std::max(narrowest, 1e-9);
        const double from = std::clamp(low / (low < 0 ? least_radius : widest), -1.0, 1.0);
        const double to = std::clamp(high / (high > 0 ? least_radius : widest), -1.0, 1.0);

        // The cap holds all that has x^2 / a^2 + y^2 / b^2 <= reach^2, so on every ring all that has |u| <= cap_end.
        const double cap_end_squared = 1 - (1 - cap_reach_ * cap_reach_) * portable::pow(b_ / least_radius, 2);
        if (!has_cap() || cap_end_squared * narrowest * narrowest < 1) return lay_arc(strip, from, to);
        lay_arc(strip, from, std::min(to, -std::sqrt(cap_end_squared)));
        lay_arc(strip, std::max(from, std::sqrt(cap_end_squared)), to);
    }

    /// Keeps a frontier on each ring. A point goes as far ahead as it can without losing any frontier, and each
    /// frontier then moves to the far side of that point's ball.
    void lay_arc(const Strip& strip, double from, double to) const {
        if (from > to) return;
        const auto ahead = [](const Ring& ring, double u) {
            return std::min(u + 2 / std::max(ring.y_radius, 1.0), 1.0);
        };
        std::array<double, 3> frontiers{from, from, from};
        double u = from;
        do {
            const std::array behind{strip[0].at(frontiers[0]), strip[1].at(frontiers[1]), strip[2].at(frontiers[2])};
            u = furthest(u, std::min(ahead(strip[1], u), to), [&](double next) {
                const Vector3 point = strip[1].at(next);
                return std::ranges::all_of(behind, [&](const Vector3& p) { return squared_distance(p, point) <= 1; });
            });
            const Vector3 point = strip[1].at(u);
            visit_(point);
            const std::array before = frontiers;
            for (std::size_t k = 0; k < strip.size(); ++k) {
                frontiers[k] = furthest(frontiers[k], ahead(strip[k], frontiers[k]),
                                        [&](double next) { return squared_distance(strip[k].at(next), point) <= 1; });
            }
            if (frontiers == before && from < to) fail(ExitCode::internal, "the metric sky grid stopped advancing");
        } while (std::ranges::min(frontiers) < to);
    }

    double a_, b_, c_;
    Box wanted_;
    std::function<void(const Vector3&)> visit_;
    double covering_radius_;  ///< Of the lattice, in the x-y plane
    double lattice_reach_;    ///< Lattice points have sqrt(x^2 / a^2 + y^2 / b^2) up to this
    double cap_reach_;        ///< They cover all places up to this
};

}  // namespace

void cover_ellipsoid(const Vector3& semi_axes, const Box& wanted, const std::function<void(const Vector3&)>& visit) {
    if (wanted.high[2] >= 0) SheetCover(semi_axes, wanted, visit).lay();
    if (wanted.low[2] <= 0) {
        SheetCover(semi_axes, wanted, [&](const Vector3& p) { visit({p[0], p[1], -p[2]}); }).lay();
    }
}

}  // namespace cwsearch
