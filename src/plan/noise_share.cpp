#include "plan/noise_share.hpp"

#include <gsl/gsl_cdf.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace cwsearch {

namespace {

double share_of_sums_above(double sum, int segments) {
    return sum <= 0 ? 1 : sum > 1e9 ? 0 : gsl_cdf_chisq_Q(sum, 4.0 * segments);
}

/// With D detectors and a joint sum S of 2F, detector X has about  S / D + R / D + 2 g_X sqrt(S / D).  R is chi-squared
/// with 4 (D - 1) degrees of freedom a segment, and g_X are unit normals less their mean. Both are independent of S.
/// So R and g are drawn, and the tail of S is exact.
class LineRobustNoise {
public:
    LineRobustNoise(int detectors, const float* priors) : detectors_(detectors), priors_(priors) {}

    /// The least S that exceeds each detector's odds of a line by `threshold`, in one draw.
    /// `extra()` draws a further term of a detector's odds.
    template <class Extra> double least_sum(double threshold, int segments, const Extra& extra) {
        const double rest = chi_squared(segments * (detectors_ - 1)) / detectors_;
        std::array<double, CW_MAX_DETECTORS> normals{};
        double mean = 0;
        for (int detector = 0; detector < detectors_; ++detector)
            mean += (normals[detector] = normal_(random_)) / detectors_;
        const double share = 1 - 1.0 / detectors_;
        double least = 0;
        for (int detector = 0; detector < detectors_; ++detector) {
            const double slope = (normals[detector] - mean) / std::sqrt(detectors_);
            const double square = slope * slope + share * (threshold + priors_[detector] + rest + extra());
            if (square > 0) least = std::max(least, (slope + std::sqrt(square)) / share);
        }
        return least * least;
    }

    double chi_squared(int segments) {
        return segments == 0 ? 0 : std::chi_squared_distribution(4.0 * segments)(random_);
    }

private:
    int detectors_;
    const float* priors_;
    std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the estimate must repeat
    std::normal_distribution<double> normal_;
};

}  // namespace

double noise_share(const Ranking& ranking, int list, int segments) {
    const int kind = ranking.kinds[list];
    const double threshold = ranking.open_thresholds()[list].statistic;
    if (threshold == -infinity || kind == CW_BY_COUNT) return share_of_sums_above(ranking.least_sum, segments);
    if (kind == CW_BY_TWO_F) return share_of_sums_above(threshold, segments);

    const CwStatistics& odds = ranking.statistics;
    LineRobustNoise noise(ranking.channels - 1, kind == CW_BY_BSGL ? odds.line_prior : odds.transient_line_prior);
    constexpr int draws = 4096;
    double total = 0;
    for (int draw = 0; draw < draws; ++draw) {
        if (kind != CW_BY_BTSGLTL) {
            total += share_of_sums_above(
                std::max(threshold + odds.noise_odds, noise.least_sum(threshold, segments, [] { return 0.0; })),
                segments);
            continue;
        }
        // Any one segment may be the loudest. The others then give the odds of a lasting line.
        const auto lasting = [&] { return std::max(noise.chi_squared(segments - 1) - odds.transient_odds, 0.0); };
        const double least =
            std::max(threshold + odds.noise_odds - odds.transient_odds, noise.least_sum(threshold, 1, lasting));
        total += std::min(segments * share_of_sums_above(least, 1), 1.0);
    }
    return total / draws;
}

}  // namespace cwsearch
