// Beside a line, one toplist band's thresholds may be a hundred times its neighbour's. No codes resolve both, so a
// metric bank's tile is then screened in parts.
#pragma once

#include "backend/job.hpp"

namespace cwsearch {

/// The templates of some bands. They lie among these frequencies of a tile, which neighbouring parts may share.
struct BandPart {
    BandRun bands;
    int first_bin = 0, end_bin = 0;

    bool owns(std::uint64_t band) const { return bands.first <= band && band < bands.end; }
};

/// Divides a part into runs of bands whose thresholds for `lists` are alike. `first_index` is that of bin 0.
std::vector<BandPart> alike_parts(const Job& job, std::uint64_t first_index, const BandPart& whole,
                                  std::span<const int> lists, const BandToplists& toplists);

}  // namespace cwsearch
