#include "analysis/limits/neighbour_gain.hpp"

#include "support/parallel.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

/// The squared signal-to-noise ratio above which 2F stays over `sum`.
double snr_needed(const NoisyTwoF& two_f, double sum) {
    const double discriminant = two_f.cross * two_f.cross + 4 * two_f.kept * (sum - two_f.noise);
    if (discriminant <= 0) return 0;
    return std::pow(std::max(std::sqrt(discriminant) - two_f.cross, 0.0) / (2 * two_f.kept), 2);
}

/// The factor on the rising `snrs` at which that share of all pairs of one of them and one of `needed` reach it.
double factor_needed(std::span<const double> snrs, std::span<const double> needed, double confidence) {
    double low = 1e-12 / snrs.back(), high = 1e18 / snrs.back();
    while (high > 1.0001 * low) {
        const double factor = std::sqrt(low) * std::sqrt(high);
        double reached = 0;
        for (const double snr : needed)
            reached += static_cast<double>(snrs.end() - std::ranges::lower_bound(snrs, snr / factor));
        (reached >= confidence * static_cast<double>(snrs.size() * needed.size()) ? high : low) = factor;
    }
    return high;
}

}  // namespace

NeighbourGain::NeighbourGain(const Population& population, unsigned threads, HostPoll& poll) {
    // Both amplitudes come from the same noise, so their ratio is good to about 1%.
    constexpr std::size_t signals = 96;
    trials_.resize(signals);
    parallel_for(signals, threads, [&](std::size_t number) {
        poll.check_cancel();
        const AddedSignal signal = population.draw(population.frequencies(), 0, number);
        Trial& trial = trials_[number] = {.near = population.near_in_noise(signal, number)};
        if (trial.near.empty()) return;
        // The best template, as the prediction finds it.
        const double kept = population.kept_by_bank(signal);
        const NoisyTwoF& first = trial.near.front();
        trial.best = {first.noise, first.cross * std::sqrt(kept / first.kept), kept};
    });
    std::erase_if(trials_, [](const Trial& trial) { return !(trial.best.kept > 0); });
}

double NeighbourGain::amplitude_ratio(std::vector<double> snrs, double sum, double confidence) const {
    std::ranges::sort(snrs);
    if (snrs.back() == 0) return 1;
    std::vector<double> by_best, by_any;
    for (const Trial& trial : trials_) {
        double least = by_best.emplace_back(snr_needed(trial.best, sum));
        for (const NoisyTwoF& two_f : trial.near) least = std::min(least, snr_needed(two_f, sum));
        by_any.push_back(least);
    }
    return std::sqrt(factor_needed(snrs, by_any, confidence) / factor_needed(snrs, by_best, confidence));
}

}  // namespace cwsearch
