#pragma once

#include "backend/job.hpp"

namespace cwsearch {

/// Ever larger bundles for a job, each 1.3 to 2 times the last. Level 0 is single templates.
std::vector<CwLevel> bundle_ladder(const Job& job);
/// Whether another job's ladder is valid for this one.
bool ladder_fits(std::span<const CwLevel> ladder, const Job& job);

}  // namespace cwsearch
