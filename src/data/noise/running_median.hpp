#pragma once

#include <span>

namespace cwsearch {

/// Series that `running_medians` takes at once, one in each lane of a vector.
inline constexpr int median_lanes = 16;

/// Both hold `median_lanes` interleaved series. Median i is that of values i to i + width - 1.
void running_medians(std::span<const float> values, int width, std::span<float> medians);

/// The expected median of `width` exponential values of mean 1.
double median_bias(int width);

}  // namespace cwsearch
