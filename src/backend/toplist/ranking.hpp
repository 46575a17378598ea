#pragma once

#include "kernels/statistics.h"

#include <array>
#include <cstdint>
#include <limits>
#include <span>

namespace cwsearch {

using Candidate = CwCandidate;
using Thresholds = std::array<CwRank, CW_MAX_LISTS>;

inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// What the toplists of a search keep.
struct Ranking {
    CwStatistics statistics{infinity};
    int channels = 1;
    int lists = 1;
    std::array<int, CW_MAX_LISTS> kinds{CW_BY_TWO_F};
    std::uint64_t capacity = 1;
    /// Templates below either of these enter no list.
    float least_sum = -infinity;
    float least_bsgl = -infinity;
    /// Whether `statistics` holds the constants of the line-robust statistics.
    bool line_robust = false;
    /// BSGL takes log-sum-exp of the rival odds in place of their maximum.
    bool log_correction = false;
    /// This list, if any, keeps the one highest template, even below those limits.
    int loudest_list = -1;
    /// What each list's own statistic must reach.
    std::array<float, CW_MAX_LISTS> least_statistics{-infinity, -infinity, -infinity};

    std::uint64_t capacity_of(int list) const { return list == loudest_list ? 1 : capacity; }
    /// Whether a candidate reaches `least_sum` and `least_bsgl`.
    bool admits(const Candidate& candidate) const {
        return candidate.sum[0] >= least_sum &&
               (least_bsgl == -infinity || rank(CW_BY_BSGL, candidate).statistic >= least_bsgl);
    }
    /// Never above `cw_rank`, which devices use.
    CwRank rank(int kind, const Candidate& candidate) const;
    /// The thresholds of empty lists.
    Thresholds open_thresholds() const;
    /// Whether some list takes any candidate at these thresholds.
    bool has_open_list(const Thresholds& thresholds) const;
};

/// The constants of the line-robust statistics, from the transition scale F* and each detector's odds of a line.
void set_line_priors(CwStatistics& statistics, double transition_scale, std::span<const double> line_odds,
                     std::size_t segments);

/// Statistics are held as 2 ln(odds), and files hold log10(odds).
inline constexpr double log10_per_statistic = 0.21714724095162591;

/// Turns a list's statistic into what users give and files hold: a mean 2F, a number count or log10(odds).
inline double reported_per_statistic(int kind, std::size_t segments) {
    return kind == CW_BY_TWO_F ? 1 / static_cast<double>(segments) : kind == CW_BY_COUNT ? 1 : log10_per_statistic;
}

}  // namespace cwsearch
