#include "backend/device_layout.hpp"

#include "backend/screen.hpp"
#include "kernels/barycentre.h"

#include <algorithm>
#include <numeric>

namespace cwsearch {

std::uint64_t DeviceLayout::peak() const {
    const auto total = [&](Buffer first, Buffer end) {
        return std::accumulate(bytes.begin() + first, bytes.begin() + end, std::uint64_t{0});
    };
    return total(sfts, segments) + fft_tables + std::max(total(segments, templates), total(templates, buffers));
}

namespace {

std::uint64_t point_bytes(const Shape& shape) { return sizeof(CwComplex) * 2 * shape.geometry.streams; }

std::uint64_t batch_bytes(const Shape& shape) {
    return point_bytes(shape) * shape.blocks_per_transform * shape.geometry.block_length;
}

std::uint64_t pooled_bytes(const Shape& shape, const DeviceLayout& layout) {
    const int sets = layout.pooled_sets;
    // A sample has nodes of its own, which fit in this much.
    constexpr int sample_bytes = 1 << 19;
    if (shape.has_lattice())
        return first_node_byte(shape.lattice) +
               2ULL * sets * std::max(node_byte_stride(shape.lattice, layout.piece_bins), sample_bytes);
    return sizeof(CwFoldCodes) * 2 * shape.segments * sets * pooled_stride(shape.bins, shape.row_spread);
}

void size_buffers(DeviceLayout& layout, const Shape& shape, const DeviceLimits& limits) {
    using enum DeviceLayout::Buffer;
    const CwGeometry& geometry = shape.geometry;
    const std::uint64_t segment_count = shape.segments;
    auto& bytes = layout.bytes = {};
    bytes[sfts] = sizeof(CwComplex) * layout.resident_sfts * shape.bins_per_sft;
    bytes[variances] = sizeof(CwVariance) * layout.resident_sfts * shape.bins_per_sft;
    bytes[first_bins] = sizeof(int) * shape.sfts;
    bytes[outcome] = sizeof(CwOutcome);
    if (geometry.long_length > 0) {
        const std::uint64_t point = point_bytes(shape);
        const std::uint64_t cell_rows = sizeof(float) * segment_count * geometry.row_stride;
        const std::uint64_t spectrum_count = shape.spectra;
        const auto append = [&](std::uint64_t size) {
            return static_cast<int>(std::exchange(bytes[segments], bytes[segments] + (size + 15) / 16 * 16));
        };
        append(sizeof(CwSegment) * segment_count);
        layout.places = {append(sizeof(std::uint64_t) * shape.cells), append(sizeof(CwSpectrum) * spectrum_count),
                         append(sizeof(int) * spectrum_count)};
        const CwLattice& lattice = shape.lattice;
        layout.lattice_places = {append(sizeof(std::uint64_t) * lattice.points),
                                 append(sizeof(CwGroup) * lattice.groups), append(sizeof(int) * shape.links),
                                 append(sizeof(CwPlace) * lattice.points * lattice.groups)};
        bytes[location] = sizeof(CwArrival) * shape.sfts;
        bytes[spans] = sizeof(CwSpan) * shape.sfts;
        bytes[tasks] = sizeof(CwTask) * shape.tasks;
        bytes[block_segments] = sizeof(int) * shape.blocks;
        bytes[shifts] = bytes[offsets] = sizeof(int) * shape.fine_points * segment_count;
        const std::uint64_t long_bytes = point * shape.segments_per_transform * geometry.long_length;
        // It is also the long FFTs' scratch, which keeps the total the same for nearly every FFT library.
        bytes[short_batch] =
            std::max({batch_bytes(shape), long_bytes, limits.long_fft_scratch, pooled_bytes(shape, layout)});
        bytes[fft_scratch] = limits.fft_scratch;
        bytes[series] = point * shape.blocks * geometry.support;
        bytes[powers] = sizeof(float) * shape.blocks;
        bytes[responses] = sizeof(CwResponse) * shape.knots * geometry.channels;
        bytes[rows] = std::max(cell_rows * geometry.channels * layout.resident_cells, long_bytes);
        bytes[band_thresholds] =
            sizeof(Thresholds) * (shape.has_lattice() ? DeviceLayout::lattice_thresholds : shape.toplist_bands);
        bytes[survivors] = sizeof(Candidate) * layout.survivor_capacity;
    }
    const std::uint64_t channels = 1 + geometry.detectors;
    bytes[templates] = sizeof(CwTemplate) * shape.direct_templates;
    bytes[locations] = sizeof(CwLocation) * shape.direct_templates;
    bytes[states] = sizeof(CwDetectorState) * shape.sfts;
    bytes[weights] = sizeof(float) * shape.sfts;
    bytes[first_sfts] = sizeof(int) * (segment_count * geometry.detectors + 1);
    bytes[direct_results] = sizeof(float) * shape.direct_templates * segment_count * channels;
}

}  // namespace

DeviceLayout device_layout(const Shape& shape, const DeviceLimits& limits) {
    DeviceLayout layout{.fft_tables = limits.fft_tables, .resident_sfts = shape.sfts};
    const auto fits = [&] {
        size_buffers(layout, shape, limits);
        return layout.peak() <= limits.budget && std::ranges::max(layout.bytes) <= limits.largest_allocation;
    };
    // Holding all SFTs saves most, because it spares a transfer for every job.
    layout.piece_bins = std::min(shape.lattice.tile_bins, least_piece_bytes >> shape.lattice.oversampling_bits);
    while (!fits() && layout.resident_sfts > shape.sfts_in_a_segment)
        layout.resident_sfts = std::max(shape.sfts_in_a_segment, layout.resident_sfts / 2);
    if (shape.geometry.long_length == 0) return layout;
    layout.pooled_sets = Sweep::held_bounds(shape);
    while (!fits() && layout.pooled_sets > 1) --layout.pooled_sets;
    layout.survivor_capacity = DeviceLayout::most_survivors;
    while (!fits() && layout.survivor_capacity > DeviceLayout::least_survivors) layout.survivor_capacity /= 2;

    if (const int least_piece = layout.piece_bins, tile_bins = shape.lattice.tile_bins; shape.has_lattice())
        for (int pieces = 1;; ++pieces) {
            layout.piece_bins = std::max((tile_bins + pieces - 1) / pieces, least_piece);
            if (fits() || layout.piece_bins == least_piece) break;
        }

    const auto hold = [&, bounds = layout.pooled_sets](int cells) {
        layout.resident_cells = cells;
        layout.pooled_sets = shape.has_lattice() ? bounds : std::max(cells, bounds);
    };
    // Kernels find a place in the rows with 32 bits.
    constexpr std::uint64_t most_row_bytes = std::uint64_t{sizeof(float)} << 31;
    for (hold(shape.cells);
         (!fits() || layout.bytes[DeviceLayout::rows] > most_row_bytes) && layout.resident_cells > 1;)
        hold(layout.resident_cells - 1);
    // Equal rounds need no more launches, and less memory.
    const int rounds = (shape.cells + layout.resident_cells - 1) / layout.resident_cells;
    hold((shape.cells + rounds - 1) / rounds);
    return layout;
}

}  // namespace cwsearch
