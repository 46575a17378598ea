#include "data/noise/window_effects.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

/// Of the midpoint rule.
constexpr int integration_steps = 512;

}  // namespace

WindowEffects::WindowEffects(const Window& shape) : window(shape) {
    const double ramps = 2 * window.ramp();
    double mean = 1 - ramps, mean_fourth_power = mean;
    for (int step = 0; step < integration_steps && ramps > 0; ++step) {
        const double value = window.at(window.ramp() * (step + 0.5) / integration_steps);
        mean += ramps * value / integration_steps;
        mean_fourth_power += ramps * std::pow(value, 4) / integration_steps;
    }
    gain = mean / std::sqrt(window.mean_square());
    bin_correlation = mean_fourth_power / (window.mean_square() * window.mean_square()) - 1;
}

double sft_correlation(const Window& first, const Window& second, double lag) {
    constexpr int steps = integration_steps;
    double sum = 0;
    for (int step = 0; step < steps; ++step) {
        const double position = (1 - lag) * (step + 0.5) / steps;
        sum += first.at(lag + position) * second.at(position);
    }
    return (1 - lag) * sum / steps / std::sqrt(first.mean_square() * second.mean_square());
}

bool look_tapered(const SftCatalog& catalog, std::span<const std::size_t> entries, std::int64_t bin) {
    constexpr std::size_t most_sfts = 128;
    constexpr std::int64_t most_bins = 256;
    SftCatalog::Reader reader(catalog);
    std::vector<std::complex<float>> bins;
    double sum = 0, pairs = 0;
    for (std::size_t place = 0; place < entries.size(); place += entries.size() / most_sfts + 1) {
        const BinRange run = catalog.entries()[entries[place]].run_around(bin);
        bins.resize(std::min(run.size(), most_bins));
        reader.read(entries[place], std::clamp(bin, run.first, run.end - std::ssize(bins)), bins);
        for (std::size_t next = 1; next < bins.size(); ++next) {
            const auto product = std::complex<double>(bins[next]) * std::conj(std::complex<double>(bins[next - 1]));
            if (product == 0.0) continue;
            sum += product.real() / std::abs(product);
            ++pairs;
        }
    }
    // The cosine of a random phase has the variance 1/2. A taper that gives a mean of -0.02 changes h0 by under 1%.
    return -sum > std::max(0.02 * pairs, 5 * std::sqrt(pairs / 2));
}

}  // namespace cwsearch
