#include "backend/bundle_choice.hpp"

#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

/// The cube root of a chi-square over its mean is nearly Gaussian, with this variance (Wilson and Hilferty).
double variance_of_cube_root(int segments) { return 1 / (18.0 * segments); }

double share_above(double strength, int segments) {
    const double variance = variance_of_cube_root(segments);
    const double root = portable::cbrt(1 + strength / std::sqrt(2.0 * segments));
    // A Gaussian's tail, to 0.3% (Borjesson and Sundberg).
    const double z = (root - 1 + variance) / std::sqrt(variance);
    const double tail = portable::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi) /
                        (0.661 * std::abs(z) + 0.339 * std::sqrt(z * z + 5.51));
    return z < 0 ? 1 - tail : tail;
}

int size_bits(CwBundleShape shape) { return shape.bits[0] + shape.bits[1] + shape.bits[2]; }

}  // namespace

std::vector<BundleOption> bundle_options(std::span<const PooledGroup> groups, std::array<int, 2> cell_bits,
                                         int oversampling_bits) {
    constexpr int most_bits = CW_MAX_BUNDLE_BITS;
    std::vector<BundleOption> options;
    double segments = 0;
    for (const PooledGroup& group : groups) segments += group.count * group.segments;
    for (int first = 0; first <= std::min(cell_bits[0], most_bits); ++first)
        for (int second = 0; second <= std::min(cell_bits[1], most_bits); ++second)
            for (int third = 0; third <= most_bits; ++third) {
                double excess = 0, widest = 0;
                for (const PooledGroup& group : groups) {
                    const double bins = (((1 << third) - 1) << oversampling_bits) +
                                        std::ceil(std::abs(group.per_member[0]) * ((1 << first) - 1) +
                                                  std::abs(group.per_member[1]) * ((1 << second) - 1));
                    // The mean of the greatest value of a band-limited Gaussian process over such a width, as fitted.
                    excess += 1.05 * group.count *
                              std::sqrt(group.segments *
                                        portable::log1p(0.5 * portable::pow(bins * group.bin_width, 2)) / segments);
                    widest = std::max(widest, bins + 2);
                }
                if (widest <= CW_MAX_POOL_WIDTH) options.push_back({{{first, second, third}}, excess});
            }
    std::ranges::stable_sort(
        options, {}, [](const BundleOption& option) { return std::pair(size_bits(option.shape), option.excess); });
    // Of each size, the tightest serves, and the tightest with fewer frequencies, which leaves longer runs of bundles.
    std::vector<BundleOption> kept;
    for (const BundleOption& option : options)
        if (kept.empty() || size_bits(kept.back().shape) < size_bits(option.shape) ||
            option.shape.bits[2] < kept.back().shape.bits[2])
            kept.push_back(option);
    return kept;
}

double screen_cost::of_pass(CwBundleShape shape, int groups) {
    return 25 + groups * (1.5 + 0.35 * (1 << (shape.bits[0] + shape.bits[1])));
}

BundleChoice choose_bundle(std::span<const BundleOption> options, int groups, int segments, int tile_bins,
                           double strength, double pass_factor) {
    // Each group's byte is rounded up, and raised to its floor.
    const double rounding = 1.8 * portable::pow(groups, 1.5) / 236;
    BundleChoice best{.nanoseconds = HUGE_VAL};
    for (const auto& [shape, excess] : options) {
        const double pass_rate = share_above(strength - excess - rounding, segments);
        const double lines = 1 << (shape.bits[0] + shape.bits[1]);
        const double positions = std::ldexp(tile_bins, -shape.bits[2]);
        const double bounding =
            (groups + 1) * (std::ceil(positions / 64) * 64 * screen_cost::bounding + screen_cost::finding);
        const double passing = positions * std::min(pass_factor * pass_rate, 1.0) * screen_cost::of_pass(shape, groups);
        const double nanoseconds = (bounding + passing) / (lines * tile_bins);
        if (nanoseconds < best.nanoseconds) best = {shape, pass_rate, nanoseconds};
    }
    return best;
}

double strength_at(double share, int segments) {
    const double logarithm = -2 * portable::log(std::min(share, 0.1));
    const double gaussian = std::sqrt(logarithm - portable::log(2 * std::numbers::pi * logarithm));
    const double variance = variance_of_cube_root(segments);
    return (portable::pow(1 - variance + gaussian * std::sqrt(variance), 3) - 1) * std::sqrt(2.0 * segments);
}

}  // namespace cwsearch
