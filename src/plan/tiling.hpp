// How a grid is cut into chunks, and the transforms that compute them. It follows from the grid and the SFTs' times
// alone, never from the device, so that every run of a search does the same arithmetic.
#pragma once

#include "backend/job.hpp"
#include "plan/motion.hpp"

namespace cwsearch {

/// How a search computes 2F.
struct Method {
    /// Each template by the Dirichlet kernel, where a search has too few for an FFT to pay.
    bool direct = false;
    /// SFT bins that are used on each side of a signal.
    int guard = 0;
    double seconds = 0;  ///< A rough estimate of the time on one core
    Shape shape;

    const char* name() const { return direct ? "direct" : "resampling"; }
};

using OrbitCounts = std::array<std::int64_t, OrbitBox<Axis>::parameters>;

struct Tiling : Method {
    /// The most that a chunk holds of frequencies, of each orbital parameter, and of coarse and fine spin-downs.
    std::int64_t bins = 1;
    OrbitCounts orbits{1, 1, 1, 1, 1};
    std::array<std::int64_t, 3> cells{1, 1, 1};
    std::array<std::int64_t, 2> fine{1, 1};

    double step = 0;                 ///< Between the frequencies of a row [Hz]
    double bin_width = 0;            ///< Of the reference spectrum [Hz]
    std::vector<float> flat, taper;  ///< Of each segment's window, as in CwSegment
};

/// The direct method for so many templates. Its shape has all that the observation decides.
Method direct_method(const Observation& observation, bool per_detector, int least_guard, double templates);

/// The guard is at least `least_guard`.
Tiling choose_tiling(const Grid& grid, const Observation& observation, bool per_detector, int least_guard);

/// The half-width of the direct method that uses at least `terms` bins on each side.
constexpr int direct_half_width(int terms) { return (terms + 8) / 8 * 8; }

/// A rough estimate of the direct method's time on one core.
double direct_seconds(double templates, int sfts, int half_width);

constexpr std::int64_t parts_of(std::int64_t count, std::int64_t most) { return (count + most - 1) / most; }

}  // namespace cwsearch
