#include "analysis/tracks.hpp"

#include "physics/spins.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {

TrackSampler::TrackSampler(const RunFacts& facts, const Ephemeris& ephemeris, std::size_t samples)
    : receptions_(samples), frequencies_(samples) {
    if (!facts.has_times()) return;
    span_seconds_ = *facts.end - *facts.start;
    for (std::size_t index = 0; index < samples; ++index) {
        const GpsTime time = *facts.start + span_seconds_ * double(index) / double(samples - 1);
        states_.push_back({time, ephemeris.earth(time)});
        since_reference_.push_back(time - *facts.reference_time);
    }
}

std::span<const double> TrackSampler::sample(const Template& point) {
    if (states_.empty()) {
        std::ranges::fill(frequencies_, point.spins[0]);
        return frequencies_;
    }
    if (const std::pair source(point.sky, point.orbit); received_ != source) {
        receive(states_, point.sky, point.orbit, receptions_);
        received_ = source;
    }
    // f(t) = f_source(tau) dtau/dt
    for (std::size_t index = 0; index < states_.size(); ++index)
        frequencies_[index] = extrapolated(point.spins, since_reference_[index] + receptions_[index].delay)[0] *
                              (1 + receptions_[index].rate);
    return frequencies_;
}

FrequencyRange TrackSampler::range(Template point) {
    // Samples would miss the extremes of a short or eccentric orbit, so take its whole swing in radial velocity:
    // K (e cos(argp) +- 1), with K = 2 pi asini / (P sqrt(1 - e^2)).
    double approach = 0, recession = 0;
    if (const Orbit orbit = point.orbit;
        orbit.asini > 0 && (orbit.period <= span_seconds_ || orbit.eccentricity > 0.5)) {
        const double speed = 2 * std::numbers::pi * orbit.asini /
                             (orbit.period * std::sqrt(1 - orbit.eccentricity * orbit.eccentricity));
        approach = speed * (1 - orbit.eccentricity * std::cos(orbit.periapsis_argument));
        recession = 2 * speed - approach;
        point.orbit = {};
    }
    const std::span<const double> track = sample(point);
    const auto [low, high] = std::ranges::minmax(track);
    // Between samples, a smooth track strays by an eighth of its second difference. Twice that is allowed.
    double bend = 0;
    for (std::size_t index = 2; index < track.size(); ++index)
        bend = std::max(bend, std::abs(track[index] - 2 * track[index - 1] + track[index - 2]));
    constexpr double equator_speed = 1.552e-6;  // [c]
    const double margin = bend / 4 + std::abs(high * equator_speed * std::cos(point.sky.delta));
    return {(low - margin) / (1 + recession), (high + margin) / (1 - approach)};
}

}  // namespace cwsearch
