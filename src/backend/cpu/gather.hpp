#pragma once

#include "backend/toplist/toplists.hpp"

namespace cwsearch::cpu {

/// Gathers the template whose values are `rows[offsets[segment]]`, if it reaches the threshold of any of `lists`. It is
/// inlined, and so compiled for each instruction set.
[[gnu::always_inline]] inline bool gather_if_ranked(Candidate& candidate, const Ranking& ranking,
                                                    std::span<const int> lists, const Thresholds& thresholds,
                                                    const float* rows, std::span<const int> offsets,
                                                    std::ptrdiff_t channel_stride) {
    const auto segments = static_cast<int>(offsets.size());
    const auto gather = [&](int channel) {
        return cw_gather_channel(rows + channel * channel_stride, offsets.data(), segments,
                                 ranking.statistics.count_threshold);
    };
    // Each detector can only lower a statistic, so most templates drop out before all are summed.
    for (int channel = 0; channel < ranking.channels; ++channel) {
        const CwGathered gathered = gather(channel);
        // Finding the loudest segment is slow, and no statistic needs it.
        cw_store_gathered(&candidate, channel, {gathered.sum, gathered.loudest, 0, gathered.count});
        if (!cw_reaches_any(&candidate, channel + 1, &ranking.statistics, lists.data(), static_cast<int>(lists.size()),
                            thresholds.data()))
            return false;
    }
    for (int channel = 0; channel < ranking.channels; ++channel)
        cw_store_gathered(&candidate, channel, gather(channel));
    return true;
}

}  // namespace cwsearch::cpu
