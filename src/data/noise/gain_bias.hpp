#pragma once

namespace cwsearch {

/// A noisy running median raises the mean of 1 / sqrt(median) by this much. An SftData's gains are divided by it.
inline float gain_bias(int median_bins) { return 1 + 0.77F / static_cast<float>(median_bins); }

}  // namespace cwsearch
