#include "analysis/limits/neighbour_gain.hpp"

#include "analysis/limits/crossing.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>

namespace cwsearch {

namespace {

/// A draw of noise serves for so many phases of the signal.
constexpr std::size_t phases = 8;

/// The squared signal-to-noise ratio above which 2F stays over `sum`, for a signal with this phase factor.
double snr_needed(const NoisyTwoF& two_f, std::complex<double> turn, double sum) {
    const double cross = real(two_f.cross * turn);
    const double discriminant = cross * cross + 4 * two_f.kept * (sum - two_f.noise);
    if (discriminant <= 0) return 0;
    return std::pow(std::max(std::sqrt(discriminant) - cross, 0.0) / (2 * two_f.kept), 2);
}

/// Of all pairs of one of the rising `snrs` and one of `needed`, which has a run for each trial.
Crossing crossing_of(std::span<const double> snrs, std::span<const double> needed, double confidence) {
    const auto chance = [&](std::size_t trial, double h0) {
        double reached = 0;
        for (const double snr : needed.subspan(trial * phases, phases))
            reached += static_cast<double>(snrs.end() - std::ranges::lower_bound(snrs, snr / (h0 * h0)));
        return reached / static_cast<double>(snrs.size() * phases);
    };
    return {needed.size() / phases, chance, 1 / std::sqrt(snrs.back()), confidence};
}

}  // namespace

void NeighbourGain::make_trials(std::size_t count) {
    const std::size_t first = trials_.size();
    if (count <= first) return;
    std::vector<Trial> more(count - first);
    parallel_for(more.size(), threads_, [&](std::size_t place) {
        poll_.check_cancel();
        const AddedSignal signal = population_.draw(population_.frequencies(), 0, first + place);
        Trial& trial = more[place] = {.near = population_.near_in_noise(signal, first + place)};
        if (trial.near.empty()) return;
        // The best template, as the prediction finds it.
        const double kept = population_.kept_by_bank(signal);
        const NoisyTwoF& best = trial.near.front();
        trial.best = {best.noise, best.cross * std::sqrt(kept / best.kept), kept};
    });
    std::ranges::move(more, std::back_inserter(trials_));
}

NeighbourGain::Ratio NeighbourGain::ratio_in(std::size_t count, std::span<const double> snrs, double sum,
                                             double confidence) {
    make_trials(count);
    std::vector<double> by_best, by_any;
    for (const Trial& trial : std::span(trials_).first(count))
        for (std::size_t phase = 0; phase < phases && trial.best.kept > 0; ++phase) {
            const std::complex<double> turn = std::polar(1.0, 2 * std::numbers::pi * double(phase) / phases);
            double least = by_best.emplace_back(snr_needed(trial.best, turn, sum));
            for (const NoisyTwoF& two_f : trial.near) least = std::min(least, snr_needed(two_f, turn, sum));
            by_any.push_back(least);
        }
    Crossing any = crossing_of(snrs, by_any, confidence);
    if (!(any.h0 > 0)) return {any.h0 == 0 ? 0.0 : 1.0};
    // Both come from the same noise, so most of their errors cancel.
    const Crossing best = crossing_of(snrs, by_best, confidence);
    if (!(best.h0 > 0)) return {1};
    std::ranges::transform(any.errors, best.errors, any.errors.begin(), std::minus());
    return {any.h0 / best.h0, std::move(any.errors)};
}

double NeighbourGain::amplitude_ratio(std::vector<double> snrs, double sum, double confidence) {
    constexpr std::size_t fewest_trials = 96, most_trials = 1536;
    std::ranges::sort(snrs);
    const Ratio rough = ratio_in(fewest_trials, snrs, sum, confidence);
    const std::size_t needed = signals_needed(rough.errors, most_trials);
    return (needed > fewest_trials ? ratio_in(needed, snrs, sum, confidence) : rough).value;
}

}  // namespace cwsearch
