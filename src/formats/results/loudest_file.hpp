#pragma once

#include "plan/amplitude.hpp"

namespace cwsearch {

/// What --outputLoudest holds after its header. `data` are those of the candidate's slice.
std::string loudest_text(const Plan& plan, const std::shared_ptr<const SftData>& data, const Candidate& candidate);

}  // namespace cwsearch
