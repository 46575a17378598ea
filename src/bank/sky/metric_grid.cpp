// Stretched along the metric's axes, the sky becomes an ellipsoid on which the allowed mismatch is a distance of 1.
#include "bank/sky/ellipsoid_cover.hpp"
#include "bank/sky/layers.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>
#include <utility>

namespace cwsearch {
namespace {

constexpr std::string_view metric_remedy = "raise the mismatch, or search a smaller region or shorter segments";

class StretchedSky {
public:
    StretchedSky(const SkyMetric& metric, double mismatch) : axes_(metric.axes) {
        for (int i = 0; i < 3; ++i) semi_axes_[i] = std::max(metric.scales[i] / std::sqrt(mismatch), 1.0);
    }

    const Vector3& semi_axes() const { return semi_axes_; }

    Vector3 point_of(SkyPosition place) const {
        const Vector3 n = direction_of(place);
        return {semi_axes_[0] * dot(axes_[0], n), semi_axes_[1] * dot(axes_[1], n), semi_axes_[2] * dot(axes_[2], n)};
    }

    SkyPosition place_of(const Vector3& point) const {
        Vector3 n{};
        for (int i = 0; i < 3; ++i) {
            for (int k = 0; k < 3; ++k) n[k] += point[i] / semi_axes_[i] * axes_[i][k];
        }
        return normalised({portable::atan2(n[1], n[0]), portable::atan2(n[2], portable::hypot(n[0], n[1]))});
    }

    /// The region's area on the ellipsoid, by the midpoint rule.
    double area_of(const SkyRegion& region) const {
        constexpr int samples = 128;
        const SkyPosition low = region.lowest(), high = region.highest();
        double sum = 0;
        for (int i = 0; i < samples; ++i) {
            for (int j = 0; j < samples; ++j) {
                const SkyPosition place{std::lerp(low.alpha, high.alpha, (i + 0.5) / samples),
                                        std::lerp(low.delta, high.delta, (j + 0.5) / samples)};
                if (!region.contains(place)) continue;
                const auto [x, y, z] = point_of(place);
                const auto [a, b, c] = semi_axes_;
                sum += std::abs(portable::cos(place.delta)) * std::hypot(x * b * c / a, y * a * c / b, z * a * b / c);
            }
        }
        return sum * (high.alpha - low.alpha) * (high.delta - low.delta) / (samples * samples);
    }

private:
    std::array<Vector3, 3> axes_;
    Vector3 semi_axes_;
};

/// A region's edge on the ellipsoid, as closely spaced samples.
class Outline {
public:
    Outline(const StretchedSky& sky, const SkyRegion& region) : sky_(sky) {
        SkyPosition from = region.vertices().back();
        bounds_.low = bounds_.high = sky.point_of(from);
        for (const SkyPosition to : region.vertices()) trace(std::exchange(from, to), to);
        // Inside the edge, a coordinate can peak only at the end of an axis.
        for (int axis = 0; axis < 3; ++axis) {
            for (const double sign : {-1, 1}) {
                Vector3 end{};
                end[axis] = sign * sky.semi_axes()[axis];
                if (region.contains_place(sky.place_of(end))) enclose(end);
            }
        }
    }

    /// Holds the whole region.
    const Box& bounds() const { return bounds_; }

    /// True if the edge comes within a distance 1, and false unless it comes within `reach`.
    bool passes_near(const Vector3& point) const {
        for (const double x : {point[0] - reach, point[0] + reach}) {
            for (const double y : {point[1] - reach, point[1] + reach}) {
                const auto tile = tiles_.find(tile_of(x, y));
                if (tile == tiles_.end()) continue;
                if (std::ranges::any_of(tile->second, [&](const Vector3& p) { return distance(p, point) <= reach; }))
                    return true;
            }
        }
        return false;
    }

private:
    static constexpr double spacing = 0.25, reach = 1 + spacing / 2;
    static constexpr std::size_t most_samples = 10'000'000;

    static double distance(const Vector3& p, const Vector3& q) { return std::sqrt(squared_distance(p, q)); }

    static std::int64_t tile_of(double x, double y) {
        return std::llrint(x / (2 * reach)) * (std::int64_t{1} << 32) + std::llrint(y / (2 * reach));
    }

    void enclose(const Vector3& point) {
        for (int axis = 0; axis < 3; ++axis) {
            bounds_.low[axis] = std::min(bounds_.low[axis], point[axis] - spacing);
            bounds_.high[axis] = std::max(bounds_.high[axis], point[axis] + spacing);
        }
    }

    /// Halves an edge until its pieces are short, both on the ellipsoid and on the sky, and so straight.
    void trace(SkyPosition from, SkyPosition to) {
        const SkyPosition middle{(from.alpha + to.alpha) / 2, (from.delta + to.delta) / 2};
        const Vector3 start = sky_.point_of(from), centre = sky_.point_of(middle);
        if (distance(start, centre) + distance(centre, sky_.point_of(to)) > spacing ||
            std::abs(to.alpha - from.alpha) + std::abs(to.delta - from.delta) > 0.1) {
            trace(from, middle);
            trace(middle, to);
            return;
        }
        if (++samples_ > most_samples)
            fail(ExitCode::usage, "the sky region is too long for a metric grid this fine; {}", metric_remedy);
        tiles_[tile_of(start[0], start[1])].push_back(start);
        enclose(start);
    }

    const StretchedSky& sky_;
    Box bounds_{};
    std::unordered_map<std::int64_t, std::vector<Vector3>> tiles_;
    std::size_t samples_ = 0;
};

}  // namespace

void lay_metric_grid(const SkyGridSettings& settings, const SkyMetricInput& input, const SkyVisitor& visit) {
    if (!(settings.mismatch >= 1e-6)) {
        fail(ExitCode::usage, "the mismatch of the sky grid is {:g}; give at least 1e-6", settings.mismatch);
    }
    const StretchedSky sky(sky_metric(input, settings.mismatch), settings.mismatch);
    constexpr double hexagon_area = 1.5 * std::numbers::sqrt3;
    require_few_enough(sky.area_of(settings.region) / hexagon_area, metric_remedy);
    if (settings.region.is_whole_sky()) {
        const auto [a, b, c] = sky.semi_axes();
        cover_ellipsoid(sky.semi_axes(), {{-a, -b, -c}, {a, b, c}},
                        [&](const Vector3& point) { visit(sky.place_of(point)); });
        return;
    }

    // Sources just inside the edge may be nearest to a point just outside, so such points stay.
    const Outline outline(sky, settings.region);
    const Box& box = outline.bounds();
    require_few_enough((box.high[0] - box.low[0]) * (box.high[1] - box.low[1]) / hexagon_area / 4, metric_remedy);
    cover_ellipsoid(sky.semi_axes(), box, [&](const Vector3& point) {
        const SkyPosition place = sky.place_of(point);
        if (settings.region.contains_place(place) || outline.passes_near(point)) visit(place);
    });
}

}  // namespace cwsearch
