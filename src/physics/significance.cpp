#include "physics/significance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace cwsearch {

namespace {

constexpr double log_of_zero = -std::numeric_limits<double>::infinity();

double log_of_sum(double a, double b) {
    return std::min(a, b) == log_of_zero ? std::max(a, b) : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// ln P(G V > x), where G is gamma of whole shape a, and V is inverse gamma of mean 1 and shape `index`, or is 1 if
/// that is 0. It is the sum over k < a of negative binomial or Poisson terms, taken outwards from the greatest.
double log_whole_gamma_tail(double a, double index, double x) {
    if (x <= 0) return 0;
    const auto next_ratio = [&](std::int64_t k) {
        return x / double(k + 1) * (index > 0 ? (index + double(k)) / (index - 1 + x) : 1);
    };
    const auto peak = static_cast<std::int64_t>(std::min(a - 1, x));
    constexpr double negligible = 1e-18;
    double sum = 1, term = 1;
    for (std::int64_t k = peak; k > 0 && term > negligible; --k) sum += term /= next_ratio(k - 1);
    term = 1;
    for (std::int64_t k = peak + 1; double(k) < a && term > negligible; ++k) sum += term *= next_ratio(k - 1);
    const auto k = double(peak);
    const double damping = index > 0 ? std::lgamma(index + k) - std::lgamma(index) - k * std::log(index - 1 + x) -
                                           index * std::log1p(x / (index - 1))
                                     : -x;
    return std::min(0.0, damping + k * std::log(x) - std::lgamma(k + 1) + std::log(sum));
}

}  // namespace

double mean_whitened_power(int median_bins) {
    if (median_bins <= 1) return 1;
    // With independent exponential E_k, the median is sum c_k E_k, and the bins' mean is the mean of E_k (Renyi).
    std::vector<double> weights;
    for (int count = median_bins; count > median_bins / 2; --count) weights.push_back(1.0 / count);
    if (median_bins % 2 == 0) weights.push_back(1.0 / median_bins);
    double bias = 0;
    for (const double weight : weights) bias += weight;
    // E[mean / median] is the integral of E[mean exp(-s median)] over s, taken here in ln s.
    constexpr double step = 0.25;
    double ratio = 0;
    for (int point = -100; point <= 100; ++point) {
        const double s = std::exp(step * point);
        double product = 1, sum = median_bins - double(weights.size());
        for (const double weight : weights) {
            product /= 1 + s * weight;
            sum += 1 / (1 + s * weight);
        }
        ratio += step * s * product * sum / median_bins;
    }
    return bias * ratio;
}

NoiseDistribution::NoiseDistribution(const NoiseModel& model)
    : model_(model), sum_per_two_f_(double(model.segments) / 2 / mean_whitened_power(model.median_bins)) {
    // least + weight Gamma(shape) has the sum's mean and variance, and no smaller higher cumulants.
    const SegmentSharing& sharing = model.sharing;
    const double mean = 2 * double(model.segments), weight = sharing.greatest_mode_weight;
    shape_ = std::max(1.0, mean * sharing.mean_mode_weight / (weight * weight));
    least_ = std::max(0.0, mean - weight * shape_);
    // A median of one or two bins bounds the whitened power, so the exponential tail is safe.
    if (model.median_bins < 3) return;
    const int bins_up_to_median = model.median_bins / 2 + 1;
    sft_index_ = bins_up_to_median;
    // The estimate adds 2 / (index - 2) to the variance of each SFT's power. For three bins outliers hold most of it.
    const double added_variance = mean * sharing.mean_sft_weight * 2 / std::max(sft_index_ - 2, 0.5);
    bulk_index_ = std::min(1e10, 2 + weight * weight * shape_ * (shape_ + 1) / added_variance);
}

double NoiseDistribution::log_bulk_tail(double sum) const {
    const double x = (sum - least_) / model_.sharing.greatest_mode_weight, whole = std::floor(shape_);
    const double below = log_whole_gamma_tail(whole, bulk_index_, x);
    return whole == shape_ ? below : std::lerp(below, log_whole_gamma_tail(whole + 1, bulk_index_, x), shape_ - whole);
}

/// The rate at which the logarithm of the tail falls.
double NoiseDistribution::hazard(double sum) const {
    const double step = 0.01 * std::sqrt(1 + std::abs(sum)) + 1e-6 * std::abs(sum);
    return std::max(0.0, log_bulk_tail(sum) - log_bulk_tail(sum + step)) / step;
}

/// The chance that one SFT, whose median came out very low, carries the sum.
double NoiseDistribution::log_outlier_tail(double sum, double log_bulk) const {
    const SegmentSharing& sharing = model_.sharing;
    const double mean = 2 * double(model_.segments), scale = sharing.greatest_sft_weight * (sft_index_ - 1);
    const double log_sfts = std::log(mean * sharing.mean_sft_weight) - 2 * std::log(sharing.greatest_sft_weight);
    const auto log_one_above = [&](double part) { return log_sfts - sft_index_ * std::log1p(part / scale); };
    // An outlier starts where one SFT's tail falls more slowly than the bulk's, and no lower than is usual for one.
    const double usual = scale * std::expm1(std::max(log_sfts, 0.0) / sft_index_);
    const double least =
        std::max(usual, std::min(sft_index_ / std::max(hazard(sum), 1e-300) - scale, std::max(sum - mean, 0.0)));
    if (least >= sum || log_one_above(least) < log_bulk - 20) return log_of_zero;
    // The rest of the sum matters only within a few of its standard deviations, so the steps shrink towards there.
    constexpr int steps = 24;
    const double knee = std::max(least, sum - mean);
    double total = log_one_above(sum);
    for (const double far : {least, sum})
        for (int step = 0; step < steps && far != knee; ++step) {
            const auto at = [&](double index) { return knee + (far - knee) * std::pow(index / steps, 2); };
            const double low = std::min(at(step), at(step + 1)), high = std::max(at(step), at(step + 1));
            const double within = log_one_above(low) + std::log(-std::expm1(log_one_above(high) - log_one_above(low)));
            total = log_of_sum(total, within + log_bulk_tail(sum - at(step + 0.5)));
        }
    return total;
}

double NoiseDistribution::log_tail(double mean_two_f) const {
    const double sum = mean_two_f * sum_per_two_f_, bulk = log_bulk_tail(sum);
    if (sft_index_ == 0 || bulk == 0) return bulk;
    return std::min(0.0, log_of_sum(bulk, log_outlier_tail(sum, bulk)));
}

double NoiseDistribution::log10_false_alarm(double mean_two_f, const Trials& trials) const {
    double count = trials.templates;
    if (!trials.axes.empty() && mean_two_f > 0) {
        // However fine its step, an axis passes the level only at its start or by crossing it. Rice's formula gives
        // the crossings for each unit of tail probability, here for SFTs that crowd at the ends of each segment.
        const double sum = mean_two_f * sum_per_two_f_;
        const double per_cycle = hazard(sum) * std::sqrt(std::numbers::pi * sum * model_.sharing.greatest_mode_weight);
        for (const SmoothAxis& axis : trials.axes) count *= std::min(1.0, 1 / axis.values + axis.cycles * per_cycle);
    }
    count = std::max(1.0, count);
    // 1 - (1 - p)^M is M p to double precision once M p is below exp(-40).
    const double log_single = log_tail(mean_two_f), log_expected = log_single + std::log(count);
    if (log_expected < -40) return log_expected / std::numbers::ln10;
    return std::log10(-std::expm1(count * std::log1p(-std::exp(log_single))));
}

double NoiseDistribution::two_f_at_false_alarm(double probability, const Trials& trials) const {
    double low = 1e-3, high = 1e30;
    for (int halving = 0; halving < 56; ++halving) {
        const double middle = std::sqrt(low * high);
        (log10_false_alarm(middle, trials) > std::log10(probability) ? low : high) = middle;
    }
    return high;
}

}  // namespace cwsearch
