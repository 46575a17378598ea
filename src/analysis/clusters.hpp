// Groups the candidates that one signal or disturbance would cause. docs/user/report.md gives the rule.
#pragma once

#include "analysis/candidate_table.hpp"
#include "analysis/tracks.hpp"

namespace cwsearch {

struct Cluster {
    std::size_t row;  ///< Of its loudest member
    std::size_t members;
    FrequencyRange frequencies;  ///< Of its members, at the reference time
};

/// How far apart two tracks can lie and still share a signal's power [Hz].
double natural_cluster_width(const RunFacts& facts);

/// Loudest first. Each row is in one cluster. A row with 2F above `threshold` never hides in a cluster led by one
/// below it, as it could where rows rank by another statistic.
std::vector<Cluster> find_clusters(const CandidateTable& table, const RunFacts& facts, const Ephemeris& ephemeris,
                                   double width, std::optional<double> threshold);

}  // namespace cwsearch
