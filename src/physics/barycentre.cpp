#include "physics/barycentre.hpp"

#include "physics/state_table.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

Vector3 direction_of(SkyPosition sky) {
    const double radius = portable::cos(sky.delta);
    return {radius * portable::cos(sky.alpha), radius * portable::sin(sky.alpha), portable::sin(sky.delta)};
}

CwDetectorState kernel_state(const DetectorState& state, GpsTime origin) {
    constexpr float shapiro_seconds = 9.852e-6F;
    const auto& [position, velocity] = state.motion;
    const auto& rate = state.from_sun_rate;
    const auto& response = state.response;
    return {state.time - origin + state.einstein_delay,
            state.einstein_rate,
            {position[0], position[1], position[2]},
            {velocity[0], velocity[1], velocity[2]},
            {static_cast<float>(state.from_sun[0]), static_cast<float>(state.from_sun[1]),
             static_cast<float>(state.from_sun[2]), static_cast<float>(state.sun_distance)},
            {rate[0], rate[1], rate[2], rate[3]},
            {response[0], response[1], response[2], response[3], state.polar_response},
            state.from_sun[0] == 0 && state.from_sun[1] == 0 ? 0 : shapiro_seconds};
}

CwSky kernel_sky(SkyPosition sky) {
    const Vector3 direction = direction_of(sky);
    const double sin_alpha = portable::sin(sky.alpha), cos_alpha = portable::cos(sky.alpha);
    const Vector3 east{-sin_alpha, cos_alpha, 0};
    const Vector3 south{direction[2] * cos_alpha, direction[2] * sin_alpha, -portable::cos(sky.delta)};
    CwSky record{};
    for (int axis = 0; axis < 3; ++axis)
        record.narrow_direction[axis] = static_cast<float>(record.direction[axis] = direction[axis]);
    const auto fill = [](float* factors, const auto& tensor) {
        for (const double factor : {tensor(0, 0) - tensor(1, 1), 2 * tensor(0, 1), 2 * tensor(0, 2), 2 * tensor(1, 2)})
            *factors++ = static_cast<float>(factor);
    };
    fill(record.plus, [&](int i, int j) { return east[i] * east[j] - south[i] * south[j]; });
    fill(record.cross, [&](int i, int j) { return east[i] * south[j] + south[i] * east[j]; });
    record.plus[4] = static_cast<float>(-1.5 * south[2] * south[2]);
    return record;
}

void receive(std::span<const DetectorState> states, SkyPosition sky, const Orbit& orbit,
             std::span<Reception> receptions) {
    const CwSky source = kernel_sky(sky);
    for (std::size_t index = 0; index < states.size(); ++index) {
        // From each state's own time, so that the delay keeps its digits.
        const CwReception reception = cw_receive(kernel_state(states[index], states[index].time), source);
        receptions[index] = {reception.time, reception.rate, reception.a, reception.b};
    }
    if (orbit.asini == 0) return;
    const CwOrbit path = kernel_orbit(orbit, orbit.periapsis_time);
    Receptions run;
    std::array<double, Receptions::step> delays{};
    for (std::size_t first = 0; first < states.size(); first += delays.size()) {
        for (std::size_t lane = 0; lane < delays.size(); ++lane) {
            const std::size_t index = std::min(first + lane, states.size() - 1);
            delays[lane] = receptions[index].delay;
            run.time[lane] = states[index].time - orbit.periapsis_time + delays[lane];
            run.rate[lane] = receptions[index].rate;
        }
        cross_orbit(path, Receptions::step, run, delays.data());
        for (std::size_t lane = 0; lane < std::min(delays.size(), states.size() - first); ++lane) {
            receptions[first + lane].delay = delays[lane];
            receptions[first + lane].rate = run.rate[lane];
        }
    }
}

}  // namespace cwsearch
