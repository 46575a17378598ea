#pragma once

#include "backend/screen.hpp"

namespace cwsearch::cpu {

/// A bound's term for each bin of a row. `length` is a multiple of the vector's width. It is inlined, and so compiled
/// for each instruction set.
[[gnu::always_inline]] inline void fill_terms(const CwBound& bound_in, const Ranking& ranking, const float* two_f,
                                              std::ptrdiff_t channel_stride, int length, float* __restrict terms,
                                              float* __restrict transient_line) {
    const CwBound bound = bound_in;
    const CwStatistics statistics = ranking.statistics;
    const float most = statistics.noise_odds;
    const bool weighs_detectors = std::ranges::max(bound.detector_weight) > 0;
    if (!weighs_detectors) {
        // Lines only lower BtSGLtL, so they matter only if a bin is hot without them.
        int warm = 0;
        for (int bin = 0; bin < length; ++bin) {
            terms[bin] = cw_bound_term(bound, statistics, two_f[bin], 0, most);
            warm |= terms[bin] == infinity ? 1 : 0;
        }
        if (warm == 0) return;
    }
    std::fill_n(terms, length, 0.0F);
    std::fill_n(transient_line, length, most);
    for (int channel = 1; channel < ranking.channels; ++channel) {
        const float* own = two_f + channel * channel_stride;
        const float weight = bound.detector_weight[channel - 1];
        const float prior = statistics.transient_line_prior[channel - 1];
        for (int bin = 0; bin < length; ++bin) {
            terms[bin] += weight * own[bin];
            transient_line[bin] = cw_max(transient_line[bin],
                                         cw_transient_line_odds(prior, statistics.transient_odds, own[bin], own[bin]));
        }
    }
    for (int bin = 0; bin < length; ++bin)
        terms[bin] = cw_bound_term(bound, statistics, two_f[bin], terms[bin], transient_line[bin]);
}

}  // namespace cwsearch::cpu
