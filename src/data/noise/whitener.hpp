#pragma once

#include "cwsearch/settings.hpp"
#include "data/noise/bin_weights.hpp"
#include "data/noise/running_median.hpp"
#include "kernels/fstat.h"

namespace cwsearch {

/// One SFT's bins on their way into an SftData.
struct RawSft {
    BinRange read;    ///< Those in `bins`
    BinRange stored;  ///< The part of them that is kept
    std::vector<std::complex<float>> bins;
    PowerSpectrum spectrum;     ///< Of the bins as they were read, before signals were added
    float bin_correlation = 0;  ///< As in WindowEffects

    std::span<CwComplex> whitened;    ///< Where the bins `stored` go
    std::span<CwVariance> variances;  ///< Likewise
    std::span<float> gains;           ///< Likewise, or empty
    /// Set when it is whitened: the inverse noise level that a variance of 1 stands for, or 0 for a dead SFT.
    double unit_weight = 0;
};

/// Divides bins by the root of their noise level, and multiplies them by the root of their weight. For one thread.
class Whitener {
public:
    explicit Whitener(const NoiseSettings& noise) : noise_(noise) {}

    /// Bins on each side of the stored ones that their noise level depends on, and those that their weight does.
    static int signal_reach(const NoiseSettings& noise);
    static int reach(const NoiseSettings& noise);

    /// By the running median of the live bins, for at most `median_lanes` SFTs.
    void whiten(std::span<RawSft> sfts);
    /// By a given mean of |x|^2, with no bin dead.
    static void whiten(RawSft& sft, double level);

private:
    /// An SFT's live bins, as one lane of the running median has them.
    struct Lane {
        BinRange known;  ///< The bins that get a median
        std::vector<float> powers;
        std::vector<int> places;  ///< For each of `known`, that of the next live bin in `powers`
        double scale = 1;
    };
    void gather_live_bins(const RawSft& sft, Lane& lane) const;
    void store(RawSft& sft, const Lane& lane);

    const NoiseSettings& noise_;
    std::array<Lane, median_lanes> lanes_;
    std::vector<float> powers_, medians_, inverse_levels_, factors_;
    BinWeights weights_;
};

}  // namespace cwsearch
