// The CPU's inner loops for the templates of a metric bank.
#pragma once

#include "backend/band_parts.hpp"
#include "backend/cpu/node_rings.hpp"
#include "backend/lattice_sweep.hpp"

namespace cwsearch::cpu {

/// So many bundles of a line share their limits.
inline constexpr int run_positions = 64;

/// One sweep over one tile of a job.
struct LatticeTile {
    const Job& job;
    int cell;
    const float* rows;
    std::ptrdiff_t channel_stride;
    const int* first_bytes;  ///< Of each node
    BandPart part{};         ///< That is being screened
    /// What each line of a bundle adds to the frequency of its first, for each of CW_MAX_GROUPS groups.
    std::vector<unsigned> member_shifts{};
    /// The toplist bands of each run of `run_positions` bundles, within the part, and counted from the tile's first.
    std::vector<BandRun> run_bands{};
    /// For each bound: the rows' codes, the nodes' bytes, and the same pooled.
    std::array<CwCode*, CW_MAX_BOUNDS> codes{};
    std::array<CwByte*, CW_MAX_BOUNDS> bytes{}, pooled{};
};

/// Fills in a bound's codes of the rows' values [first, end).
void encode_rows(const LatticeTile& tile, const CwBound& bound, int first, int end, CwCode* codes);

/// From the rows' codes, fills in one bound's bytes of some nodes. `scratch` holds two rows, and `overread` more for
/// each.
void encode_nodes(const LatticeTile& tile, const LatticeSweep& sweep, std::size_t bound,
                  std::span<const NodeRings::Node> nodes, CwByte* scratch);

/// Offers each template that may enter the sweep's lists, of `width` values of f1dot by `height` of f2dot from a
/// corner. `toplists` are those of the tile's bands.
LatticeSweep::Passes screen_batch(const LatticeTile& tile, LatticeSweep& sweep, CwLine corner, int width, int height,
                                  std::span<Toplists* const> toplists);

}  // namespace cwsearch::cpu
