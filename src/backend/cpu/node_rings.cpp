#include "backend/cpu/node_rings.hpp"

#include <algorithm>

namespace cwsearch::cpu {

namespace {

int column_count(const CwGroup& group) { return group.counts[1] * group.counts[2]; }

}  // namespace

NodeRings::NodeRings(const LatticeJob& tables, int slab_width)
    : tables_(&tables), slab_width_(slab_width), first_bytes_(tables.sizes.nodes) {
    for (int group = 0; group < tables.sizes.groups; ++group) find_columns(group);
    for (const Column& column : columns_) {
        const CwGroup& group = tables.groups[column.group];
        int ring = 1;
        for (int slab = 0; slab * slab_width < tables.sizes.counts[0]; ++slab) {
            const auto [first, end] = steps_of(column, slab);
            ring = std::max(ring, end - first);
        }
        for (int step = 0; step < group.counts[0]; ++step)
            first_bytes_[group.first_node + column.first_node + step * column_count(group)] =
                static_cast<int>(bytes_) + step % ring * group.length;
        bytes_ += std::size_t(ring) * group.length;
    }
}

void NodeRings::find_columns(int index) {
    const CwLattice& sizes = tables_->sizes;
    const CwGroup& group = tables_->groups[index];
    std::vector<Column> columns(column_count(group));
    for (int point = 0; point < sizes.points; ++point)
        for (int third = 0; third < sizes.counts[2]; ++third)
            for (int second = 0; second < sizes.counts[1]; second += 1 << sizes.cell_bits[1]) {
                const CwLine line{point, {0, second, third}};
                const CwPlace& origin = tables_->places[point * sizes.groups + index];
                const int own = cw_footing(sizes, &group, origin, line).node % column_count(group);
                const auto place = static_cast<int>(cw_cell_place(sizes, &group, origin, line).at[1]);
                columns[own] = {index, own, std::min(columns[own].least, place), std::max(columns[own].most, place)};
            }
    std::ranges::copy_if(columns, std::back_inserter(columns_),
                         [](const Column& column) { return column.least <= column.most; });
}

std::pair<int, int> NodeRings::steps_of(const Column& column, int slab) const {
    const CwLattice& sizes = tables_->sizes;
    const CwGroup& group = tables_->groups[column.group];
    const auto step_at = [&](int place, int spin) {
        return cw_node_step(&group, 0,
                            unsigned(place) + unsigned(spin >> sizes.cell_bits[0]) * group.per_cell[0].at[1]);
    };
    return {step_at(column.least, slab * slab_width_),
            step_at(column.most, std::min((slab + 1) * slab_width_, sizes.counts[0]) - 1) + 1};
}

std::vector<NodeRings::Node> NodeRings::nodes_of(int slab, bool follows) const {
    std::vector<Node> nodes;
    for (const Column& column : columns_) {
        const auto [first, end] = steps_of(column, slab);
        for (int step = follows ? std::max(first, steps_of(column, slab - 1).second) : first; step < end; ++step)
            nodes.push_back({column.group, column.first_node + step * column_count(tables_->groups[column.group])});
    }
    return nodes;
}

}  // namespace cwsearch::cpu
