// At the eccentric anomaly E, the source lies R = asini [sin w (cos E - e) + cos w sqrt(1 - e^2) sin E] beyond the
// binary's centre of mass. A wave that reaches the barycentre at t left when n (t - tp) = E - e sin E + n R.
// Collecting the sines and cosines of E turns that into Kepler's equation M = u - k sin u, for u = E + shift.
#include "physics/orbit.hpp"

#include "support/fail.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

struct SineCosine {
    double sine, cosine;
};

/// For an angle in [0, pi]: Taylor series about pi/2, good to rounding and several times cheaper than the library's.
inline SineCosine sine_cosine(double angle) {
    static constexpr auto series = [] {
        std::array<double, 22> terms{1};
        for (std::size_t k = 1; k < terms.size(); ++k)
            terms[k] = terms[k - 1] / static_cast<double>(k) * (k % 2 ? 1 : -1);
        return terms;
    }();
    const double x = std::numbers::pi / 2 - angle, square = x * x;
    double even = 0, odd = 0;
#pragma GCC unroll 11
    for (int k = 20; k >= 0; k -= 2) {
        even = even * square + series[k];
        odd = odd * square + series[k + 1];
    }
    return {even, odd * x};
}

/// Times are solved side by side, because each is one long chain of dependent operations.
constexpr std::size_t lanes = 16;
using Lanes = std::array<double, lanes>;

struct Anomalies {
    Lanes sine, cosine;
};

/// Solves M = u - k sin u for M in [0, pi] and k in [0, 1). The equation is convex there, so Newton's method falls
/// steadily to the root from any upper bound. A lane rests once it is done, so it does not depend on the others.
Anomalies solve_kepler(const Lanes& mean_anomaly, double k) {
    Lanes u, step, excess_error;
    for (std::size_t i = 0; i < lanes; ++i) {
        u[i] = std::min({mean_anomaly[i] + k, mean_anomaly[i] / (1 - k), std::numbers::pi});
        if (k > 0.99) u[i] = std::min(u[i], std::cbrt(12 * mean_anomaly[i]));
    }
    Anomalies solved;
    // Within 1e-10 of k = 1, rounding can keep the error above the tolerance.
    for (int iteration = 0; iteration < 30; ++iteration) {
        for (std::size_t i = 0; i < lanes; ++i) {
            const auto [sine, cosine] = sine_cosine(u[i]);
            const double slope = 1 - k * cosine;
            step[i] = (u[i] - k * sine - mean_anomaly[i]) / slope;
            const double square = step[i] * step[i];
            solved.sine[i] = sine * (1 - square / 2) - cosine * step[i];
            solved.cosine[i] = cosine * (1 - square / 2) + sine * step[i];
            excess_error[i] = square * (std::abs(step[i]) * slope + k) - 1e-11 * slope;
        }
        if (std::ranges::all_of(excess_error, [](double excess) { return excess < 0; })) break;
        for (std::size_t i = 0; i < lanes; ++i) u[i] -= excess_error[i] < 0 ? 0 : step[i];
    }
    return solved;
}

/// The orbit in terms of u: R = offset + along_sine sin u + along_cosine cos u.
struct ReducedOrbit {
    explicit ReducedOrbit(const Orbit& orbit) : mean_motion(2 * std::numbers::pi / orbit.period) {
        const double e = orbit.eccentricity;
        const double along_cos_e = orbit.asini * std::sin(orbit.periapsis_argument);
        const double along_sin_e = orbit.asini * std::cos(orbit.periapsis_argument) * std::sqrt(1 - e * e);
        const double x = e - mean_motion * along_sin_e, y = -mean_motion * along_cos_e, shift = std::atan2(y, x);
        k = std::hypot(x, y);
        offset = -e * along_cos_e;
        along_sine = along_sin_e * std::cos(shift) + along_cos_e * std::sin(shift);
        along_cosine = along_cos_e * std::cos(shift) - along_sin_e * std::sin(shift);
        turns_at_periapsis_time = (shift - mean_motion * offset) / (2 * std::numbers::pi);
    }

    double mean_motion;  ///< n [rad/s]
    double k;            ///< Below 1 if the source approaches slower than light
    double offset, along_sine, along_cosine;
    double turns_at_periapsis_time;  ///< M / 2 pi at t = tp
};

}  // namespace

void require_possible(const Orbit& orbit) {
    if (orbit.asini == 0) return;
    if (!(orbit.asini > 0 && orbit.period > 0 && orbit.eccentricity >= 0 && orbit.eccentricity < 1)) {
        fail(ExitCode::usage,
             "an orbit has asini {:g} s, period {:g} s and eccentricity {:g}; give a positive asini and period, and "
             "an eccentricity from 0 to below 1",
             orbit.asini, orbit.period, orbit.eccentricity);
    }
    if (!(ReducedOrbit(orbit).k < 1)) {
        fail(ExitCode::usage,
             "the orbit with asini {:g} s, period {:g} s and eccentricity {:g} is faster than light; give asini in "
             "light seconds and the period in seconds",
             orbit.asini, orbit.period, orbit.eccentricity);
    }
}

void add_orbit(std::span<const DetectorState> states, const Orbit& orbit, std::span<Reception> receptions) {
    require_possible(orbit);
    const ReducedOrbit reduced(orbit);
    const double frequency = 1 / orbit.period;
    for (std::size_t first = 0; first < states.size(); first += lanes) {
        const std::size_t count = std::min(lanes, states.size() - first);
        Lanes mean_anomaly{}, side{};
        for (std::size_t i = 0; i < count; ++i) {
            const double elapsed = (states[first + i].time - orbit.periapsis_time) + receptions[first + i].delay;
            const double turns = elapsed * frequency + reduced.turns_at_periapsis_time, part = turns - std::rint(turns);
            mean_anomaly[i] = 2 * std::numbers::pi * std::abs(part);
            side[i] = std::copysign(1.0, part);
        }
        const Anomalies solved = solve_kepler(mean_anomaly, reduced.k);
        for (std::size_t i = 0; i < count; ++i) {
            const double sine = side[i] * solved.sine[i], cosine = solved.cosine[i];
            const double recession = reduced.mean_motion * (reduced.along_sine * cosine - reduced.along_cosine * sine) /
                                     (1 - reduced.k * cosine);
            Reception& reception = receptions[first + i];
            reception.delay -= reduced.offset + reduced.along_sine * sine + reduced.along_cosine * cosine;
            reception.rate -= recession * (1 + reception.rate);
        }
    }
}

}  // namespace cwsearch
