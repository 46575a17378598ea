// The peaks of one stage's 2F in a region, and samples of the posterior around one.
#pragma once

#include "analysis/follow_up/chords.hpp"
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
    std::size_t below(std::size_t bound) { return engine_() % bound; }

private:
    std::mt19937_64 engine_;
};

/// An ellipsoid fills about as much as a box whose sides are so many of its semi-axes.
inline constexpr double box_side_per_semi_axis = 1.5;

/// How closely each stage is searched.
struct Effort {
    double spacing;           ///< Of a cubic lattice in the metric, which loses spacing^2 / 12 in each dimension
    double missed_share;      ///< Of the posterior, which may lie outside the cells that go on to the next stage,
    double templates;         ///< unless the next would then have more templates than these.
    std::size_t least_seeds;  ///< So many cells may go on in any case
    std::size_t climbs;       ///< From so many of the highest points, the nearest peak is climbed
    bool recentres;           ///< Whether every stage computes atoms at its peak
};

inline constexpr Effort quick_effort{0.85, 2e-3, 3.5e4, 32, 6, false};
inline constexpr Effort thorough_effort{0.65, 1e-4, 6e4, 96, 48, true};

/// What stays the same while one candidate is followed.
struct Pursuit {
    Template origin;  ///< The centre of the prior
    Random random;
    const std::function<void()>& check_cancel;
    Effort effort = quick_effort;
    ParcelQueue* queue = nullptr;              ///< Null for the CPU
    std::optional<double> seconds_for_device;  ///< If it is set, each lattice adds its own
};

struct Peak {
    Template point;
    double two_f;  ///< Summed over the segments
};

/// One stage's 2F on a lattice that covers the ellipsoids x.region.x <= 1 around some seeds, which lie near the centre.
class Survey {
public:
    Survey(const Neighbourhood& near, const Stage& stage, const Matrix& region, std::span<const Vector> seeds,
           Pursuit& pursuit);

    /// One or more, the highest first.
    std::vector<Peak> peaks() const;
    /// Up to `count` of the highest points that reach a 2F, as offsets from the centre.
    std::vector<Vector> cells_above(double two_f, std::size_t count) const;
    /// The mean mismatch between a signal and the nearest point.
    double mean_mismatch() const;

private:
    const Neighbourhood& near_;
    Pursuit& pursuit_;
    Frame frame_;
    std::vector<Vector> centres_;
    MergedAtoms atoms_;
    Chords chords_;
    std::vector<float> tops_;
};

/// From the density exp(F) times the prior, by Metropolis chains that start at the centre, which is a coherent peak.
std::vector<Template> sample_posterior(const Neighbourhood& near, std::size_t count, Pursuit& pursuit);

}  // namespace cwsearch::following
