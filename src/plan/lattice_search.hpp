// Finds the free choices that make a metric bank cheapest, by the model of its costs.
#pragma once

#include "plan/lattice_costs.hpp"

#include <random>

namespace cwsearch {

/// For one way of grouping the segments. It is seeded, and takes only clear gains, so every machine finds the same.
class LatticeSearch {
public:
    /// `wanted` is the mean mismatch by the metric.
    LatticeSearch(std::shared_ptr<const LatticeCostModel> model, SegmentGroups groups, double wanted);

    const LatticeChoice& choice() const { return choice_; }
    const LatticeCosts& costs() const { return costs_; }
    double wanted() const { return wanted_; }
    /// Lower is better.
    double score() const { return score_; }

    /// Scales all steps until the bank loses `wanted` by the metric, or a little less.
    void settle(double wanted);
    /// Moves one choice at a time, for as long as that gains.
    void descend();
    /// Makes several moves at once, and takes some that lose a little, fewer and fewer. That gets round the walls that
    /// limits and whole numbers of parts put up.
    void wander(int steps);
    /// Takes the choices of another grouping, if they serve better here.
    void learn_from(const LatticeSearch& other);

private:
    double score_of(const LatticeCosts& costs) const;
    /// Takes a choice if its score is below `tolerated` times the present one.
    bool try_choice(LatticeChoice trial, double tolerated);

    std::shared_ptr<const LatticeCostModel> model_;
    std::minstd_rand random_{1};  // NOLINT(cert-msc51-cpp): the plan must be the same in every run
    double wanted_;
    LatticeChoice choice_;
    LatticeCosts costs_;
    double score_ = 0;
};

/// Improves them, with more care the more the search will cost.
LatticeSearch cheapest_of(std::vector<LatticeSearch>& searches);

}  // namespace cwsearch
