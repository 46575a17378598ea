// HierarchSearchGCT's columns.
#pragma once

#include "formats/results/result_file.hpp"

namespace cwsearch {

struct SearchColumns {
    bool f3dot = false;
    bool line_robust = false;
    bool loudest = false;  ///< The greatest 2F of any segment
    bool recalculated = false;
    bool loudest_recalculated = false;
};

/// One toplist, of all bands, in order of frequency, alpha, delta and f1dot at the reference time. The table
/// refers to the plan and the snapshot.
ResultTable search_table(const Plan& plan, const Snapshot& snapshot, int list, const SearchColumns& columns,
                         unsigned threads);

/// Of all bands.
std::optional<Candidate> highest_candidate(const Plan& plan, const Snapshot& snapshot, int list);

/// A sentence on the highest candidate of the first toplist.
std::string describe_loudest(const Plan& plan, const Snapshot& snapshot);

}  // namespace cwsearch
