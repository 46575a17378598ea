#include "bank/lattice_tables.hpp"

#include <cmath>
#include <utility>

namespace cwsearch {

namespace {

/// Rounding in fixed point moves a template by less than so many bins.
constexpr int slack_bins = 1;

unsigned in_fixed_point(double steps) { return static_cast<unsigned>(std::llround(std::ldexp(steps, CW_PLACE_BITS))); }

int aligned_length(double bins) {
    return (static_cast<int>(std::ceil(bins)) + CW_NODE_ALIGNMENT - 1) / CW_NODE_ALIGNMENT * CW_NODE_ALIGNMENT;
}

/// A node's coordinates [steps], from the middle of the lattice.
Vector3 steps_of(const CwGroup& group, int node) {
    Vector3 steps{};
    for (std::size_t axis = 3; axis-- > 0; node /= group.counts[axis])
        steps[axis] = node % group.counts[axis] - (group.counts[axis] - 1) / 2.0;
    return steps;
}

}  // namespace

LatticeTables::LatticeTables(const MetricModel& model, const LatticeDesign& design, const LatticeChoice& choice)
    : design_(design) {
    lattice = {.groups = static_cast<int>(choice.groups.size()),
               .cell_bits = {design.cell_bits[0], design.cell_bits[1]},
               .oversampling_bits = design.oversampling_bits,
               .tile_bins = design.tile_bins,
               .points = 1,
               .counts = {design.counts[0], design.counts[1], design.counts[2]}};
    for (const auto& [first, end] : choice.groups) {
        const GroupMetric& metric = metrics.emplace_back(model, first, end);
        CwGroup& group = groups.emplace_back(CwGroup{.first_segment = lattice.segments,
                                                     .segments = static_cast<int>(end - first),
                                                     .first_node = lattice.nodes,
                                                     .first_link = static_cast<int>(links.size()),
                                                     .first_byte = lattice.bytes});
        const double share = group.segments == 1 ? choice.row_share : choice.node_share;
        const std::vector<Spins> nodes =
            design.has_own_rows() ? lay_own_nodes(metric, group) : lay_nodes(metric, share * choice.mismatch, group);
        links.resize(links.size() + nodes.size() * group.segments);
        for (std::size_t segment = first; segment < end; ++segment) {
            segments.push_back(segment);
            times.push_back(model.samples().mean_of(segment, segment + 1).time);
            if (group.segments > 1)
                link_nodes(groups.size() - 1, static_cast<int>(segment - first), nodes, {model, segment, segment + 1},
                           choice.row_share * choice.mismatch);
        }
        for (std::size_t node = 0; group.segments == 1 && node < nodes.size(); ++node) {
            links[group.first_link + node] = lattice.values;
            rows.push_back({static_cast<int>(groups.size()) - 1, group.first_segment,
                            std::exchange(lattice.values, lattice.values + group.length), group.length, nodes[node]});
        }
        lattice.segments += group.segments;
        lattice.nodes += cw_nodes(&group);
        lattice.bytes += cw_nodes(&group) * group.length;
    }
}

std::vector<Spins> LatticeTables::lay_nodes(const GroupMetric& metric, double mismatch, CwGroup& group) {
    const NodeLattice nodes(metric, design_, mismatch);
    const double bin = design_.bin_step();
    group.length = aligned_length(nodes.spread / bin + 2 * slack_bins + 1 +
                                  ((design_.tile_bins - 1) << design_.oversampling_bits) + 1);
    // The frequency of the first bin of the row of a node in the middle.
    const double start = -nodes.spread / 2 - slack_bins * bin;

    Origin& origin = origins_.emplace_back(Origin{{0.5 - start / bin}, {1 / bin}});
    for (std::size_t axis = 0; axis < 3; ++axis) {
        group.counts[axis] = static_cast<int>(nodes.counts[axis]);
        origin.scales[1 + axis] = nodes.counts[axis] > 1 ? 1 / nodes.steps[axis] : 0;
        origin.place[1 + axis] = nodes.counts[axis] / 2;
        const double per_node = nodes.slopes[axis] * nodes.steps[axis] / bin;
        group.per_node[axis] = in_fixed_point(per_node);
        origin.place[0] += per_node * (nodes.counts[axis] - 1) / 2;
    }
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const int cell = axis < 2 ? 1 << design_.cell_bits[axis] : 1;
        for (std::size_t part = 0; part < 4; ++part) {
            const double slope = metric.slopes[axis][part] * origin.scales[part];
            group.per_cell[axis].at[part] = in_fixed_point(slope * cell * design_.steps[axis + 1]);
            origin.place[part] -= slope * design_.extents[axis] / 2;
        }
        if (cell == 1) continue;
        const double per_member = metric.cell_slopes[axis][0] * design_.steps[axis + 1] / bin;
        group.per_member[axis] = static_cast<int>(in_fixed_point(per_member));
        origin.place[0] -= per_member * (cell - 1) / 2;
    }

    std::vector<Spins> spins;
    for (int node = 0; node < cw_nodes(&group); ++node) {
        const Vector3 steps = steps_of(group, node);
        Spins coordinates{start};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            coordinates[1 + axis] = steps[axis] * nodes.steps[axis];
            coordinates[0] += nodes.slopes[axis] * coordinates[1 + axis];
        }
        spins.push_back(metric.metric.spins_of(coordinates));
    }
    return spins;
}

std::vector<Spins> LatticeTables::lay_own_nodes(const GroupMetric& metric, CwGroup& group) {
    group.length = aligned_length(design_.tile_bins);
    origins_.push_back({{0.5, 0.5, 0.5, 0.5}, {}});
    for (std::size_t axis = 0; axis < 3; ++axis) {
        group.counts[axis] = design_.counts[axis];
        group.per_cell[axis].at[1 + axis] = in_fixed_point(1);
    }
    std::vector<Spins> spins;
    for (int node = 0; node < cw_nodes(&group); ++node) {
        const Vector3 steps = steps_of(group, node);
        spins.push_back(
            extrapolated({0, steps[0] * design_.steps[1], steps[1] * design_.steps[2], steps[2] * design_.steps[3]},
                         metric.mean.time));
    }
    return spins;
}

void LatticeTables::link_nodes(std::size_t index, int member, std::span<const Spins> nodes, const GroupMetric& segment,
                               double mismatch) {
    const CwGroup& group = groups[index];
    const double bin = design_.bin_step();
    std::vector<Spins> wanted;
    Spins reach{}, squares{};
    for (const Spins& node : nodes) {
        wanted.push_back(
            segment.metric.coordinates_of(extrapolated(node, segment.mean.time - metrics[index].mean.time)));
        for (std::size_t order = 1; order < reach.size(); ++order) {
            reach[order] = std::max(reach[order], std::abs(wanted.back()[order]));
            squares[order] += wanted.back()[order] * wanted.back()[order] / static_cast<double>(nodes.size());
        }
    }
    Spins counts{}, steps{};
    for (std::size_t order = 1; order < reach.size(); ++order) {
        const double weight = segment.metric.weights[order];
        counts[order] = weight * weight * squares[order] > 1.5 * mismatch
                            ? std::max(2.0, steps_for(2 * weight * reach[order], mismatch))
                            : 1;
        steps[order] = 2 * reach[order] / counts[order];
    }

    struct Need {
        Spins coordinates{};
        int least = std::numeric_limits<int>::max(),
            most = std::numeric_limits<int>::min();  ///< Of its nodes' first bins
        int first = 0;
    };
    std::vector<Need> needs(static_cast<std::size_t>(counts[1] * counts[2] * counts[3]));
    std::vector<std::pair<int, int>> chosen;  // Each node's row, and its first bin
    for (const Spins& coordinates : wanted) {
        Spins rounded{};
        double row = 0;
        for (std::size_t order = 1; order < reach.size(); ++order) {
            const double step =
                counts[order] > 1
                    ? std::min(std::floor((coordinates[order] + reach[order]) / steps[order]), counts[order] - 1)
                    : 0;
            rounded[order] = (step - (counts[order] - 1) / 2) * steps[order];
            row = row * counts[order] + step;
        }
        const auto [number, first_bin] =
            chosen.emplace_back(static_cast<int>(row), static_cast<int>(std::lround(coordinates[0] / bin)));
        needs[number] = {rounded, std::min(needs[number].least, first_bin), std::max(needs[number].most, first_bin)};
    }
    for (Need& need : needs) {
        if (need.least > need.most) continue;
        need.coordinates[0] = need.least * bin;
        need.first = std::exchange(lattice.values, lattice.values + need.most - need.least + group.length);
        rows.push_back({static_cast<int>(index), group.first_segment + member, need.first, lattice.values - need.first,
                        segment.metric.spins_of(need.coordinates)});
    }
    for (std::size_t node = 0; node < chosen.size(); ++node) {
        const Need& need = needs[chosen[node].first];
        links[group.first_link + node * group.segments + member] = need.first + chosen[node].second - need.least;
    }
}

CwPlace LatticeTables::place_of(std::size_t group, const Vector3& offset, double delay) const {
    Spins coordinates = metrics[group].metric.coordinates_of(offset);
    coordinates[0] -= coordinates[1] * delay;
    CwPlace place{};
    for (std::size_t part = 0; part < coordinates.size(); ++part)
        place.at[part] = in_fixed_point(origins_[group].place[part] + coordinates[part] * origins_[group].scales[part]);
    return place;
}

const LatticeTables::Row& LatticeTables::row_at(int place) const {
    return std::ranges::upper_bound(rows, place, {}, &Row::first)[-1];
}

}  // namespace cwsearch
