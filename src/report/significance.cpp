#include "report/significance.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

/// ln Q(a, x) for whole a, where  Q = exp(-x) sum_{k < a} x^k / k!.  Summed outwards from the greatest term.
double log_gamma_tail(double a, double x) {
    if (x <= 0) return 0;
    const auto peak = static_cast<std::int64_t>(std::min(a - 1, x));
    constexpr double negligible = 1e-18;
    double sum = 1, term = 1;
    for (std::int64_t k = peak; k > 0 && term > negligible; --k) sum += term *= double(k) / x;
    term = 1;
    for (std::int64_t k = peak + 1; double(k) < a && term > negligible; ++k) sum += term *= x / double(k);
    return std::min(0.0, -x + double(peak) * std::log(x) - std::lgamma(double(peak) + 1) + std::log(sum));
}

}  // namespace

double log10_false_alarm(double mean_two_f, std::int64_t segments, double templates) {
    const double log_single = log_gamma_tail(2 * double(segments), mean_two_f * double(segments) / 2);
    // 1 - (1 - p)^M is M p to double precision once M p is below exp(-40).
    const double log_expected = log_single + std::log(templates);
    if (log_expected < -40) return log_expected / std::numbers::ln10;
    return std::log10(-std::expm1(templates * std::log1p(-std::exp(log_single))));
}

double two_f_at_false_alarm(double probability, std::int64_t segments, double templates) {
    double low = 0, high = 4096;
    for (int halving = 0; halving < 50; ++halving) {
        const double middle = (low + high) / 2;
        (log10_false_alarm(middle, segments, templates) > std::log10(probability) ? low : high) = middle;
    }
    return high;
}

}  // namespace cwsearch
