#pragma once

#include "backend/toplist/ranking.hpp"

#include <optional>
#include <vector>

namespace cwsearch {

/// The members of each list.
using CandidateLists = std::vector<std::vector<Candidate>>;

/// The highest-ranking candidates by each of a search's statistics. The result does not depend on the order of offers.
/// Each template may be offered to a list once.
class Toplists {
public:
    explicit Toplists(const Ranking& ranking);

    /// A candidate that does not reach a list's threshold cannot enter it.
    const Thresholds& thresholds() const { return thresholds_; }
    /// Tells the lists that enough candidates elsewhere reach these thresholds.
    void raise(const Thresholds& thresholds);

    void offer(int list, const Candidate& candidate);
    void offer(const CandidateLists& lists);
    /// Brings the thresholds up to date. Between calls they lag a little, which keeps an offer's cost constant.
    void settle();

    /// In no order.
    CandidateLists members();
    /// Leaves only the thresholds.
    CandidateLists take_members();
    /// Counted from 1. Nothing if the list is shorter.
    std::optional<Candidate> nth_highest(int list, std::size_t count) const;

private:
    /// The statistics lie apart, so that settling reads little else.
    struct List {
        std::vector<Candidate> candidates;
        std::vector<float> statistics;

        CwRank rank(std::size_t place, int kind) const {
            const Candidate& candidate = candidates[place];
            return {candidate.index, statistics[place], candidate.sum[0], candidate.count, kind};
        }
        /// Of the `count`th highest.
        CwRank nth_rank(std::size_t count, int kind) const;
    };

    void settle(int list);

    Ranking ranking_;
    Thresholds thresholds_;
    std::array<List, CW_MAX_LISTS> lists_;
};

}  // namespace cwsearch
