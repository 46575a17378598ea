// The peaks of one stage's 2F in a region, and samples of the posterior around one.
#pragma once

#include "analysis/follow_up/neighbourhood.hpp"

#include <functional>
#include <random>

namespace cwsearch::following {

/// Its numbers are the same with every standard library.
class Random {
public:
    Random(std::uint64_t seed, std::uint64_t stream) : engine_(seed * 0x9e3779b97f4a7c15 + stream) {}
    /// From -1 to 1, with a variance of 1/3.
    double symmetric() { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; }

private:
    std::mt19937_64 engine_;
};

/// An ellipsoid fills about as much as a box whose sides are so many of its semi-axes.
inline constexpr double box_side_per_semi_axis = 1.5;

/// How closely each stage is searched.
struct Effort {
    double spacing;          ///< Of a cubic lattice in the metric, which loses spacing^2 / 12 in each dimension
    double climbed_share;    ///< Of its points, from which the nearest peak is climbed
    double most_mismatch;    ///< Of a region around a peak of the stage before
    std::size_t most_seeds;  ///< So many peaks go on to the next stage,
    double seed_margin;      ///< if their 2F is this close to the highest
};

inline constexpr Effort quick_effort{0.85, 1.0 / 800, 0.45, 8, 8};
inline constexpr Effort thorough_effort{0.65, 1.0 / 200, 0.7, 24, 20};

/// What stays the same while one candidate is followed.
struct Pursuit {
    Template origin;  ///< The centre of the prior
    Random random;
    const std::function<void()>& check_cancel;
    Effort effort = quick_effort;
};

struct Peak {
    Template point;
    double two_f;  ///< Summed over the segments
};

/// Searches the ellipsoids x.region.x <= 1 around the seeds, which lie near the centre. Gives one peak or more, the
/// highest first.
std::vector<Peak> find_peaks(const Neighbourhood& near, const Stage& stage, const Matrix& region,
                             std::span<const Peak> seeds, Pursuit& pursuit);

/// From the density exp(F) times the prior, by Metropolis chains that start at the centre, which is a coherent peak.
std::vector<Template> sample_posterior(const Neighbourhood& near, std::size_t count, Pursuit& pursuit);

}  // namespace cwsearch::following
