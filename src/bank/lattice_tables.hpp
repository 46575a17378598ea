// The links from the templates of a chunk to its nodes, and from those to coherent rows. They hold offsets from the
// middle of the chunk's box, so one set of tables serves all chunks.
#pragma once

#include "bank/lattice_design.hpp"
#include "kernels/lattice.h"

namespace cwsearch {

class LatticeTables {
public:
    /// 2F of one segment at consecutive bins.
    struct Row {
        int group;
        int segment;  ///< Among those of the tables
        int first;    ///< Its place among all rows' values
        int length;
        /// Of its first bin, less the middle of the box at a tile's first frequency. They hold at the segment's mean
        /// time.
        Spins spins;
    };

    /// It takes the groups of `choice`, which may be some of a search's.
    LatticeTables(const MetricModel& model, const LatticeDesign& design, const LatticeChoice& choice);

    /// A sky point's place in a group. `offset` is its f n less that of the box's middle [Hz], and `delay` is tau - t
    /// in the group [s].
    CwPlace place_of(std::size_t group, const Vector3& offset, double delay) const;
    /// The row that holds a value.
    const Row& row_at(int place) const;

    CwLattice lattice{};  ///< For a whole box with one sky point
    std::vector<CwGroup> groups;
    std::vector<int> links;
    std::vector<Row> rows;              ///< In order of segment, and of place
    std::vector<GroupMetric> metrics;   ///< Of each group
    std::vector<std::size_t> segments;  ///< The number of each in the observation
    std::vector<double> times;          ///< The mean of each, from the reference time [s]

private:
    /// Each node's spins at the group's time.
    std::vector<Spins> lay_nodes(const GroupMetric& metric, double mismatch, CwGroup& group);
    std::vector<Spins> lay_own_nodes(const GroupMetric& metric, CwGroup& group);
    void link_nodes(std::size_t group, int member, std::span<const Spins> nodes, const GroupMetric& segment,
                    double mismatch);

    struct Origin {
        Spins place{};   ///< Of a chunk's first template, at the middle of the sky box [steps]
        Spins scales{};  ///< Steps for each unit of a coordinate
    };
    LatticeDesign design_;
    std::vector<Origin> origins_;
};

}  // namespace cwsearch
