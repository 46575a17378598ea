#include "plan/motion.hpp"

#include "plan/transforms.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {

void MotionLimits::include(const Orbit& orbit, const Observation& observation) {
    const double asini = orbit.asini, period = orbit.period, eccentricity = orbit.eccentricity;
    if (asini == 0) return;
    const double rate = 2 * std::numbers::pi / period;
    const double speed = asini * rate * std::sqrt((1 + eccentricity) / (1 - eccentricity));
    if (!(speed < 0.1))
        fail(ExitCode::usage,
             "an orbit reaches {:.2g} of the speed of light. Give `grid.orbit.of[0]` in light seconds and "
             "`grid.orbit.of[1]` in seconds.",
             speed);
    orbit_delay = std::max(orbit_delay, asini * (1 + eccentricity));
    orbit_speed = std::max(orbit_speed, speed / (1 - speed));
    // The loss goes with the mean square of the acceleration, which grows as 1 / distance^2.
    const double squared = eccentricity * eccentricity;
    const double orbits = observation.span.seconds() / period;
    const double mean_square = (1 + squared / 2) / portable::pow(1 - squared, 2.5) * std::ceil(orbits) / orbits;
    const double factor = std::min(std::sqrt(mean_square), 1 / ((1 - eccentricity) * (1 - eccentricity)));
    acceleration = std::max(acceleration, asini * rate * rate * factor);
    delay = earth_orbit + orbit_delay;
}

MotionLimits motion_limits(const Grid& grid, const Observation& observation) {
    using Box = OrbitBox<Axis>;
    MotionLimits limits;
    limits.include({.asini = grid.orbit.of[Box::asini].last(),
                    .period = grid.orbit.of[Box::period].first,
                    .eccentricity = grid.orbit.of[Box::eccentricity].last()},
                   observation);
    return limits;
}

/// Taking time as linear within an SFT of length T loses (pi f acceleration T^2)^2 / 180 of 2F at the most
/// (Leaci and Prix, PRD 91, 102003, appendix C).
void require_short_sfts(double sft_seconds, double frequency, double orbit_acceleration, double mismatch) {
    const double loss = linear_time_loss(sft_seconds, frequency, orbit_acceleration);
    const double longest = sft_seconds * portable::pow(mismatch / loss, 0.25);
    if (sft_seconds > longest)
        fail(ExitCode::input,
             "SFTs of {:g} s are too long for {:.6g} Hz{}: the signal would wander out of its bin. Use SFTs of {:.0f} "
             "s or less.",
             sft_seconds, frequency, loss > linear_time_loss(sft_seconds, frequency, 0) ? " and this orbit" : "",
             std::floor(longest));
}

double steepest_spin_down(const SpinBox& spins, const Observation& observation, GpsTime time,
                          const MotionLimits& limits) {
    double steepest = 0;
    for (const double seconds : {observation.span.start - time - limits.delay, observation.span.middle() - time,
                                 observation.span.end - time + limits.delay}) {
        const SpinBox now = spins.extrapolated(seconds);
        steepest = std::max({steepest, -now.least[1], now.most[1]});
    }
    return steepest;
}

std::shared_ptr<const DopplerRange> doppler_range(const Observation& observation, std::span<const Template> locations,
                                                  const MotionLimits& limits) {
    const auto range = std::make_shared<DopplerRange>();
    DopplerRange& rates = *range;
    if (locations.empty() || locations.size() > most_exact_locations) {
        for (const DetectorState& state : observation.states) {
            const double speed = std::sqrt(dot(state.motion.velocity, state.motion.velocity)) + 1e-8;
            const double most = speed + limits.orbit_speed * (1 + speed);
            rates.emplace_back(-most, most);
        }
        return range;
    }
    rates.assign(observation.states.size(), {1, -1});
    std::vector<Reception> receptions(rates.size());
    for (const Template& location : locations) {
        receive(observation.states, location.sky, location.orbit, receptions);
        for (std::size_t sft = 0; sft < rates.size(); ++sft)
            rates[sft] = {std::min(rates[sft].first, receptions[sft].rate),
                          std::max(rates[sft].second, receptions[sft].rate)};
    }
    return range;
}

}  // namespace cwsearch
