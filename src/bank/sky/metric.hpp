// The sky metric. A wave's phase is linear in the unit vector n towards its source, so the mismatch between two sky
// positions is one constant quadratic form in the difference of their vectors, valid over the whole sky.
#pragma once

#include "physics/barycentre.hpp"

#include <vector>

namespace cwsearch {

struct SkyMetricInput {
    double highest_frequency = 0;  ///< [Hz], at any time of the data
    double sft_seconds = 0;
    /// For each segment, the states at the midpoints of its SFTs, of all detectors in any order.
    std::vector<std::vector<DetectorState>> segments;
    /// The widths of the searched ranges of f1dot, f2dot and f3dot. A wide range makes up for some of a sky offset.
    std::array<double, 3> spin_down_bands{};
};

/// mismatch = sum over i of (scales[i] axes[i].(n1 - n2))^2
struct SkyMetric {
    std::array<Vector3, 3> axes;  ///< Orthonormal
    Vector3 scales;               ///< From the largest to the smallest
};

/// The variance of the phase difference within a segment, averaged over the segments, at the one frequency and set of
/// spin-downs that make that average least. |n1 - n2|^2 is added for the change of the antenna patterns.
/// Within `mismatch`, those spin-downs differ from the source's by less than a tenth of their ranges.
SkyMetric sky_metric(const SkyMetricInput& input, double mismatch);

}  // namespace cwsearch
