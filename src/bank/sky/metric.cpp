#include "bank/sky/metric.hpp"

#include "physics/phase_metric.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {
namespace {

/// A template may make up for a sky offset by moving through this share of a spin-down range.
constexpr double usable_share_of_band = 0.1;

GpsTime middle_of(const SkyMetricInput& input) {
    GpsTime first = input.segments.front().front().time, last = first;
    for (const auto& segment : input.segments) {
        for (const DetectorState& state : segment) {
            first = std::min(first, state.time);
            last = std::max(last, state.time);
        }
    }
    return first + (last - first) / 2;
}

}  // namespace

SkyMetric sky_metric(const SkyMetricInput& input, double mismatch) {
    if (input.segments.empty() || std::ranges::any_of(input.segments, &std::vector<DetectorState>::empty)) {
        fail(ExitCode::internal, "the sky metric needs SFTs in every segment");
    }
    const std::vector<std::span<const DetectorState>> segments(input.segments.begin(), input.segments.end());
    const PhaseSamples samples(segments, input.sft_seconds, middle_of(input), 0);
    // An offset in a spin-down is charged as if it cost `mismatch` at the usable share of its range.
    PhaseMetric::Stiffness stiffness{};
    for (std::size_t order = 1; order < stiffness.size(); ++order) {
        const double usable = usable_share_of_band * input.spin_down_bands[order - 1];
        stiffness[order] = usable > 0 ? std::sqrt(mismatch) / usable : PhaseMetric::fixed;
    }
    const PrincipalAxes principal(PhaseMetric(samples, 0, samples.segments(), 0, stiffness).residual);
    SkyMetric metric{principal.axes, {}};
    for (std::size_t axis = 0; axis < 3; ++axis)
        metric.scales[axis] = portable::hypot(input.highest_frequency * principal.scales[axis], 1.0);
    return metric;
}

}  // namespace cwsearch
