#pragma once

#include "backend/job.hpp"
#include "kernels/arguments.h"

namespace cwsearch {

/// Modest, so that several tasks share a card.
inline constexpr std::uint64_t default_memory_budget = std::uint64_t{256} << 20;

struct MemoryRequest {
    /// 0 stands for the default, within what is free, and raised if the search cannot run in less.
    std::uint64_t budget = 0;
    /// How often to quarter the memory, as far as the search allows, after allocations failed.
    int shrinks = 0;
};

/// The size of every buffer of a GPU engine, fixed before the first allocation.
struct DeviceLayout {
    enum Buffer {
        sfts,
        variances,
        first_bins,
        outcome,
        // Resampling
        segments,  ///< And the rest of a job
        location,
        spans,
        tasks,
        block_segments,
        shifts,
        offsets,
        short_batch,
        fft_scratch,
        series,
        powers,
        responses,
        rows,
        band_thresholds,
        survivors,
        // The direct method, whose buffers take the place of those above
        templates,
        locations,
        states,
        weights,
        first_sfts,
        direct_results,
        buffers,
        // These borrow a buffer while it is idle.
        long_batch = rows,
        pooled = short_batch
    };
    /// The least holds the largest block of templates.
    static constexpr int least_survivors = 1 << 13;
    static constexpr int most_survivors = 1 << 16;
    /// A tile of a metric bank with toplist bands has so many sets of thresholds.
    static constexpr int lattice_thresholds = 128;

    std::array<std::uint64_t, buffers> bytes{};
    std::uint64_t fft_tables = 0;
    /// Cells whose rows of 2F are held at once.
    int resident_cells = 1;
    /// If fewer than all, SFTs are sent a few segments at a time for each job.
    int resident_sfts = 0;
    /// Room for so many bounds of one cell, or for one bound of so many cells.
    int pooled_sets = 1;
    /// The frequencies of a metric bank's tile whose nodes are held at once.
    int piece_bins = 1;
    int survivor_capacity = least_survivors;
    CwJobPlaces places{};
    CwLatticePlaces lattice_places{};

    std::uint64_t peak() const;
};

struct DeviceLimits {
    std::uint64_t budget = default_memory_budget;
    std::uint64_t largest_allocation = ~std::uint64_t{0};
    std::uint64_t fft_scratch = 0;  ///< Of the short FFTs
    std::uint64_t fft_tables = 0;
    std::uint64_t long_fft_scratch = 0;
};

/// Both as in CwScreenArguments, for rows of `bins` frequencies and `spread` more bins.
inline int fold_bins(int bins) { return (bins + 16 * CW_FOLDS - 1) / (16 * CW_FOLDS) * 16; }
inline int pooled_stride(int bins, int spread) { return fold_bins(bins) + (spread + 15) / 16 * 16; }

/// As in CwTileArguments. Lanes past the end of a strip still load, and their results are dropped.
inline int first_node_byte(const CwLattice& lattice) { return (lattice.values / 128 + 1) * 128 * int{sizeof(CwCode)}; }
inline int node_byte_stride(const CwLattice& lattice, int piece_bins) {
    return lattice.bytes - lattice.nodes * spared_bytes(lattice, piece_bins) + 2 * CW_SCREEN_STRIP(CW_STRIP_LANES(256));
}

/// The fastest layout within the limits, or else the smallest, whose peak then exceeds the budget.
DeviceLayout device_layout(const Shape& shape, const DeviceLimits& limits);

}  // namespace cwsearch
