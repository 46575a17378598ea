#include "analysis/limits/crossing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cwsearch {

Crossing::Crossing(std::size_t signals, const std::function<double(std::size_t, double)>& chance, double unit,
                   double confidence) {
    const auto share_at = [&](double log_h0) {
        const double amplitude = std::exp(log_h0);
        double sum = 0;
        for (std::size_t signal = 0; signal < signals; ++signal) sum += chance(signal, amplitude);
        return sum / static_cast<double>(signals);
    };
    double low = std::log(1e-3 * unit), high = std::log(1e6 * unit);
    if (!std::isfinite(unit) || !(share_at(high) >= confidence)) h0 = NAN;
    if (std::isnan(h0) || share_at(low) >= confidence) return;
    while (high - low > 1e-4) (share_at((low + high) / 2) >= confidence ? high : low) = (low + high) / 2;
    h0 = std::exp(high);

    constexpr double step = 0.05;
    const double slope = (share_at(high + step) - share_at(high - step)) / (2 * step);
    for (std::size_t signal = 0; signal < signals; ++signal)
        errors.push_back((confidence - chance(signal, h0)) / slope);
}

std::size_t signals_needed(std::span<const double> errors, std::size_t most) {
    constexpr double precision = 0.008;
    if (errors.empty()) return 0;
    const auto count = static_cast<double>(errors.size());
    const double variance = std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) / count;
    return static_cast<std::size_t>(std::clamp(variance / (precision * precision), count, static_cast<double>(most)));
}

}  // namespace cwsearch
