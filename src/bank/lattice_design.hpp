// The free choices of a metric bank, and the lattices that follow from them.
#pragma once

#include "bank/metric_orbits.hpp"

namespace cwsearch {

/// Runs of segments [first, end).
using SegmentGroups = std::vector<std::pair<std::size_t, std::size_t>>;

struct LatticeChoice {
    SegmentGroups groups;
    /// The mean mismatch that each dimension of the templates' lattice adds.
    double mismatch = 0;
    /// Those of the nodes' and the coherent rows' lattices, as shares of it.
    double node_share = 0.25, row_share = 0.25;
    int oversampling_bits = 1;
    std::array<int, 2> cell_bits{};
    /// The most steps of a chunk along each axis of its box.
    std::array<double, box_axes> box{1, 1, 1, 1, 1, 1};
    /// The most frequencies whose rows are held at once, and the most such tiles in a chunk.
    double tile_bins = 2048, tiles = 1;
    int block_length = 1024;
    double longest_taper = 0.05;
};

/// The values of one spin: first + step i, for i below count.
struct SpinAxis {
    double first = 0, step = 0, count = 1;
};

/// The sky's cells for one band of frequencies.
struct SkyLattice {
    Vector3 boxes{1, 1, 1}, cells_per_box{1, 1, 1};
};

/// The steps and sizes of a metric bank. Those of spins and of a chunk's box serve all frequencies.
class LatticeDesign {
public:
    LatticeDesign(const MetricModel& model, const OrbitMetric& orbits, const LatticeChoice& choice);

    /// One segment has no use for sharing, so each template gets a row of its own, and each sky point a box.
    bool has_own_rows() const { return has_own_rows_; }
    /// The axes that cover these ranges. They reach a little beyond, where the lattice is sheared.
    std::array<SpinAxis, 4> axes_for(const SpinBox& ranges) const;
    SkyLattice sky_for(double frequency) const;
    /// Between the bins of a row [Hz].
    double bin_step() const { return std::ldexp(steps[0], -oversampling_bits); }

    SpinBox top_ranges;    ///< The widest, at the highest frequencies
    double top_frequency;  ///< Their highest at any time [Hz]
    Spins steps{};
    Spins padding{};
    int oversampling_bits;
    std::array<int, 2> cell_bits;
    /// Of a chunk: its values of f1dot, f2dot and f3dot, and its frequencies.
    std::array<int, 3> counts{};
    int tile_bins = 1, tiles = 1;
    /// Of a box along each of its axes, from the first centre of a cell to the last, or from edge to edge on the sky.
    std::array<double, box_axes> extents{};
    /// The mean mismatch of the lattice itself, and its dimensions with more than one value.
    double loss = 0;
    int dimensions = 0;

private:
    void lay_spins(const LatticeChoice& choice, const Spins& sky_padding);

    const MetricModel* model_;
    bool has_own_rows_;
    double mismatch_;
    double widest_sky_box_;
    Vector3 sky_box_{};  ///< The most f n that a box spans [Hz]
};

/// The lattice on which a group's nodes, or a segment's rows, cover a chunk's box.
struct NodeLattice {
    /// Each of its dimensions adds about `mismatch`.
    NodeLattice(const GroupMetric& group, const LatticeDesign& design, double mismatch);

    double count() const { return counts[0] * counts[1] * counts[2]; }

    Vector3 counts{1, 1, 1}, steps{};  ///< Along the group's coordinates 1 to 3
    /// A node's row is centred on the frequency  sum of slopes_k u_k.  It needs `spread` more than a tile [Hz].
    Vector3 slopes{};
    double spread = 0;
    double used_share = 1;  ///< Roughly, since a box is a sheared part of the lattice
    double loss = 0;        ///< The mean mismatch of rounding to a node, and to a bin of its row
};

/// Templates at frequencies within this ratio share their sky and orbits.
inline constexpr double zone_ratio = 1.06;

}  // namespace cwsearch
