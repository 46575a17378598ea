// How much each bin of an SFT counts. A weight is an inverse noise level, and follows from the bins around it alone.
#pragma once

#include "data/sft/dead_data.hpp"

namespace cwsearch {

/// One thread's means to weigh the bins of one SFT after another.
class BinWeights {
public:
    /// The weight of a bin depends on the running median this far from it, and on the power this much further.
    static constexpr int median_reach = 16 + PowerSpectrum::stretch_bins;
    static constexpr int power_reach = (PowerSpectrum::surrounding_stretches + 1) * PowerSpectrum::stretch_bins;

    /// `inverse_levels` are the running median's for the bins `known`, in the units of `spectrum`. Those of dead bins
    /// are their live neighbours'. `read` are the bins of `spectrum`. Without `weighted`, live bins count alike.
    void weigh(const PowerSpectrum& spectrum, BinRange read, BinRange known, std::span<const float> inverse_levels,
               bool weighted);
    /// Allows for the noise that leaks between bins. `correlation` is the sum of the squared correlations of a bin
    /// with all others, which the SFT's window causes.
    void allow_for_leaks(const PowerSpectrum& spectrum, BinRange wanted, float correlation);

    /// Of the bins `known`. A dead bin's is 0.
    std::span<const float> weights() const { return weights_; }
    /// Of those bins: the variance, or a bound on it, of the weighted SFT's filter for a signal that lies in that bin.
    std::span<const float> variances() const { return variances_; }
    /// No weight is greater.
    float greatest() const { return greatest_; }

private:
    struct Leak {
        float mean = 0;   ///< Over the signal's place within its bin
        float bound = 0;  ///< The most at any place
    };
    float stretch_weight(const PowerSpectrum& spectrum, std::int64_t stretch) const;
    Leak leak_into(const PowerSpectrum& spectrum, std::int64_t bin, float ignored) const;

    BinRange known_;
    bool weighted_ = true;
    float greatest_ = 0;
    std::vector<float> weights_, variances_, ideal_;
};

}  // namespace cwsearch
