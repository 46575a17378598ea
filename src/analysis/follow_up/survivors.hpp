// The last part of a follow-up: it tests the candidates that reached one segment, and measures those that pass.
#pragma once

#include "analysis/follow_up/findings.hpp"
#include "analysis/follow_up/scrutiny.hpp"

namespace cwsearch::following {

class Examiner {
public:
    /// `other` has the data for confirmation, or is null.
    Examiner(const Space& space, DataSet& data, DataSet* other, const FollowUpSettings& settings,
             const KnownLines& lines, GpsTime reference_time, Resources& resources, unsigned threads);

    /// Call it for the loudest candidate first. Gives a survivor, whose spins hold at the reference time, or else
    /// changes the outcome's verdict.
    std::optional<Survivor> examine(Outcome& outcome, Pursuit& pursuit);

private:
    std::optional<Objection> confirm(const Neighbourhood& near, const MatchedFilters& filters, Survivor& survivor,
                                     Pursuit& pursuit) const;
    /// Gives the survivor its errors and samples, from the posterior around its own peak and its side peaks.
    void sample(const Neighbourhood& near, Survivor& survivor, Pursuit& pursuit) const;
    void measure(const Neighbourhood& near, const MatchedFilters& filters, Survivor& survivor, Pursuit& pursuit) const;

    const Space& space_;
    DataSet& data_;
    DataSet* other_;
    const FollowUpSettings& settings_;
    GpsTime reference_time_;
    double dismissal_per_test_;
    Ladder ladder_;
    LineTests line_tests_;
    std::vector<FittedSignal> louder_;
    std::size_t impostors_ = 0;
};

}  // namespace cwsearch::following
