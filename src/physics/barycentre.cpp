#include "physics/barycentre.hpp"

#include "physics/orbit.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

constexpr double shapiro_seconds = 9.852e-6;              // 2 G M / c^3 of the Sun
constexpr double sun_radius = 2.322 / astronomical_unit;  // [AU]

/// What the Sun's gravity adds to a reception's delay and rate, in units of `shapiro_seconds`.
struct ShapiroTerm {
    double delay, rate;
};

/// ln x within 2e-5, which is 0.2 ns of Shapiro delay, and exactly 0 at 1.
inline float quick_log(float x) {
    const auto bits = std::bit_cast<std::int32_t>(x);
    const std::int32_t exponent = (bits - std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2)) >> 23;
    const float mantissa = std::bit_cast<float>(bits - (exponent << 23));
    const float z = (mantissa - 1) / (mantissa + 1);  // ln m = 2 artanh z; the cubic term is fitted for |z| < 0.172
    return static_cast<float>(exponent) * std::numbers::ln2_v<float> + z * (2 + 0.6771F * z * z);
}

/// The Shapiro term of a wave that passes within the Sun's radius, at the distance b from its centre. The point-mass
/// logarithm diverges there. LALPulsar's model takes the delay at the limb and adds 2 (1 - b / radius).
[[gnu::noinline]] ShapiroTerm through_sun(const DetectorState& state, double along, double excess_rate) {
    const double distance_rate = state.from_sun_rate[3], along_rate = excess_rate - distance_rate;
    const double impact = std::sqrt(std::max(state.sun_distance * state.sun_distance - along * along, 1e-14));
    const double impact_rate = (state.sun_distance * distance_rate - along * along_rate) / impact;
    return {std::log(along + std::hypot(sun_radius, along)) - 2 * (1 - impact / sun_radius),
            2 * impact_rate / sun_radius};
}

/// ln(r + r.n) for the Earth's place r relative to the Sun. `along` is r.n, and `excess_rate` the rate of r + r.n.
inline ShapiroTerm shapiro_term(const DetectorState& state, double along, float excess_rate) {
    const double excess = state.sun_distance + along;
    if (excess < sun_radius && excess * (state.sun_distance - along) < sun_radius * sun_radius) [[unlikely]] {
        return through_sun(state, along, excess_rate);
    }
    const auto narrow = static_cast<float>(excess);
    return {quick_log(narrow), excess_rate / narrow};
}

using Float4 [[gnu::vector_size(16)]] = float;

inline Float4 packed(const std::array<float, 4>& numbers) { return std::bit_cast<Float4>(numbers); }

inline Float4 narrowed(double x, double y, double z, double w) {
    return Float4{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), static_cast<float>(w)};
}

/// The sums of the elements of p, q and r.
inline Float4 sums_of(Float4 p, Float4 q, Float4 r) {
    const Float4 pq = Float4{p[0], q[0], p[1], q[1]} + Float4{p[2], q[2], p[3], q[3]};
    const Float4 rr = r + Float4{r[2], r[3], r[2], r[3]};
    return Float4{pq[0], pq[1], rr[0], rr[0]} + Float4{pq[2], pq[3], rr[1], rr[1]};
}

/// The plus and cross tensors at polarisation angle 0, as the factors of a DetectorState's response.
struct Polarisations {
    explicit Polarisations(SkyPosition sky) {
        const double sin_alpha = std::sin(sky.alpha), cos_alpha = std::cos(sky.alpha), sin_delta = std::sin(sky.delta);
        const Vector3 east{-sin_alpha, cos_alpha, 0};
        const Vector3 south{sin_delta * cos_alpha, sin_delta * sin_alpha, -std::cos(sky.delta)};
        const auto factors = [](const auto& tensor) {
            return narrowed(tensor(0, 0) - tensor(1, 1), 2 * tensor(0, 1), 2 * tensor(0, 2), 2 * tensor(1, 2));
        };
        plus = factors([&](int i, int j) { return east[i] * east[j] - south[i] * south[j]; });
        cross = factors([&](int i, int j) { return east[i] * south[j] + south[i] * east[j]; });
        polar_plus = static_cast<float>(-1.5 * south[2] * south[2]);
    }

    Float4 plus, cross;
    float polar_plus;  ///< The cross tensor has no zz element
};

}  // namespace

Vector3 direction_of(SkyPosition sky) {
    return {std::cos(sky.delta) * std::cos(sky.alpha), std::cos(sky.delta) * std::sin(sky.alpha), std::sin(sky.delta)};
}

void receive(std::span<const DetectorState> states, SkyPosition sky, const Orbit& orbit,
             std::span<Reception> receptions) {
    const Vector3 direction = direction_of(sky);
    const Float4 excess_factors = narrowed(direction[0], direction[1], direction[2], 1);
    const Polarisations polarisations(sky);
    for (std::size_t i = 0; i < states.size(); ++i) {
        const DetectorState& state = states[i];
        const Float4 response = packed(state.response);
        const Float4 sums = sums_of(response * polarisations.plus, response * polarisations.cross,
                                    packed(state.from_sun_rate) * excess_factors);
        const ShapiroTerm shapiro = shapiro_term(state, dot(state.from_sun, direction), sums[2]);
        receptions[i] = {dot(state.motion.position, direction) + state.einstein_delay + shapiro_seconds * shapiro.delay,
                         dot(state.motion.velocity, direction) + state.einstein_rate + shapiro_seconds * shapiro.rate,
                         sums[0] + state.polar_response * polarisations.polar_plus, sums[1]};
    }
    if (orbit.asini != 0) add_orbit(states, orbit, receptions);
}

}  // namespace cwsearch
