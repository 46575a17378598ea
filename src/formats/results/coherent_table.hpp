// ComputeFstatistic_v2's tables. They refer to the plan and the snapshot.
#pragma once

#include "formats/results/result_file.hpp"

namespace cwsearch {

struct CoherentRows {
    /// Rows run through the orbits faster than through the frequencies.
    bool orbits_fastest = true;
    /// A toplist, highest first, in place of all templates above the thresholds in the order of the grid.
    bool ranked = false;
    /// Keep only templates that none of this many rows on each side exceeds. It needs a summary of every value.
    std::uint64_t neighbours = 0;
    /// Give the orbit its columns even if all templates share it, for a header that has no options.
    bool shared_orbit_columns = false;
};

/// What --outputFstat holds.
ResultTable coherent_table(const Plan& plan, const Snapshot& snapshot, const CoherentRows& choice, unsigned threads);
/// The same, for one template alone.
ResultTable coherent_row(const Plan& plan, const Candidate& candidate);
/// What --outputGrid holds.
ResultTable grid_table(const Plan& plan, const CoherentRows& choice, unsigned threads);

}  // namespace cwsearch
