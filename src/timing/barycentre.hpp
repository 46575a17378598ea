// When a wave left its source, and how strongly a detector responds to it.
#pragma once

#include "timing/detector.hpp"
#include "timing/ephemeris.hpp"

#include <span>
#include <vector>

namespace cwsearch {

enum class TimingPrecision {
    newtonian,     ///< Roemer delay alone
    relativistic,  ///< Roemer, Einstein and Shapiro delays
    none,          ///< No delay: the source is at rest at the detector
};

/// All that timing and response need of one detector at one time, whatever the source.
struct DetectorState {
    GpsTime time;
    Motion motion;
};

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

/// Fills `receptions`, which is as long as `states`.
void receive(std::span<const DetectorState> states, SkyPosition sky, const Orbit& orbit,
             std::span<Reception> receptions);

}  // namespace cwsearch
