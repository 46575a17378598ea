#pragma once

#include "bank/listed_bank.hpp"
#include "plan/chunking.hpp"

namespace cwsearch {

/// A list is searched by the direct method.
std::unique_ptr<Chunking> chunking_of(ListedBank bank, const Observation& observation, const PlanSettings& settings);

}  // namespace cwsearch
