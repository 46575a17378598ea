// How a grid is cut into chunks, and the transforms that compute them. It follows from the grid and the SFTs' times
// alone, never from the device, so that every run of a search does the same arithmetic.
#pragma once

#include "backend/job.hpp"
#include "bank/grid.hpp"

namespace cwsearch {

/// Limits on how the sources of a grid move relative to a detector.
struct MotionLimits {
    double delay = 0;         ///< |tau - t| [s]
    double orbit_delay = 0;   ///< The part of it from the source's orbit [s]
    double orbit_speed = 0;   ///< The part of |d tau / dt - 1| from the source's orbit
    double acceleration = 0;  ///< That of a circular orbit which loses as much within an SFT [1/s]

    double speed() const { return 1.1e-4 + 1.001 * orbit_speed; }
};

MotionLimits motion_limits(const Grid& grid, const Observation& observation);

/// The greatest |f1dot| over the observation, of spins that hold at `time`.
double steepest_spin_down(const SpinBox& spins, const Observation& observation, GpsTime time,
                          const MotionLimits& limits);

struct Tiling {
    /// Each template by the Dirichlet kernel, where a search has too few for an FFT to pay.
    bool direct = false;
    /// SFT bins that are used on each side of a signal.
    int guard = 0;

    /// The most that a chunk holds of frequencies, coarse spin-downs and fine spin-downs.
    std::int64_t bins = 1;
    std::array<std::int64_t, 3> cells{1, 1, 1};
    std::array<std::int64_t, 2> fine{1, 1};

    double seconds = 0;              ///< A rough estimate of the time on one core
    double bin_width = 0;            ///< Of the reference spectrum [Hz]
    std::vector<float> flat, taper;  ///< Of each segment's window, as in CwSegment
    Shape shape;
};

/// `band_bins` is the most frequencies that may share a chunk. The guard is at least `least_guard`.
Tiling choose_tiling(const Grid& grid, const Observation& observation, bool per_detector, std::int64_t band_bins,
                     int least_guard);

/// The half-width of the direct method that uses at least `terms` bins on each side.
constexpr int direct_half_width(int terms) { return (terms + 8) / 8 * 8; }

/// A rough estimate of the direct method's time on one core.
double direct_seconds(double templates, int sfts, int half_width);

constexpr std::int64_t parts_of(std::int64_t count, std::int64_t most) { return (count + most - 1) / most; }

}  // namespace cwsearch
