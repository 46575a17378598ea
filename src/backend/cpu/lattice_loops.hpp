// The CPU's inner loops for the templates of a metric bank.
#pragma once

#include "backend/lattice_sweep.hpp"

namespace cwsearch::cpu {

/// One sweep over one tile of a job.
struct LatticeTile {
    const Job& job;
    int cell;
    const float* rows;
    std::ptrdiff_t channel_stride;
    /// For each bound, the nodes' bytes, and the same pooled.
    std::array<CwByte*, CW_MAX_BOUNDS> bytes{}, pooled{};
};

/// Fills in a bound's codes of the rows' values [first, end).
void encode_rows(const LatticeTile& tile, const CwBound& bound, int first, int end, CwCode* codes);

/// From the rows' codes, fills in one bound's bytes of the nodes [first, end) of a group. `scratch` holds twice the
/// group's length, and `overread` more for each.
void encode_nodes(const LatticeTile& tile, const LatticeSweep& sweep, std::size_t bound, int group, int first, int end,
                  const CwCode* codes, CwByte* scratch);

/// A batch is a few neighbouring lines, which read nearly the same bytes.
int line_batches(const CwLattice& lattice);

/// Offers each template of a batch that may enter the sweep's lists. `toplists` are those of the tile's bands.
LatticeSweep::Passes screen_batch(const LatticeTile& tile, LatticeSweep& sweep, int batch,
                                  std::span<Toplists* const> toplists);

}  // namespace cwsearch::cpu
