#pragma once

#include "data/sft/catalog.hpp"

#include <set>

namespace cwsearch {

/// What one detector's SFTs hold.
struct DetectorSummary {
    Detector detector{};
    std::size_t sfts = 0;
    GpsTime start, end;
    std::size_t gaps = 0;
    double gap_seconds = 0, longest_gap_seconds = 0;
    std::size_t overlapping_sfts = 0;  ///< That start before the previous one ends
    std::size_t zero_sfts = 0;
    std::size_t dead_sfts = 0;  ///< Those of zeros among them
    std::int64_t bins = 0, dead_bins = 0;
    std::set<std::string> windows;
    std::vector<BinRange> common_bins;  ///< The runs that every SFT holds
    /// Over the live SFTs, each one's typical amplitude spectral density [1/sqrt(Hz)].
    double lowest_noise = 0, median_noise = 0, highest_noise = 0;
};

/// Reads every bin, so it fails on whatever a Reader would. In order of detector.
std::vector<DetectorSummary> summarise(const SftCatalog& catalog, unsigned threads);

}  // namespace cwsearch
