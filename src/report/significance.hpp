// How often Gaussian noise gives a mean 2F this loud. Its sum over N segments is chi-squared with 4N degrees of
// freedom.
#pragma once

#include <cstdint>

namespace cwsearch {

/// log10 of the probability that any of `templates` independent templates reaches `mean_two_f`.
/// It keeps its relative accuracy where the probability itself would underflow.
double log10_false_alarm(double mean_two_f, std::int64_t segments, double templates);

/// The mean 2F that has this false-alarm probability.
double two_f_at_false_alarm(double probability, std::int64_t segments, double templates);

}  // namespace cwsearch
