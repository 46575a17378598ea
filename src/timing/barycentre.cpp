#include "timing/barycentre.hpp"

#include "timing/orbit.hpp"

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

inline double rate_along(const DetectorState& state, const std::array<float, 3>& direction) {
    const auto& rate = state.from_sun_rate;
    return rate[0] * direction[0] + rate[1] * direction[1] + rate[2] * direction[2];
}

/// A wave that passes within the Sun's radius, at the distance b from its centre. The point-mass logarithm diverges
/// there. LALPulsar's model takes the delay at the limb and adds 2 (1 - b / radius).
[[gnu::noinline]] ShapiroTerm through_sun(const DetectorState& state, double along, double along_rate) {
    const double impact = std::sqrt(std::max(state.sun_distance * state.sun_distance - along * along, 1e-14));
    const double impact_rate = (state.sun_distance * state.from_sun_rate[3] - along * along_rate) / impact;
    return {std::log(along + std::hypot(sun_radius, along)) - 2 * (1 - impact / sun_radius),
            2 * impact_rate / sun_radius};
}

inline ShapiroTerm shapiro_term(const DetectorState& state, double along, double along_rate) {
    const double excess = state.sun_distance + along;
    if (excess * (state.sun_distance - along) < sun_radius * sun_radius && along < 0) [[unlikely]] {
        return through_sun(state, along, along_rate);
    }
    const auto narrow = static_cast<float>(excess);
    return {quick_log(narrow), (state.from_sun_rate[3] + static_cast<float>(along_rate)) / narrow};
}

/// The plus and cross tensors at polarisation angle 0, in the order of DetectorState::response.
/// Elements off the diagonal are doubled, so that a plain sum of products contracts them with a response.
struct Polarisations {
    explicit Polarisations(SkyPosition sky) {
        const double sin_alpha = std::sin(sky.alpha), cos_alpha = std::cos(sky.alpha), sin_delta = std::sin(sky.delta);
        const Vector3 east{-sin_alpha, cos_alpha, 0};
        const Vector3 south{sin_delta * cos_alpha, sin_delta * sin_alpha, -std::cos(sky.delta)};
        for (int i = 0, element = 0; i < 3; ++i) {
            for (int j = i; j < 3; ++j, ++element) {
                const double count = i == j ? 1 : 2;
                plus[element] = static_cast<float>(count * (east[i] * east[j] - south[i] * south[j]));
                cross[element] = static_cast<float>(count * (east[i] * south[j] + south[i] * east[j]));
            }
        }
    }

    std::array<float, 6> plus, cross;
};

inline float contract(const std::array<float, 6>& p, const std::array<float, 6>& q) {
    return (p[0] * q[0] + p[1] * q[1] + p[2] * q[2]) + (p[3] * q[3] + p[4] * q[4] + p[5] * q[5]);
}

}  // namespace

Vector3 direction_of(SkyPosition sky) {
    return {std::cos(sky.delta) * std::cos(sky.alpha), std::cos(sky.delta) * std::sin(sky.alpha), std::sin(sky.delta)};
}

void receive(std::span<const DetectorState> states, SkyPosition sky, const Orbit& orbit,
             std::span<Reception> receptions) {
    const Vector3 direction = direction_of(sky);
    const std::array narrow_direction{static_cast<float>(direction[0]), static_cast<float>(direction[1]),
                                      static_cast<float>(direction[2])};
    const Polarisations polarisations(sky);
    for (std::size_t i = 0; i < states.size(); ++i) {
        const DetectorState& state = states[i];
        const ShapiroTerm shapiro =
            shapiro_term(state, dot(state.from_sun, direction), rate_along(state, narrow_direction));
        receptions[i] = {dot(state.motion.position, direction) + state.einstein_delay + shapiro_seconds * shapiro.delay,
                         dot(state.motion.velocity, direction) + state.einstein_rate + shapiro_seconds * shapiro.rate,
                         contract(state.response, polarisations.plus), contract(state.response, polarisations.cross)};
    }
    if (orbit.asini != 0) add_orbit(states, orbit, receptions);
}

}  // namespace cwsearch
