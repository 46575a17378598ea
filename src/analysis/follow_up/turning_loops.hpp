// The inner loops of a follow-up, in the widest vector instructions that the processor has.
#pragma once

#include "analysis/follow_up/data_set.hpp"

namespace cwsearch::following {

inline constexpr std::size_t turning_lanes = 16;

struct MergedAtoms {
    struct Segment {
        std::size_t atoms;
        CwResponse response;
    };

    std::size_t terms = 0;
    std::vector<Segment> segments;
    /// For each atom: the parts of Fa and Fb, then the cycles that a unit of each term adds.
    std::vector<float> values;
};

/// `slopes` has a row for each atom, which `to_terms` turns into other coordinates. A run of atoms is merged while
/// their phases stay within a quarter of a cycle in the ellipsoid that has the semi-axes `reach`. That loses about 5%
/// of 2F at the ellipsoid's edge, and nothing at its centre.
MergedAtoms merge_atoms(std::span<const Atom> atoms, const double* slopes, const Stage& stage, const Matrix& to_terms,
                        const Vector& reach);

using TurningTerms = std::array<std::array<float, turning_lanes>, most_dimensions>;

/// The sum of 2F over the segments, for one template in each lane.
std::array<float, turning_lanes> turned_two_f(const MergedAtoms& merged, const TurningTerms& terms);

}  // namespace cwsearch::following
