#include "backend/toplist/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace cwsearch {

CwRank Ranking::rank(int kind, const Candidate& candidate) const {
    CwRank rank = cw_rank(kind, &statistics, channels, &candidate);
    if (kind == CW_BY_BSGL && log_correction) {
        std::array<double, CW_MAX_CHANNELS> rivals{statistics.noise_odds};
        for (int channel = 1; channel < channels; ++channel)
            rivals[channel] = cw_line_odds(statistics.line_prior[channel - 1], candidate.sum[channel]);
        const double greatest = *std::max_element(rivals.begin(), rivals.begin() + channels);
        double sum = 0;
        for (int channel = 0; channel < channels; ++channel) sum += std::exp((rivals[channel] - greatest) / 2);
        rank.statistic -= static_cast<float>(2 * std::log(sum));
    }
    return rank;
}

Thresholds Ranking::open_thresholds() const {
    Thresholds thresholds{};
    for (int list = 0; list < lists; ++list) {
        const int kind = kinds[list];
        const float for_all = kind == CW_BY_TWO_F ? least_sum : kind == CW_BY_BSGL ? least_bsgl : -infinity;
        const float least = std::max(for_all, least_statistics[list]);
        thresholds[list] = {std::numeric_limits<std::uint64_t>::max(), list == loudest_list ? -infinity : least,
                            -infinity, 0, kind};
    }
    return thresholds;
}

bool Ranking::has_open_list(const Thresholds& thresholds) const {
    return std::ranges::any_of(std::span(thresholds).first(lists),
                               [](const CwRank& threshold) { return threshold.statistic == -infinity; });
}

void set_line_priors(CwStatistics& statistics, double transition_scale, std::span<const double> line_odds,
                     std::size_t segments) {
    const double total = 1 + std::accumulate(line_odds.begin(), line_odds.end(), 0.0);
    const auto count = static_cast<double>(segments);
    statistics.noise_odds = static_cast<float>(2 * (transition_scale - std::log(total)));
    statistics.transient_odds = static_cast<float>(2 * (transition_scale * (count - 1) / count - std::log(count)));
    for (std::size_t detector = 0; detector < line_odds.size(); ++detector) {
        const double prior = std::log(line_odds[detector] / total);
        statistics.line_prior[detector] = static_cast<float>(2 * prior);
        statistics.transient_line_prior[detector] = static_cast<float>(2 * (prior - std::numbers::ln2));
    }
}

}  // namespace cwsearch
