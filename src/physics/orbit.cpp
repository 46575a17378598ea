// At the eccentric anomaly E, the source lies R = asini [sin w (cos E - e) + cos w sqrt(1 - e^2) sin E] beyond the
// binary's centre of mass. A wave that reaches the barycentre at t left when n (t - tp) = E - e sin E + n R.
// Collecting the sines and cosines of E turns that into Kepler's equation M = u - k sin u, for u = E + lead.
#include "physics/orbit.hpp"

#include "physics/state_table.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

/// Its times count from the time of periapsis.
CwOrbit reduced_orbit(const Orbit& orbit) {
    const double mean_motion = 2 * std::numbers::pi / orbit.period;
    const double e = orbit.eccentricity;
    const double along_cos_e = orbit.asini * portable::sin(orbit.periapsis_argument);
    const double along_sin_e = orbit.asini * portable::cos(orbit.periapsis_argument) * std::sqrt(1 - e * e);
    const double x = e - mean_motion * along_sin_e, y = -mean_motion * along_cos_e, lead = portable::atan2(y, x);
    const double offset = -e * along_cos_e;
    const double along_sine = along_sin_e * portable::cos(lead) + along_cos_e * portable::sin(lead);
    const double along_cosine = along_cos_e * portable::cos(lead) - along_sin_e * portable::sin(lead);
    return {.offset = offset,
            .along_sine = along_sine,
            .along_cosine = along_cosine,
            .speed_sine = mean_motion * along_sine,
            .speed_cosine = mean_motion * along_cosine,
            .k = portable::hypot(x, y),  // Below 1 if the source approaches slower than light
            .first_turns = (lead - mean_motion * offset) / (2 * std::numbers::pi),
            .turns = 1 / orbit.period,
            .exists = 1};
}

}  // namespace

void require_possible(const Orbit& orbit) {
    if (orbit.asini == 0) return;
    if (!(orbit.asini > 0 && orbit.period > 0 && orbit.eccentricity >= 0 && orbit.eccentricity < 1)) {
        fail(ExitCode::usage,
             "an orbit has asini {:g} s, period {:g} s and eccentricity {:g}; give a positive asini and period, and "
             "an eccentricity from 0 to below 1",
             orbit.asini, orbit.period, orbit.eccentricity);
    }
    if (!(reduced_orbit(orbit).k < 1)) {
        fail(ExitCode::usage,
             "the orbit with asini {:g} s, period {:g} s and eccentricity {:g} is faster than light; give asini in "
             "light seconds and the period in seconds",
             orbit.asini, orbit.period, orbit.eccentricity);
    }
}

CwOrbit kernel_orbit(const Orbit& orbit, GpsTime origin) {
    if (orbit.asini == 0) return {};
    require_possible(orbit);
    CwOrbit reduced = reduced_orbit(orbit);
    reduced.first_turns += std::remainder(origin - orbit.periapsis_time, orbit.period) / orbit.period;
    return reduced;
}

}  // namespace cwsearch
