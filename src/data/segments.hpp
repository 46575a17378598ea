// How a catalog's SFTs are divided into segments.
#pragma once

#include "cwsearch/settings.hpp"
#include "data/sft/catalog.hpp"

namespace cwsearch {

inline constexpr std::size_t most_segments = 10'000;

/// Catalog entries [first, end).
using EntryRun = std::pair<std::size_t, std::size_t>;

struct Segments {
    std::vector<EntryRun> runs;  ///< In order of start
    /// The length that the user gave the segments, or the longest in the list. 0 if the user gave neither.
    double nominal_seconds = 0;
};

Segments divide_into_segments(const SftCatalog& catalog, const SegmentSettings& settings);

}  // namespace cwsearch
