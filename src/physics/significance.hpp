// How often Gaussian noise gives a mean 2F this loud. docs/user/report.md explains the model.
#pragma once

#include "physics/segment_sharing.hpp"

#include <cstdint>
#include <vector>

namespace cwsearch {

struct NoiseModel {
    std::int64_t segments = 1;
    int median_bins = 0;  ///< Of the running median that estimated the noise; 0 if its level was given
    SegmentSharing sharing{};
};

/// A parameter of a grid, with which 2F varies smoothly.
struct SmoothAxis {
    double values = 1;
    double cycles = 0;  ///< The most phase that one step adds across a segment
};

struct Trials {
    double templates = 1;  ///< That differ in 2F
    std::vector<SmoothAxis> axes{};
};

/// The mean power of Gaussian noise that is divided by its own running median, and by the median's bias.
double mean_whitened_power(int median_bins);

/// The distribution of one template's mean 2F. Logarithms keep their accuracy where a probability would underflow.
class NoiseDistribution {
public:
    explicit NoiseDistribution(const NoiseModel& model);

    /// ln of the probability that one template reaches `mean_two_f`.
    double log_tail(double mean_two_f) const;
    /// log10 of the probability that any of the templates does.
    double log10_false_alarm(double mean_two_f, const Trials& trials) const;
    /// The mean 2F that has this false-alarm probability.
    double two_f_at_false_alarm(double probability, const Trials& trials) const;

private:
    // A `sum` is F summed over the segments, in units of the mean whitened power. Its mean is 2N.
    double log_bulk_tail(double sum) const;
    double hazard(double sum) const;
    double log_outlier_tail(double sum, double log_bulk) const;

    NoiseModel model_;
    double sum_per_two_f_;
    double shape_;
    double least_;
    double sft_index_ = 0;   ///< One SFT's whitened power has a tail of this power law; 0 for an exponential one
    double bulk_index_ = 0;  ///< The same, for the sum without outliers
};

}  // namespace cwsearch
