#pragma once

#include "toplist/ranking.hpp"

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
    /// Whether some list still takes any candidate.
    bool has_open_list() const;
    /// Tells the lists that enough candidates elsewhere reach these thresholds.
    void raise(const Thresholds& thresholds);

    void offer(int list, const Candidate& candidate);
    void offer(const CandidateLists& lists);
    /// Brings the thresholds up to date. Between calls they lag a little, which keeps an offer's cost constant.
    void settle();

    /// In no order.
    CandidateLists members();
    /// Highest first.
    std::vector<Candidate> highest(int list, std::size_t count);

private:
    struct Entry {
        Candidate candidate;
        float statistic;

        CwRank rank(int kind = 0) const {
            return {candidate.index, statistic, candidate.sum[0], candidate.count, kind};
        }
        bool operator<(const Entry& other) const { return !cw_reaches(other.rank(), rank()); }
    };

    void settle(int list);

    Ranking ranking_;
    Thresholds thresholds_;
    std::array<std::vector<Entry>, CW_MAX_LISTS> entries_;
};

}  // namespace cwsearch
