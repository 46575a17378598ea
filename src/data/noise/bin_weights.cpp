#include "data/noise/bin_weights.hpp"

#include <algorithm>
#include <array>
#include <numbers>

namespace cwsearch {

namespace {

constexpr int stretch_bins = PowerSpectrum::stretch_bins;
constexpr int surroundings = PowerSpectrum::surrounding_stretches;
/// Leaks are summed bin by bin up to this distance, then by stretches up to `far_bins`.
constexpr int near_bins = BinWeights::median_reach - stretch_bins;
constexpr int far_bins = surroundings * stretch_bins;
constexpr float per_pi_squared = std::numbers::inv_pi_v<float> * std::numbers::inv_pi_v<float>;

/// The running median is too noisy for a weight, so this is the mean level of the stretches around a bin. It leaves
/// out those that differ from the median by more than chance allows, so that a bump nearby does not count.
float smooth_inverse_level(const PowerSpectrum& spectrum, std::int64_t stretch, float inverse_median) {
    constexpr float most_ratio = 2.5F;
    float sum = 0, count = 0;
    for (int offset = -surroundings; offset < surroundings; ++offset) {
        const float ratio = spectrum.level_of(stretch + offset) * inverse_median;
        const bool is_alike = ratio < most_ratio && ratio > 1 / most_ratio;
        sum += is_alike ? ratio : 0;
        count += is_alike ? 1 : 0;
    }
    return count > 0 ? inverse_median * count / sum : inverse_median;
}

}  // namespace

void BinWeights::weigh(const PowerSpectrum& spectrum, BinRange read, BinRange known,
                       std::span<const float> inverse_levels, bool weighted) {
    // Where the median differs from the smooth level by more than three of its standard deviations, it prevails.
    constexpr float most_ratio = 1.5F;
    known_ = known;
    weighted_ = weighted;
    weights_.assign(inverse_levels.size(), 1);
    const auto smooth_at = [&](std::int64_t stretch) {
        const std::int64_t nearest = std::clamp(stretch * stretch_bins, known.first, known.end - 1);
        return smooth_inverse_level(spectrum, stretch, inverse_levels[nearest - known.first]);
    };
    std::int64_t stretch = known.first / stretch_bins;
    for (float left = smooth_at(stretch); weighted && stretch * stretch_bins < known.end; ++stretch) {
        const float right = smooth_at(stretch + 1);
        const auto origin = static_cast<int>(stretch * stretch_bins - known.first);
        const int end = std::min(origin + stretch_bins, static_cast<int>(known.size()));
        for (int place = std::max(origin, 0); place < end; ++place) {
            const float smooth = left + (right - left) * (static_cast<float>(place - origin) / stretch_bins);
            const float local = inverse_levels[place];
            weights_[place] = std::min(std::max(smooth, local / most_ratio), local * most_ratio);
        }
        left = right;
    }
    greatest_ = std::ranges::max(weights_);
    for (stretch = read.first / stretch_bins; stretch * stretch_bins < read.end; ++stretch)
        greatest_ = std::max(greatest_, stretch_weight(spectrum, stretch));
    for (std::int64_t bin = known.first; spectrum.has_dead_bins() && bin < known.end; ++bin)
        if (spectrum.is_dead(bin)) weights_[bin - known.first] = 0;
}

float BinWeights::stretch_weight(const PowerSpectrum& spectrum, std::int64_t stretch) const {
    const float level = spectrum.level_of(stretch);
    return level == 0 ? 0 : weighted_ ? 1 / level : 1;
}

/// A signal d bins away takes the share sin^2(pi d) / (pi d)^2 of a bin's weight. Only weight above `ignored` counts.
BinWeights::Leak BinWeights::leak_into(const PowerSpectrum& spectrum, std::int64_t bin, float ignored) const {
    Leak leak;
    float below = 0, above = 0;
    const auto excess_of = [&](std::int64_t other) {
        return other < known_.first || other >= known_.end ? 0 : std::max(ideal_[other - known_.first] - ignored, 0.0F);
    };
    for (int distance = 1; distance <= near_bins; ++distance) {
        const auto apart = static_cast<float>(distance);
        const float lower = excess_of(bin - distance), upper = excess_of(bin + distance);
        const float nearest = 1 / ((apart - 0.5F) * (apart - 0.5F)), farthest = 1 / ((apart + 0.5F) * (apart + 0.5F));
        leak.mean += (lower + upper) / (2 * apart * apart);
        below += lower * nearest + upper * farthest;
        above += lower * farthest + upper * nearest;
    }
    leak.bound = std::max(below, above);
    for (std::int64_t stretch = bin / stretch_bins - surroundings; stretch <= bin / stretch_bins + surroundings;
         ++stretch) {
        const float excess = stretch_weight(spectrum, stretch) - ignored;
        if (excess <= 0) continue;
        const auto inverse_distance = [&](std::int64_t edge) {
            return 1 / std::clamp<float>(std::abs(static_cast<float>(edge - bin) - 0.5F), near_bins + 0.5F, far_bins);
        };
        const float share =
            std::abs(inverse_distance(stretch * stretch_bins) - inverse_distance((stretch + 1) * stretch_bins));
        leak.mean += excess * share / 2;
        leak.bound += excess * share;
    }
    return {leak.mean * per_pi_squared, leak.bound * per_pi_squared};
}

void BinWeights::allow_for_leaks(const PowerSpectrum& spectrum, BinRange wanted, float correlation) {
    // Weights within this ratio of each other leak too little to matter.
    constexpr float slight_contrast = 4;
    // What leaks in depends on the method's width, so a live bin's weight is raised until that is a small part.
    constexpr float least_weight_over_leak = 16;
    variances_ = weights_;
    if (std::ranges::min(weights_) * slight_contrast >= greatest_) return;
    ideal_ = weights_;
    for (std::int64_t bin = wanted.first; bin < wanted.end; ++bin) {
        float& weight = weights_[bin - known_.first];
        float& variance = variances_[bin - known_.first];
        const float ignored = slight_contrast * weight;
        if (ignored < greatest_) {
            const Leak leak = leak_into(spectrum, bin, ignored);
            // From beyond `far_bins`, if both sides had the greatest weight.
            const float beyond = (greatest_ - ignored) * per_pi_squared / far_bins;
            if (weight > 0) weight = std::clamp(least_weight_over_leak * (leak.mean + beyond), weight, greatest_);
            variance = std::min(weight > 0 ? weight + leak.mean + beyond / 2 : leak.bound + 2 * beyond, greatest_);
        }
        // Beside a hole, the correlated bins of a windowed SFT no longer cancel.
        constexpr int ringing_bins = 3;
        bool is_beside_hole = false;
        for (std::int64_t other = std::max(bin - ringing_bins, known_.first);
             other < std::min(bin + ringing_bins + 1, known_.end); ++other)
            is_beside_hole |= ideal_[other - known_.first] == 0;
        if (is_beside_hole) variance *= 1 + 0.3F * correlation;
    }
}

}  // namespace cwsearch
