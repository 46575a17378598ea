#pragma once

#include "physics/segment_sharing.hpp"
#include "plan/plan.hpp"

#include <string>

namespace cwsearch {

/// The worst of a few sky positions from all through the bank.
SegmentSharing sharing_in(const Observation& observation, const TemplateBank& bank);

/// The lines of a result's header that false-alarm probabilities need. docs/user/results.md describes them.
std::string noise_header(const Plan& plan);

/// Of the running median, or 0 if the noise is assumed.
int median_bins_in(const NoiseSettings& noise);

}  // namespace cwsearch
