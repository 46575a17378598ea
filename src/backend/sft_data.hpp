#pragma once

#include "kernels/types.h"

#include <cstdint>
#include <vector>

namespace cwsearch {

/// How much of some SFTs' data was dead.
struct DeadData {
    std::uint64_t sfts = 0;  ///< As a whole
    std::uint64_t bins = 0;  ///< Among those that signals cross
    std::uint64_t crossed_bins = 0;
};

/// SFT bins, whitened and weighted, in order of segment, detector and time. A bin's noise weight is its variance
/// times the square of its SFT's weight.
struct SftData {
    int bins_per_sft = 0;
    std::vector<int> first_sfts;  ///< Of each segment's detectors, then the end
    std::vector<int> first_bins;  ///< Of each SFT
    std::vector<float> weights;   ///< Of each SFT: below 2, and 0 if it is dead
    std::vector<CwComplex> bins;
    /// For each bin, that of the SFT's filter in Gaussian noise, for a signal in that bin.
    std::vector<CwVariance> variances;
    /// If kept: what a signal's unwindowed amplitude in each bin was multiplied by.
    std::vector<float> gains;
    std::uint64_t fingerprint = 0;  ///< Of just the bins that were read
    DeadData dead;

    template <class Archive> void fields(Archive& archive) {
        archive(bins_per_sft, first_sfts, first_bins, weights, bins, variances);
    }
};

}  // namespace cwsearch
