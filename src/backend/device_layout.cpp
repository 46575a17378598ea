#include "backend/device_layout.hpp"

#include "backend/screen.hpp"
#include "kernels/arguments.h"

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

DeviceLayout layout_with(const Shape& shape, const DeviceLimits& limits, int resident_cells, int resident_sfts,
                         int least_bounds) {
    using enum DeviceLayout::Buffer;
    const CwGeometry& geometry = shape.geometry;
    const std::uint64_t segment_count = shape.segments;
    DeviceLayout layout{{}, limits.fft_tables, resident_cells, resident_sfts, std::max(resident_cells, least_bounds)};
    auto& bytes = layout.bytes;
    bytes[sfts] = sizeof(CwComplex) * resident_sfts * shape.bins_per_sft;
    bytes[first_bins] = sizeof(int) * shape.sfts;
    bytes[outcome] = sizeof(CwOutcome);
    if (geometry.long_length > 0) {
        const std::uint64_t point = sizeof(CwComplex) * 2 * geometry.streams;
        const std::uint64_t cell_rows = sizeof(float) * segment_count * geometry.row_stride;
        bytes[segments] = sizeof(CwSegment) * segment_count;
        const std::uint64_t spectrum_count = shape.cells * segment_count * geometry.interleave;
        bytes[track] = sizeof(CwArrival) * shape.sfts;
        bytes[spans] = sizeof(CwSpan) * shape.sfts;
        bytes[spectra] = sizeof(CwSpectrum) * spectrum_count;
        bytes[first_tasks] = sizeof(int) * (spectrum_count + 1);
        bytes[tasks] = sizeof(CwTask) * shape.tasks;
        bytes[block_segments] = sizeof(int) * shape.blocks;
        bytes[first_indices] = sizeof(std::uint64_t) * shape.cells;
        bytes[shifts] = bytes[offsets] = sizeof(int) * shape.fine_points * segment_count;
        const std::uint64_t long_bytes = point * shape.segments_per_transform * geometry.long_length;
        // It is also the long FFTs' scratch, which keeps the total the same for nearly every FFT library.
        bytes[short_batch] = std::max({point * shape.blocks_per_transform * geometry.block_length, long_bytes,
                                       limits.long_fft_scratch, sizeof(Candidate) * DeviceLayout::survivor_capacity});
        bytes[fft_scratch] = limits.fft_scratch;
        bytes[series] = point * shape.blocks * geometry.support;
        bytes[powers] = sizeof(float) * shape.blocks;
        bytes[rows] = std::max(cell_rows * geometry.channels * resident_cells, long_bytes);
        // Lanes past the end of a strip still load, and their results are dropped.
        bytes[pooled] = cell_rows * layout.pooled_sets + sizeof(CwCode) * CW_STRIP_LANES(256) * CW_STRIP_VALUES;
    }
    const std::uint64_t channels = 1 + geometry.detectors;
    bytes[templates] = sizeof(CwTemplate) * shape.direct_templates;
    bytes[arrivals] = sizeof(CwArrival) * shape.direct_tracks * shape.sfts;
    bytes[responses] = sizeof(CwResponse) * shape.direct_tracks * segment_count * channels;
    bytes[first_sfts] = sizeof(int) * (segment_count * geometry.detectors + 1);
    bytes[direct_results] = sizeof(float) * shape.direct_templates * segment_count * channels;
    return layout;
}

}  // namespace

DeviceLayout device_layout(const Shape& shape, const DeviceLimits& limits) {
    int bounds = 1;
    const auto fits = [&](int cells, int sfts) {
        const DeviceLayout layout = layout_with(shape, limits, cells, sfts, bounds);
        return layout.peak() <= limits.budget && std::ranges::max(layout.bytes) <= limits.largest_allocation;
    };
    // Holding all SFTs saves most, because it spares a transfer for every job.
    int sfts = shape.sfts;
    while (sfts > shape.sfts_in_a_segment && !fits(1, sfts)) sfts = std::max(shape.sfts_in_a_segment, sfts / 2);
    bounds = Sweep::most_bounds(shape.geometry.channels);
    while (bounds > 1 && !fits(1, sfts)) --bounds;
    int cells = std::max(shape.cells, 1);
    while (cells > 1 && !fits(cells, sfts)) --cells;
    // Equal batches need no more launches, and less memory.
    const int batches = (shape.cells + cells - 1) / cells;
    if (batches > 0) cells = (shape.cells + batches - 1) / batches;
    return layout_with(shape, limits, cells, sfts, bounds);
}

}  // namespace cwsearch
