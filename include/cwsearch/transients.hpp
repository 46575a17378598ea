// Signals that last for only a part of the data. docs/user/transients.md defines the statistics.
#pragma once

#include "cwsearch/injection.hpp"
#include "cwsearch/settings.hpp"

#include <optional>
#include <vector>

namespace cwsearch {

/// A grid of start times and durations. A range includes its end, and a step of 0 means the length of an SFT.
struct TransientWindows {
    /// With `none`, there is one window, which holds all of the data.
    Transient::Shape shape = Transient::Shape::rectangular;
    /// By default, the whole second in which the data start.
    std::optional<GpsTime> epoch;
    Range start;  ///< From the epoch [s]
    Range tau;    ///< [s]
};

/// What one template gives over all windows. Starts count from the epoch [s].
struct TransientSummary {
    double two_f = 0;  ///< The greatest
    double start = 0;  ///< Of the first window that has it
    double tau = 0;
    double log_bayes_factor = 0;  ///< Natural logarithm, against Gaussian noise
    double probable_start = 0;    ///< The mode of the posterior, summed over tau
    double probable_tau = 0;      ///< The same, summed over the starts
};

struct TransientStatistics {
    GpsTime epoch;
    std::vector<double> starts;  ///< From the epoch [s]
    std::vector<double> taus;
    std::vector<TransientSummary> summaries;  ///< By template
    std::vector<float> two_f;                 ///< By template, start and tau, if the maps were asked for
};

}  // namespace cwsearch
