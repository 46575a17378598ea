// How large a bundle of a metric bank's templates is worth bounding at once. No choice changes the candidates.
#pragma once

#include "kernels/lattice.h"

#include <span>
#include <vector>

namespace cwsearch {

/// What the choice needs to know of some alike groups of segments.
struct PooledGroup {
    double count = 1;                    ///< Of such groups
    double segments = 1;                 ///< In each
    std::array<double, 2> per_member{};  ///< As in CwGroup [bins]
    double bin_width = 0;                ///< In units of 1 / segment length
};

struct BundleOption {
    CwBundleShape shape;
    /// How far pooling raises a bound in Gaussian noise [standard deviations of the sum over all segments].
    double excess;
};

/// All shapes that fit in a cell, without those that a larger one beats in every way.
std::vector<BundleOption> bundle_options(std::span<const PooledGroup> groups, std::array<int, 2> cell_bits,
                                         int oversampling_bits);

/// Rough nanoseconds on one core.
namespace screen_cost {
/// For each group: to bound a bundle, and to find a line's bytes.
inline constexpr double bounding = 0.008, finding = 1.0;
/// To make a node's byte and pool it, and for each segment that it sums.
inline constexpr double node_value = 0.2, node_term = 0.012;
/// To try the lines of a bundle that passed.
double of_pass(CwBundleShape shape, int groups);
}  // namespace screen_cost

struct BundleChoice {
    CwBundleShape shape{};
    double pass_rate = 0;    ///< The share of bundles that pass in Gaussian noise
    double nanoseconds = 0;  ///< For each template, roughly, on one core
};

/// `strength` is how many standard deviations the limit lies above the mean. Passes count `pass_factor` times.
BundleChoice choose_bundle(std::span<const BundleOption> options, int groups, int segments, int tile_bins,
                           double strength, double pass_factor = 1);

/// The strength of a limit that this share of the templates reaches in Gaussian noise.
double strength_at(double share, int segments);

}  // namespace cwsearch
