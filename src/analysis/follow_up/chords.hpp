// A stage's lattice, as chords (see kernels/parcels.h).
#pragma once

#include "analysis/follow_up/turning_loops.hpp"

namespace cwsearch {
class ParcelQueue;
}

namespace cwsearch::following {

struct Place {
    Vector at;
    double score;
};

/// Of a cubic lattice, the points whose cells touch an ellipsoid around one of some centres. Each comes once.
class Chords {
public:
    /// If that makes over `most_points`, the lattice is coarser than `spacing`.
    Chords(std::size_t coordinates, const Vector& semi_axes, std::span<const Vector> centres, double spacing,
           std::size_t most_points);

    double spacing() const { return spacing_; }
    std::size_t points() const { return points_; }

    /// Roughly the time of one core that a GPU would save on `tops`. It is 0 for a lattice that stays on the CPU.
    double seconds_for_device(const MergedAtoms& atoms) const;
    /// The greatest 2F of each chord. A GPU computes them if there is a queue and the lattice is large.
    std::vector<float> tops(const MergedAtoms& atoms, ParcelQueue* queue,
                            const std::function<void()>& check_cancel) const;
    /// Up to `count` of the points that reach a 2F, the highest first. The CPU computes them, from the chords with the
    /// highest tops. Both throw DeviceFailure if a top is not what the CPU finds.
    std::vector<Place> highest(const MergedAtoms& atoms, std::span<const float> tops, std::size_t count,
                               double least) const;

private:
    class Layer;

    std::size_t stride() const { return coordinates_ + 1; }
    std::size_t size() const { return steps_.size() / stride(); }
    /// Calls `take` with the chord, the place along it, and the 2F of each point of some chords.
    template <class Indices, class Take>
    void evaluate(const MergedAtoms& atoms, const Indices& indices, const Take& take) const;
    std::vector<float> on_device(const MergedAtoms& atoms, ParcelQueue& queue) const;

    std::size_t coordinates_;
    float spacing_;
    std::size_t points_ = 0;
    std::vector<int> steps_;  ///< As in a parcel
};

}  // namespace cwsearch::following
