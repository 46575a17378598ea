#pragma once

#include "analysis/transients/grid.hpp"
#include "backend/direct_job.hpp"

#include <functional>

namespace cwsearch {

/// One template's statistics over a grid of windows (Prix, Giampanis and Messenger, PRD 84, 023007), from its atom of
/// each SFT. Unless `map` is empty, it gets 2F by start and tau. With `regularised`, the map, the Bayes factor and the
/// posteriors take F - ln D in place of F, for the antenna matrix's determinant D.
TransientSummary transient_summary(const TransientGrid& grid, std::span<const Atom> atoms, bool regularised,
                                   std::span<float> map, const std::function<void()>& check_cancel);

}  // namespace cwsearch
