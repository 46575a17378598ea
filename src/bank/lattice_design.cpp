#include "bank/lattice_design.hpp"

#include "bank/mismatch.hpp"
#include "support/portable_math.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// Fixed-point places are good to a sixteenth of a step over so many cells.
constexpr double most_cells = 4096;

/// The size of the fewest equal parts of `count` that have at most `most`.
double equal_part(double count, double most) {
    return std::ceil(count / std::ceil(count / std::max(std::floor(most), 1.0)));
}

}  // namespace

LatticeDesign::LatticeDesign(const MetricModel& model, const OrbitMetric& orbits, const LatticeChoice& choice)
    : oversampling_bits(choice.oversampling_bits), cell_bits(choice.cell_bits), model_(&model),
      has_own_rows_(model.samples().segments() == 1), mismatch_(choice.mismatch),
      widest_sky_box_(std::sqrt(12 * 0.25 * mismatch_ / antenna_mismatch)) {
    const Range& band = model.settings().spins[0];
    const double top = band.first + band.band;
    top_ranges = model.ranges_between(std::max(band.first, top / zone_ratio), top).front();
    top_frequency = model.highest_frequency(top_ranges);
    if (has_own_rows_) {
        oversampling_bits = 0;
        cell_bits = {};
    }

    const Vector3& scales = model.sky().metric().scales;
    for (std::size_t axis = 0; axis < 3; ++axis)
        sky_box_[axis] = (has_own_rows_ ? 1 : choice.box[3 + axis]) * std::sqrt(12 * mismatch_) / (scales[axis] + 1e-9);
    const SkyLattice sky = sky_for(top_frequency);
    Spins sky_padding{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double whole = top_frequency * model.sky().extent()[axis];
        const double step = whole / (sky.boxes[axis] * sky.cells_per_box[axis]);
        // Lower bands take the same boxes in f n or smaller ones, and steps that differ by rounding.
        sky_box_[axis] = whole / sky.boxes[axis] * (1 + 1e-9);
        extents[3 + axis] = has_own_rows_ ? 0 : sky_box_[axis];
        const Spins shear = model.aligned_with_sky(axis);
        const double widest_step = std::min(sky_box_[axis], 1.25 * std::sqrt(12 * mismatch_) / (scales[axis] + 1e-9));
        for (std::size_t order = 0; order < shear.size(); ++order)
            sky_padding[order] += std::abs(shear[order]) * widest_step / 2;
        // The sphere has two dimensions, so the axis that it crosses most steeply adds little.
        loss += portable::pow(scales[axis] * step, 2) / 12 * (axis == 2 ? 0.3 : 1) +
                antenna_mismatch * portable::pow(sky_box_[axis] / top_frequency, 2) / 18;
        dimensions += axis < 2 && sky.boxes[axis] * sky.cells_per_box[axis] > 1 ? 1 : 0;
    }
    const OrbitLattice orbit(orbits, top_frequency, mismatch_);
    loss += orbit.loss;
    dimensions += orbit.dimensions;
    lay_spins(choice, sky_padding);
}

void LatticeDesign::lay_spins(const LatticeChoice& choice, const Spins& sky_padding) {
    const Spins& weights = model_->metric().weights;
    padding = sky_padding;
    for (std::size_t order = 3; order > 0; --order) {
        const std::size_t axis = order - 1;
        const double width = top_ranges.most[order] - top_ranges.least[order] + 2 * padding[order];
        const double wanted = steps_for(weights[order] * width, mismatch_);
        while (axis < 2 && cell_bits[axis] > 0 && (1 << cell_bits[axis]) > std::min(wanted, choice.box[axis]))
            --cell_bits[axis];
        const double cell = axis < 2 ? 1 << cell_bits[axis] : 1;
        const double cells = std::ceil(wanted / cell);
        const double cells_in_box = equal_part(cells, std::min(choice.box[axis] / cell, most_cells));
        counts[axis] = static_cast<int>(cells_in_box * cell);
        steps[order] = width / (std::ceil(cells / cells_in_box) * counts[axis]);
        extents[axis] = (cells_in_box - 1) * cell * steps[order];
        const Spins shear = model_->aligned(order);
        for (std::size_t lower = 0; lower < order; ++lower)
            padding[lower] += std::abs(shear[lower]) * cell * steps[order] / 2;
        loss += portable::pow(weights[order] * steps[order], 2) / 12;
        dimensions += wanted > 1 ? 1 : 0;
    }
    steps[0] = std::sqrt(12 * mismatch_) / weights[0];
    const double width = model_->settings().spins[0].band + 2 * padding[0];
    const double bins = std::max(1.0, std::ceil(width / steps[0]));
    loss += portable::pow(weights[0] * std::min(steps[0], width), 2) / 12;
    dimensions += bins > 1 ? 1 : 0;
    const double chunk_bins = equal_part(bins, choice.tile_bins * std::floor(choice.tiles));
    tiles = static_cast<int>(std::ceil(chunk_bins / choice.tile_bins));
    tile_bins = static_cast<int>(std::ceil(chunk_bins / tiles));
}

std::array<SpinAxis, 4> LatticeDesign::axes_for(const SpinBox& ranges) const {
    std::array<SpinAxis, 4> axes;
    for (std::size_t order = 0; order < axes.size(); ++order) {
        const double width = ranges.most[order] - ranges.least[order] + 2 * padding[order];
        const double cell = order == 1 || order == 2 ? 1 << cell_bits[order - 1] : 1;
        const double count = steps[order] > 0 ? std::max(1.0, std::ceil(width / steps[order] / cell - 1e-6)) * cell : 1;
        axes[order] = {(ranges.least[order] + ranges.most[order]) / 2 - (count - 1) / 2 * steps[order], steps[order],
                       count};
    }
    return axes;
}

SkyLattice LatticeDesign::sky_for(double frequency) const {
    SkyLattice sky;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double extent = model_->sky().extent()[axis];
        if (extent == 0) continue;
        const double cells = steps_for(frequency * extent * model_->sky().metric().scales[axis], mismatch_);
        sky.boxes[axis] = std::ceil(extent / std::min(sky_box_[axis] / frequency, widest_sky_box_));
        if (!has_own_rows_) sky.cells_per_box[axis] = std::ceil(cells / sky.boxes[axis]);
    }
    return sky;
}

NodeLattice::NodeLattice(const GroupMetric& group, const LatticeDesign& design, double mismatch) {
    using Column = std::array<double, box_axes>;
    std::array<Column, 4> columns{};  // Each coordinate's change across the box, along each axis
    for (std::size_t order = 0; order < columns.size(); ++order)
        for (std::size_t axis = 0; axis < box_axes; ++axis)
            columns[order][axis] = group.slopes[axis][order] * design.extents[axis];
    const auto product = [](const Column& one, const Column& other) {
        double sum = 0;
        for (std::size_t axis = 0; axis < box_axes; ++axis) sum += one[axis] * other[axis];
        return sum;
    };
    const auto width_of = [](const Column& column, std::size_t first = 0) {
        double sum = 0;
        for (std::size_t axis = first; axis < box_axes; ++axis) sum += std::abs(column[axis]);
        return sum;
    };
    const Spins& weights = group.metric.weights;
    loss = portable::pow(weights[0] * design.bin_step(), 2) / 12;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Column& column = columns[axis + 1];
        const double variance = weights[axis + 1] * weights[axis + 1] * product(column, column) / 12;
        if (variance > 1.5 * mismatch)
            counts[axis] = std::max(2.0, steps_for(weights[axis + 1] * width_of(column), mismatch));
        steps[axis] = width_of(column) / counts[axis];
        loss += counts[axis] > 1 ? portable::pow(weights[axis + 1] * steps[axis], 2) / 12 : variance;
        if (counts[axis] == 1) continue;
        // Templates that share a node's spin-downs lie near each other in frequency too, so its row can be short.
        slopes[axis] = product(columns[0], column) / product(column, column);
        for (std::size_t along = 0; along < box_axes; ++along) columns[0][along] -= slopes[axis] * column[along];
        spread += std::abs(slopes[axis]) * steps[axis] * 1.2;
    }
    if (counts[0] > 1 && counts[1] > 1) {
        const double shear = product(columns[1], columns[2]) / product(columns[2], columns[2]);
        Column rest = columns[1];
        for (std::size_t along = 0; along < box_axes; ++along) rest[along] -= shear * columns[2][along];
        used_share = std::min((width_of(rest) + std::abs(shear) * steps[1] + steps[0]) / width_of(columns[1]), 1.0);
    }
    // A sky offset's part in f1dot holds at the detector's time, which differs from the source's.
    constexpr double most_delay = 515;
    spread += width_of(columns[0]) + width_of(columns[1], 3) * most_delay;
    for (std::size_t axis = 0; axis < 2; ++axis)
        spread += std::abs(group.cell_slopes[axis][0]) * design.steps[axis + 1] * ((1 << design.cell_bits[axis]) - 1);
}

}  // namespace cwsearch
