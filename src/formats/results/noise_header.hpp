#pragma once

#include "plan/plan.hpp"

#include <string>

namespace cwsearch {

/// The lines of a result's header that false-alarm probabilities need. docs/user/results.md describes them.
std::string noise_header(const Plan& plan);

}  // namespace cwsearch
