#pragma once

#include "backend/lattice_job.hpp"

namespace cwsearch::cpu {

/// Which nodes a slab of f1dot needs, and where their bytes lie.
///
/// A column holds the nodes of a group that differ only in their first coordinate. As f1dot rises, the part of a column
/// that templates use slides along it. So each column needs only a short ring of rows, which stays in the cache, and
/// nodes that no template uses are never made.
class NodeRings {
public:
    struct Node {
        int group, node;
    };

    NodeRings() = default;
    /// Slabs start at multiples of `slab_width` values of f1dot.
    NodeRings(const LatticeJob& tables, int slab_width);

    /// Of all rings.
    std::size_t bytes() const { return bytes_; }
    /// Of each node's row, by its number among those of all groups.
    const int* first_bytes() const { return first_bytes_.data(); }
    /// Those of a slab. With `follows`, only those that the slab before it did not have.
    std::vector<Node> nodes_of(int slab, bool follows) const;

private:
    struct Column {
        int group = 0, first_node = 0;
        /// Of the templates that use it, the least and the greatest first coordinate at the first f1dot, in fixed
        /// point.
        int least = std::numeric_limits<int>::max(), most = std::numeric_limits<int>::min();
    };
    /// The steps [first, end) along a column.
    std::pair<int, int> steps_of(const Column& column, int slab) const;
    void find_columns(int group);

    const LatticeJob* tables_ = nullptr;
    int slab_width_ = 1;
    std::vector<Column> columns_;
    std::vector<int> first_bytes_;
    std::size_t bytes_ = 0;
};

}  // namespace cwsearch::cpu
