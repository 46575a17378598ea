#pragma once

#include "analysis/transients/grid.hpp"
#include "analysis/transients/loops.hpp"
#include "backend/direct_job.hpp"

#include <functional>

namespace cwsearch {

/// The atoms' sums in each time bin, and one empty bin more.
std::vector<transient::Sums> binned_atoms(const TransientGrid& grid, std::span<const Atom> atoms);

/// All that a summary needs of a map.
struct MapSums {
    float greatest = 0;
    std::size_t loudest = 0;  ///< The first window that has it
    float reference = 0;      ///< The odds are sums of exp((2F - reference) / 2)
    std::vector<float> odds_by_start, odds_by_tau;
};

TransientSummary summary_of(const TransientGrid& grid, const MapSums& sums);

/// One template's statistics over a grid of windows (Prix, Giampanis and Messenger, PRD 84, 023007), from its atom of
/// each SFT. Unless `map` is empty, it gets 2F by start and tau. With `regularised`, the map, the Bayes factor and the
/// posteriors take F - ln D in place of F, for the antenna matrix's determinant D.
TransientSummary transient_summary(const TransientGrid& grid, std::span<const Atom> atoms, bool regularised,
                                   std::span<float> map, const std::function<void()>& check_cancel);

}  // namespace cwsearch
