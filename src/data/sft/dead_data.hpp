// Dead data are bins and whole SFTs that were zeroed, or gated to nearly zero. They hold neither noise nor signal.
#pragma once

#include "data/sft/format.hpp"

#include <vector>

namespace cwsearch {

/// One SFT's power in a run of bins, with the dead ones found.
class PowerSpectrum {
public:
    /// A stretch is so many bins, from a multiple of that number.
    static constexpr int stretch_bins = 32;
    /// The stretches on each side that make up a bin's surroundings.
    static constexpr int surrounding_stretches = 8;

    /// A bin is dead if it is zero, or in a run of bins that lie far below their surroundings.
    void measure(std::int64_t first_bin, std::span<const std::complex<float>> bins, double sft_seconds);

    /// The square of strain underflows a float, so powers and levels are those of the bins times this power of two.
    double scale() const { return scale_; }
    bool is_dead(std::int64_t bin) const { return powers_[bin - first_bin_] == 0; }
    /// Among `bins`, which must lie in the run.
    std::int64_t dead_bins(BinRange bins) const;
    bool has_dead_bins() const { return has_dead_bins_; }
    /// The mean power of Gaussian noise in a stretch, to about 23% and little affected by lines. It is 0 for a
    /// stretch with too few live bins, or outside the run.
    float level_of(std::int64_t stretch) const;
    /// The median of the stretches' levels, without the scale. It is 0 if nothing is live.
    double typical_level() const;

private:
    void find_levels();
    bool clear_quiet_runs(double sft_seconds);

    std::int64_t first_bin_ = 0;
    double scale_ = 1;
    bool has_dead_bins_ = false;
    std::vector<float> powers_;
    std::vector<float> levels_;
};

struct SftLevel {
    Detector detector;
    GpsTime start;
    double level;  ///< As PowerSpectrum::typical_level
};

/// Which SFTs are dead as a whole. Noise is often much louder than usual but never much quieter, so these are the
/// SFTs that lie far below the quieter ones of their detector, or below any detector that could be built.
std::vector<bool> find_dead_sfts(std::span<const SftLevel> sfts, double sft_seconds);

}  // namespace cwsearch
