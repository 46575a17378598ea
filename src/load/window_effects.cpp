#include "load/window_effects.hpp"

#include "simulate/transform.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

/// The mean of w^n, from that of a raised-cosine ramp's.
double mean_power(SftWindow window, double of_ramp) { return 1 - 2 * ramp_fraction(window) * (1 - of_ramp); }
double mean_square(SftWindow window) { return mean_power(window, 3.0 / 8); }

}  // namespace

double window_gain(SftWindow window) { return mean_power(window, 0.5) / std::sqrt(mean_square(window)); }

double bin_correlation(SftWindow window) {
    return mean_power(window, 35.0 / 128) / (mean_square(window) * mean_square(window)) - 1;
}

double sft_correlation(SftWindow first, SftWindow second, double lag) {
    constexpr int steps = 512;
    double sum = 0;
    for (int step = 0; step < steps; ++step) {
        const double position = (1 - lag) * (step + 0.5) / steps;
        sum += window_value(first, lag + position) * window_value(second, position);
    }
    return (1 - lag) * sum / steps / std::sqrt(mean_square(first) * mean_square(second));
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
