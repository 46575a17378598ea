#include "plan/lattice_costs.hpp"

#include "plan/transforms.hpp"
#include "support/portable_math.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

/// For a value of a coherent row in each channel, for a row, and for a link.
constexpr double row_value_cost = 0.4, row_cost = 400, link_cost = 8;

/// What a row's FFT costs beside a plain one, since most of its input is zeros.
constexpr double padded_share = 0.5;

/// About how many of the cells in a box with these counts the sphere passes through.
double cells_on_sphere(const Vector3& counts, const SkyFrame& frame) {
    const double sheets = frame.low()[2] < 0 && frame.low()[2] + frame.extent()[2] > 0 ? 1 + frame.extent()[2] / 4 : 1;
    return std::min(sheets * (counts[0] * counts[1] + (counts[2] - 1) * (counts[0] + counts[1]) / 2),
                    counts[0] * counts[1] * counts[2]);
}

}  // namespace

/// Sums over the groups, for one tile.
struct LatticeCostModel::TileCosts {
    double nanoseconds = 0;
    double row_values = 0, rows = 0, node_values = 0, piece_values = 0, links = 0;
    double spread_hertz = 0, most_spread_hertz = 0, most_drift_hertz = 0;
    double loss = 0;
    double margin = 0;
    double sky_shift = 0;  ///< The most that the sky box spans in a group's frequency [Hz]
};

PooledGroup pooled_group(const GroupMetric& group, const LatticeDesign& design, double count) {
    const double bin = design.bin_step();
    // A segment of length T has the weight pi T / sqrt(3) in frequency.
    return {count,
            static_cast<double>(group.end - group.first),
            {group.cell_slopes[0][0] * design.steps[1] / bin, group.cell_slopes[1][0] * design.steps[2] / bin},
            group.metric.weights[0] * bin * std::numbers::sqrt3 / std::numbers::pi};
}

LatticeCostModel::LatticeCostModel(const MetricGeometry& geometry, const Observation& observation,
                                   const PlanSettings& settings, const MotionLimits& motion,
                                   const SegmentGroups& groups)
    : geometry_(geometry), observation_(observation), settings_(settings),
      direct_(direct_method(observation, settings.ranking.channels > 1, settings.least_terms, 0)),
      longest_span_(std::ranges::max(emission_spans(observation, motion))) {
    constexpr std::size_t most_sampled = 8;
    const std::size_t count = std::min(groups.size(), most_sampled);
    for (std::size_t sample = 0; sample < count; ++sample) {
        const auto [first, end] = groups[(2 * sample + 1) * groups.size() / (2 * count)];
        const std::size_t segment = first + (end - first) / 4;
        sampled_.push_back(
            {{geometry.model, first, end}, {geometry.model, segment, segment + 1}, static_cast<double>(end - first)});
    }
    double segments = 0;
    for (const SampledGroup& sampled : sampled_) segments += sampled.count;
    for (SampledGroup& sampled : sampled_) sampled.count = static_cast<double>(observation.segments.size()) / segments;
}

void LatticeCostModel::add_group(const SampledGroup& sampled, const LatticeChoice& choice, const LatticeDesign& design,
                                 TileCosts& tile) const {
    const GroupMetric& group = sampled.group;
    const auto members = static_cast<double>(group.end - group.first);
    const double segments = members * sampled.count;
    const double bin = design.bin_step();
    const double tile_length = std::ldexp(design.tile_bins, design.oversampling_bits) + CW_NODE_ALIGNMENT / 2.0;

    NodeLattice rows(sampled.segment, design, choice.row_share * choice.mismatch);
    if (design.has_own_rows()) {
        rows.spread = rows.loss = 0;
        for (std::size_t axis = 0; axis < 3; ++axis) {
            rows.steps[axis] *= rows.counts[axis] / design.counts[axis];
            rows.counts[axis] = design.counts[axis];
        }
    }
    const NodeLattice nodes = members > 1 ? NodeLattice(group, design, choice.node_share * choice.mismatch) : rows;
    double loss = nodes.loss + (members > 1 ? rows.loss : 0);
    const SkyLattice sky = design.sky_for(design.top_frequency);
    double all_frequencies = 0, sky_shift = 0;
    for (std::size_t axis = 0; axis < box_axes; ++axis) {
        const double shift = std::abs(sampled.segment.slopes[axis][0]) * design.extents[axis];
        all_frequencies += shift;
        if (axis < 3) continue;
        sky_shift += shift;
        loss += group.residual[axis - 3] * portable::pow(design.extents[axis], 2) *
                (1 - 1 / portable::pow(sky.cells_per_box[axis - 3], 2)) / 12;
    }
    for (std::size_t axis = 0; axis < 2; ++axis)
        for (std::size_t order = 1; order < 4; ++order)
            loss += portable::pow(group.metric.weights[order] * group.cell_slopes[axis][order] * design.steps[axis + 1],
                                  2) *
                    ((1 << 2 * design.cell_bits[axis]) - 1) / 12;

    const Resolution resolution(bin, longest_span_, choice.longest_taper);
    const Spins widths{0, rows.steps[0] * (rows.counts[0] - 1), rows.steps[1] * (rows.counts[1] - 1),
                       rows.steps[2] * (rows.counts[2] - 1)};
    const double drift = extrapolated(widths, resolution.reach() / resolution.bin_width)[0] / 2;
    const double margin = resolution.margin(drift);
    const double block = std::max<double>(choice.block_length, shortest_block(margin));
    const double row_length = tile_length + (rows.spread + (members > 1 ? nodes.spread / 2 : 0)) / bin;
    const double row_count = segments * std::min(rows.count(), nodes.count());
    const double node_values = sampled.count * nodes.count() * (tile_length + nodes.spread / bin);
    const double used_share = nodes.used_share;
    const CwGeometry& geometry = direct_.shape.geometry;
    const double blocks = row_length * resolution.decimation / (block - 2 * margin) + 1;
    tile.nanoseconds +=
        row_count * (row_cost +
                     blocks * block * 2 * geometry.streams * cost::short_point(static_cast<int>(block)) * padded_share +
                     row_length * geometry.channels * row_value_cost) +
        used_share * node_values * (screen_cost::node_value + members * screen_cost::node_term) +
        used_share * segments * nodes.count() * link_cost;
    tile.rows += row_count;
    tile.row_values += row_count * row_length;
    tile.node_values += node_values;
    tile.piece_values += sampled.count * nodes.count() *
                         (std::min<double>(tile_length, least_piece_bytes + CW_NODE_ALIGNMENT) + nodes.spread / bin);
    tile.links += segments * nodes.count();
    tile.spread_hertz += segments * all_frequencies;
    tile.most_spread_hertz = std::max(tile.most_spread_hertz, all_frequencies + 2 * drift);
    tile.most_drift_hertz = std::max(tile.most_drift_hertz, drift);
    tile.margin = std::max(tile.margin, margin);
    tile.sky_shift = std::max(tile.sky_shift, sky_shift);
    tile.loss += loss * segments / static_cast<double>(observation_.segments.size());
}

LatticeCosts LatticeCostModel::of(const LatticeChoice& choice) const {
    const MetricModel& model = geometry_.model;
    const LatticeDesign design(model, geometry_.orbits, choice);
    TileCosts tile;
    std::vector<PooledGroup> pooled;
    for (const SampledGroup& sampled : sampled_) {
        add_group(sampled, choice, design, tile);
        pooled.push_back(pooled_group(sampled.group, design, sampled.count));
    }

    const Range& band = model.settings().spins[0];
    SpinBox ranges = design.top_ranges;
    ranges.least[0] = band.first;
    const std::array<SpinAxis, 4> axes = design.axes_for(ranges);
    const SkyLattice sky = design.sky_for(design.top_frequency);
    LatticeCosts costs{.sky_boxes = cells_on_sphere(sky.boxes, model.sky()),
                       .loss = design.loss + tile.loss,
                       .dimensions = design.dimensions};
    costs.frequencies = axes[0].count;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        costs.steps[axis] = axes[axis + 1].count;
        costs.steps[3 + axis] = sky.boxes[axis] * sky.cells_per_box[axis];
    }
    const double orbits = OrbitLattice(geometry_.orbits, design.top_frequency, choice.mismatch).count();
    const double points = cells_on_sphere(
        {sky.boxes[0] * sky.cells_per_box[0], sky.boxes[1] * sky.cells_per_box[1], sky.boxes[2] * sky.cells_per_box[2]},
        model.sky());
    double chunks = costs.sky_boxes * orbits * std::ceil(axes[0].count / (design.tiles * design.tile_bins));
    costs.templates = points * orbits * axes[0].count;
    for (std::size_t order = 1; order < axes.size(); ++order) {
        chunks *= std::ceil(axes[order].count / design.counts[order - 1]);
        costs.templates *= axes[order].count;
    }

    // A list's threshold rises as it fills. A job of a large campaign fills a list of its own.
    constexpr double templates_in_a_job = 1e13;
    const Ranking& ranking = settings_.ranking;
    const auto segments = static_cast<int>(observation_.segments.size());
    const double kept = static_cast<double>(ranking.capacity) *
                        (settings_.toplist_band > 0 ? std::max(band.band / settings_.toplist_band, 1.0) : 1);
    const double strength = std::max(strength_at(3 * kept / std::min(costs.templates, templates_in_a_job), segments),
                                     (ranking.least_sum - 4.0 * segments) / std::sqrt(8.0 * segments));
    const double screening = choose_bundle(bundle_options(pooled, design.cell_bits, design.oversampling_bits),
                                           static_cast<int>(choice.groups.size()), segments, design.tile_bins, strength)
                                 .nanoseconds;

    const Resolution resolution(design.bin_step(), longest_span_, choice.longest_taper);
    const CwGeometry& geometry = direct_.shape.geometry;
    const double hertz = design.tiles * design.tile_bins * design.steps[0];
    const double sft_bins = (hertz + tile.most_spread_hertz) * observation_.sft_seconds + 2 * direct_.guard;
    const double long_length = smooth_length(sft_bins / observation_.sft_seconds / resolution.bin_width);
    const double block = std::max<double>(choice.block_length, shortest_block(tile.margin));
    const double blocks =
        (segments * hertz + tile.spread_hertz) / resolution.bin_width / (block - 2 * tile.margin) + segments;
    const double setup =
        cost::resampling(observation_, geometry.streams, long_length * resolution.bin_width,
                         observation_.sfts() * sft_bins, long_length, blocks, static_cast<int>(block)) +
        points / costs.sky_boxes * (300 + 30.0 * static_cast<double>(choice.groups.size())) +
        30 * tile.rows * design.tiles;
    costs.chunk_nanoseconds = setup + design.tiles * tile.nanoseconds + screening * costs.templates / chunks;
    costs.nanoseconds = chunks * costs.chunk_nanoseconds;
    costs.chunk_bytes =
        sizeof(CwComplex) * 2 * geometry.streams * blocks * block * 2 * resolution.reach() +
        (sizeof(float) * geometry.channels + sizeof(CwCode)) * tile.row_values + 2 * tile.piece_values +
        sizeof(int) * tile.links +
        sizeof(CwPlace) * static_cast<double>(choice.groups.size()) * sky.cells_per_box[0] * sky.cells_per_box[1] * 2;

    // A chunk's sky offsets are taken at its middle frequency, which must serve its edges to a fraction of a step.
    const double sky_error =
        tile.sky_shift / 2 * hertz / 2 / std::max(band.first, design.top_frequency / 4) / (0.15 * design.steps[0]);
    // Longer rows of nodes leave the cache.
    constexpr double most_node_bins = 3200;
    constexpr double most_node_values = 1e8, most_sft_bins = 700, most_spectra = 1 << 15, most_cells_in_a_box = 1 << 14,
                     most_spread_bins = 1 << 14;
    for (const double ratio :
         {tile.most_drift_hertz * observation_.sft_seconds / most_drift_bins, sky_error,
          hertz * observation_.sft_seconds / most_sft_bins, tile.rows * design.tiles / most_spectra,
          tile.margin / most_margin * 2, std::ldexp(design.tile_bins, design.oversampling_bits) / most_node_bins,
          tile.node_values / most_node_values, long_length / most_long_length * 2,
          sky.cells_per_box[0] * sky.cells_per_box[1] * sky.cells_per_box[2] / most_cells_in_a_box,
          tile.node_values / std::max(tile.links * static_cast<double>(choice.groups.size()) / segments, 1.0) /
              (most_spread_bins + std::ldexp(design.tile_bins, design.oversampling_bits)),
          costs.templates / chunks / design.tiles / design.tile_bins / (1 << 28)})
        costs.excess *= std::max(ratio, 1.0);
    return costs;
}

}  // namespace cwsearch
