// A search finds a signal by the loudest of its templates, and noise often lifts another above the one that fits best.
#pragma once

#include "analysis/limits/population.hpp"
#include "run/host_poll.hpp"

namespace cwsearch {

/// Measures that gain by a seeded Monte Carlo on the phase model, in Gaussian noise.
class NeighbourGain {
public:
    /// It refers to the population and the poll.
    NeighbourGain(const Population& population, unsigned threads, HostPoll& poll)
        : population_(population), threads_(threads), poll_(poll) {}

    /// The amplitude at which the share `confidence` of signals exceed a summed 2F in any near template, over that at
    /// which they do so in the best one. `snrs` are a sample of their squared signal-to-noise ratios at one amplitude.
    /// It is 0 if noise alone exceeds the sum that often.
    double amplitude_ratio(std::vector<double> snrs, double sum, double confidence);

private:
    struct Trial {
        NoisyTwoF best;
        std::vector<NoisyTwoF> near;
    };

    struct Ratio {
        double value;
        std::vector<double> errors;  ///< As in Crossing
    };

    void make_trials(std::size_t count);
    /// In the first `count` trials, so that it does not depend on earlier calls.
    Ratio ratio_in(std::size_t count, std::span<const double> snrs, double sum, double confidence);

    const Population& population_;
    unsigned threads_;
    HostPoll& poll_;
    std::vector<Trial> trials_;
};

}  // namespace cwsearch
