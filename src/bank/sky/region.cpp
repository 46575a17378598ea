#include "bank/sky/region.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

/// Vertices may lie a turn away in alpha, and over a pole, so that a region can span those seams.
constexpr double most_vertex_alpha = 4 * std::numbers::pi, most_vertex_delta = std::numbers::pi;

/// LALPulsar's whole sky, which stops just short of the seam and the poles.
std::vector<SkyPosition> whole_sky() {
    return {{1e-6, -1.570796}, {6.283185, -1.570796}, {6.283185, 1.570796}, {1e-6, 1.570796}};
}

std::vector<SkyPosition> parse_vertices(std::string_view text) {
    const auto reject = [&](std::string_view problem) {
        fail(ExitCode::usage, "`sky.region` '{}' {}; give allsky, (alpha,delta), or three or more such corners",
             printable(text), problem);
    };
    std::vector<SkyPosition> vertices;
    for (std::string_view rest = trim(text); !rest.empty();) {
        const std::size_t close = rest.find(')');
        if (rest.front() != '(' || close == std::string_view::npos) reject("has a corner that is not in brackets");
        const std::vector<std::string> angles = split(rest.substr(1, close - 1), ",");
        if (angles.size() != 2) reject("has a corner without exactly two angles");
        const std::optional<double> alpha = parse_right_ascension(angles[0]), delta = parse_declination(angles[1]);
        if (!alpha || !delta) reject("has an angle that is neither in radians nor like 12:30:00");
        vertices.push_back({*alpha, *delta});
        rest.remove_prefix(std::min(rest.find_first_not_of(",; \t", close + 1), rest.size()));
    }
    if (vertices.empty() || vertices.size() == 2) reject(fmt::format("has {} corners", vertices.size()));
    return vertices;
}

/// LALPulsar passes a rectangle through text with 16 digits, which decides about points on its edges.
double through_text(double angle) { return parse_real(fmt::format("{:.16g}", angle)).value_or(angle); }

}  // namespace

SkyRegion::SkyRegion() : vertices_(whole_sky()) {}

SkyRegion::SkyRegion(std::string_view text)
    : vertices_(lower_case(trim(text)) == "allsky" ? whole_sky() : parse_vertices(text)) {
    require_radians();
}

SkyRegion::SkyRegion(SkyPosition corner, double alpha_band, double delta_band) {
    if ((alpha_band == 0) != (delta_band == 0)) {
        fail(ExitCode::usage, "only one of `alpha_band` and `delta_band` is above zero; give both or neither");
    }
    const double west = through_text(corner.alpha), east = through_text(corner.alpha + alpha_band);
    const double south = through_text(corner.delta), north = through_text(corner.delta + delta_band);
    vertices_ = {{west, south}, {east, south}, {east, north}, {west, north}};
    if (alpha_band == 0) vertices_.resize(1);
    require_radians();
}

void SkyRegion::require_radians() const {
    for (const auto [alpha, delta] : vertices_) {
        if (!(std::abs(alpha) <= most_vertex_alpha && std::abs(delta) <= most_vertex_delta)) {
            fail(ExitCode::usage, "the sky region reaches ({:g}, {:g}), which looks like degrees; give radians", alpha,
                 delta);
        }
    }
}

bool SkyRegion::is_whole_sky() const { return vertices_ == whole_sky(); }

SkyPosition SkyRegion::lowest() const {
    return {std::ranges::min(vertices_, {}, &SkyPosition::alpha).alpha,
            std::ranges::min(vertices_, {}, &SkyPosition::delta).delta};
}

SkyPosition SkyRegion::highest() const {
    return {std::ranges::max(vertices_, {}, &SkyPosition::alpha).alpha,
            std::ranges::max(vertices_, {}, &SkyPosition::delta).delta};
}

bool SkyRegion::contains(SkyPosition point) const {
    // A ray from inside crosses an odd number of edges. Trying both east and west takes in points on an edge.
    bool odd_to_east = false, odd_to_west = false;
    SkyPosition from = vertices_.back();
    for (const SkyPosition to : vertices_) {
        if ((point.delta < from.delta) != (point.delta < to.delta)) {
            const double crossing =
                from.alpha + (point.delta - from.delta) * (to.alpha - from.alpha) / (to.delta - from.delta);
            odd_to_east ^= crossing > point.alpha;
            odd_to_west ^= crossing < point.alpha;
        }
        from = to;
    }
    return odd_to_east || odd_to_west;
}

bool SkyRegion::contains_place(SkyPosition place) const {
    using std::numbers::pi;
    const auto [alpha, delta] = normalised(place);
    for (const int half_turns : {0, -2, 2, -4, 1, -1, 3, -3, -5}) {
        const bool over_pole = half_turns % 2 != 0;
        if (contains({alpha + half_turns * pi, over_pole ? std::copysign(pi, delta) - delta : delta})) return true;
    }
    return false;
}

SkyPosition normalised(SkyPosition place) {
    using std::numbers::pi;
    double alpha = place.alpha, delta = std::remainder(place.delta, 2 * pi);
    if (std::abs(delta) > pi / 2) {
        delta = std::copysign(pi, delta) - delta;
        alpha += pi;
    }
    alpha -= 2 * pi * std::floor(alpha / (2 * pi));
    return {alpha < 2 * pi ? alpha : 0, delta};
}

}  // namespace cwsearch
