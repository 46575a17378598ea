// The inner loops of a follow-up, in the widest vector instructions that the processor has.
#pragma once

#include "analysis/follow_up/data_set.hpp"

namespace cwsearch::following {

inline constexpr std::size_t turning_lanes = 16;

struct MergedAtoms {
    std::size_t terms = 0;
    std::vector<CwAtomSegment> segments;
    /// For each atom: the parts of Fa and Fb, then the cycles that a unit of each term adds.
    std::vector<float> values;
    /// If the sky is among the coordinates, the last term is the sag.
    bool has_sky = false;
    CwSkySlopes sky{};
};

/// The share of 2F that merged atoms lose at the edge of their reach. They lose nothing at its centre.
inline constexpr double merging_loss = 0.1;

/// `slopes` has a row for each atom, which `to_terms` turns into other coordinates. A run of atoms is merged while
/// their phases stay within a quarter of a cycle in the ellipsoid that has the semi-axes `reach`.
MergedAtoms merge_atoms(std::span<const Atom> atoms, const double* slopes, const Stage& stage, const Matrix& to_terms,
                        const Vector& reach);

/// By coordinate and lane.
using TurningPoints = std::array<std::array<float, turning_lanes>, most_dimensions>;

/// The sum of 2F over the segments, for one template in each lane. It adds the sag to `points`.
std::array<float, turning_lanes> turned_two_f(const MergedAtoms& merged, TurningPoints& points);

}  // namespace cwsearch::following
