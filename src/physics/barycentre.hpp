// When a wave left its source, and how strongly a detector responds to it.
#pragma once

#include "cwsearch/timing.hpp"
#include "physics/detector.hpp"
#include "physics/ephemeris.hpp"

#include <span>
#include <vector>

namespace cwsearch {

/// All that timing and response need of one detector at one time, whatever the source.
struct DetectorState {
    GpsTime time;
    Motion motion;              ///< Of the detector. Zero with TimingPrecision::none
    double einstein_delay = 0;  ///< TDB - TT [s]
    double einstein_rate = 0;
    /// The Earth's place relative to the Sun and its distance [AU]. The defaults give no Shapiro delay.
    Vector3 from_sun{};
    double sun_distance = 1;
    std::array<float, 4> from_sun_rate{};  ///< Of those four numbers [AU/s]
    /// The detector's trace-free tensor on equatorial axes: (xx - yy) / 2, xy, xz and yz, and then zz.
    std::array<float, 4> response{};
    float polar_response = 0;
};

/// Each state depends on its own time alone. A call costs about 0.1 ms, so pass many times at once.
std::vector<DetectorState> detector_states(const Ephemeris& ephemeris, Detector detector,
                                           std::span<const GpsTime> times,
                                           TimingPrecision precision = TimingPrecision::relativistic);

/// The unit vector towards a source.
Vector3 direction_of(SkyPosition sky);

/// A source as a detector sees it at its time t.
struct Reception {
    double delay;  ///< tau - t [s], where tau is the emission time on the barycentre's clock, less the distance
    double rate;   ///< d tau / dt - 1
    float a, b;    ///< Antenna patterns (Jaranowski, Krolak and Schutz, PRD 58, 063001)
};

/// Fills `receptions`, which is as long as `states`. Fails on an impossible orbit.
void receive(std::span<const DetectorState> states, SkyPosition sky, const Orbit& orbit,
             std::span<Reception> receptions);

}  // namespace cwsearch
