// A search finds a signal by the loudest of its templates, and noise often lifts another above the one that fits best.
#pragma once

#include "analysis/limits/population.hpp"
#include "run/host_poll.hpp"

namespace cwsearch {

/// Measures that gain by a seeded Monte Carlo on the phase model, in Gaussian noise.
class NeighbourGain {
public:
    NeighbourGain(const Population& population, unsigned threads, HostPoll& poll);

    /// The amplitude at which the share `confidence` of signals exceed a summed 2F in any near template, over that at
    /// which they do so in the best one. `snrs` are a sample of their squared signal-to-noise ratios at one amplitude.
    double amplitude_ratio(std::vector<double> snrs, double sum, double confidence) const;

private:
    struct Trial {
        NoisyTwoF best;
        std::vector<NoisyTwoF> near;
    };

    std::vector<Trial> trials_;
};

}  // namespace cwsearch
