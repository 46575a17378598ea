// Limits on how the sources of a bank move relative to a detector.
#pragma once

#include "bank/grid.hpp"

#include <memory>
#include <span>

namespace cwsearch {

/// With no orbit, by default.
struct MotionLimits {
    static constexpr double earth_orbit = 515;  ///< The most light seconds from the barycentre

    double delay = earth_orbit;  ///< |tau - t| [s]
    double orbit_delay = 0;      ///< The part of it from the source's orbit [s]
    double orbit_speed = 0;      ///< The part of |d tau / dt - 1| from the source's orbit
    double acceleration = 0;     ///< That of a circular orbit which loses as much within an SFT [1/s]

    double speed() const { return 1.1e-4 + 1.001 * orbit_speed; }
    /// Widens the limits to hold an orbit. Fails if it is too fast.
    void include(const Orbit& orbit, const Observation& observation);
};

MotionLimits motion_limits(const Grid& grid, const Observation& observation);

/// Fails if taking time as linear within an SFT may lose more than `mismatch` of 2F.
void require_short_sfts(double sft_seconds, double frequency, double orbit_acceleration, double mismatch);

/// The greatest |f1dot| over the observation, of spins that hold at `time`.
double steepest_spin_down(const SpinBox& spins, const Observation& observation, GpsTime time,
                          const MotionLimits& limits);

/// The least and greatest d tau / dt - 1 of each SFT.
using DopplerRange = std::vector<std::pair<double, double>>;

/// With more locations than this, nearly any direction occurs.
inline constexpr std::size_t most_exact_locations = 128;

/// Of these sky positions and orbits. For none, or over `most_exact_locations`, of any within the limits.
std::shared_ptr<const DopplerRange> doppler_range(const Observation& observation, std::span<const Template> locations,
                                                  const MotionLimits& limits);

}  // namespace cwsearch
