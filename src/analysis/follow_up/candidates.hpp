// The candidates of one or more results, and the groups of them that one pursuit covers.
#pragma once

#include "analysis/follow_up/data_set.hpp"
#include "cwsearch/result.hpp"

namespace cwsearch::following {

/// The rows of all results, in order. `reference_time` is that of the first, and all spins hold at it.
struct Candidates {
    /// `fallback_time` serves the results that state no reference time.
    Candidates(std::span<const Result> results, GpsTime fallback_time);

    GpsTime reference_time;
    std::vector<Template> points;
    std::vector<double> mean_two_f;
};

/// For each candidate, the one that is followed for it: a louder one within a small mismatch, or else itself.
std::vector<std::size_t> cluster_heads(const Candidates& candidates, const DataSet& data);

}  // namespace cwsearch::following
