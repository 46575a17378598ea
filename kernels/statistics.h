// The semi-coherent statistics, their order and their bounds, for every back end. The statistics use only sums and
// maxima, which no compiler may fuse, so that all code ranks a given set of 2F alike.
#ifndef CW_STATISTICS_H
#define CW_STATISTICS_H

#include "kernels/fstat.h"

/// Odds of a line in one detector (Keitel et al., PRD 89, 064023).
CW_FORMULA float cw_line_odds(float prior, float sum) { return sum + prior; }

/// Odds of a line that lasts or is confined to one segment (Keitel, PRD 93, 084024).
CW_FORMULA float cw_transient_line_odds(float prior, float transient_odds, float sum, float loudest) {
    return cw_max(sum, loudest + transient_odds) + prior;
}

/// `line` and `transient_line` are the greatest of those odds over the detectors, and of the odds of noise.
CW_FORMULA float cw_statistic(int kind, float sum, float loudest, float count, float line, float transient_line,
                              float transient_odds) {
    const float signal = kind == CW_BY_COUNT ? count : kind == CW_BY_BTSGLTL ? loudest + transient_odds : sum;
    return signal - (kind < CW_BY_BSGL ? 0.0f : kind == CW_BY_BSGL ? line : transient_line);
}

CW_FORMULA CwRank cw_rank(int kind, const CwStatistics* statistics, int channels, const CwCandidate* candidate) {
    float line = statistics->noise_odds;
    float transient_line = statistics->noise_odds;
    for (int channel = 1; channel < channels; ++channel) {
        const float sum = candidate->sum[channel];
        line = cw_max(line, cw_line_odds(statistics->line_prior[channel - 1], sum));
        transient_line = cw_max(transient_line,
                                cw_transient_line_odds(statistics->transient_line_prior[channel - 1],
                                                       statistics->transient_odds, sum, candidate->loudest[channel]));
    }
    CwRank rank;
    rank.index = candidate->index;
    rank.sum = candidate->sum[0];
    rank.count = candidate->count;
    rank.kind = kind;
    rank.statistic = cw_statistic(kind, rank.sum, candidate->loudest[0], (float)rank.count, line, transient_line,
                                  statistics->transient_odds);
    return rank;
}

/// Whether `a` is at least as high in its toplist as `b`.
CW_FORMULA bool cw_reaches(CwRank a, CwRank b) {
    if (a.statistic != b.statistic) return a.statistic > b.statistic;
    if (a.sum != b.sum) return a.sum > b.sum;
    if (a.count != b.count) return a.count > b.count;
    return a.index <= b.index;
}

/// Whether a template's first channels leave it a place in any of some lists. Further channels can only lower it.
CW_FORMULA bool cw_reaches_any(const CwCandidate* candidate, int channels, const CwStatistics* statistics,
                               const int* lists, int list_count, CW_GLOBAL const CwRank* thresholds) {
    bool reaches = false;
    for (int list = 0; list < list_count && !reaches; ++list) {
        const CwRank threshold = thresholds[lists[list]];
        reaches = cw_reaches(cw_rank(threshold.kind, statistics, channels, candidate), threshold);
    }
    return reaches;
}

/// One channel of a template, over the segments so far.
typedef struct {
    float sum, loudest;
    int loudest_segment, count;
} CwGathered;

CW_FORMULA CwGathered cw_nothing_gathered() {
    const CwGathered nothing = {0.0f, 0.0f, 0, 0};
    return nothing;
}

/// Every back end adds in the order of the segments.
CW_FORMULA CwGathered cw_gather_segment(CwGathered gathered, int segment, float two_f, float count_threshold) {
    gathered.sum += two_f;
    gathered.count += two_f > count_threshold ? 1 : 0;
    gathered.loudest_segment = two_f >= gathered.loudest ? segment : gathered.loudest_segment;
    gathered.loudest = cw_max(gathered.loudest, two_f);
    return gathered;
}

CW_FORMULA void cw_store_gathered(CwCandidate* candidate, int channel, CwGathered gathered) {
    candidate->sum[channel] = gathered.sum;
    candidate->loudest[channel] = gathered.loudest;
    candidate->loudest_segment[channel] = (unsigned short)gathered.loudest_segment;
    if (channel == 0) candidate->count = (unsigned short)gathered.count;
}

/// Gathers `two_f[offsets[segment]]`.
CW_FORMULA CwGathered cw_gather_channel(CW_GLOBAL const float* two_f, CW_GLOBAL const int* offsets, int segments,
                                        float count_threshold) {
    CwGathered gathered = cw_nothing_gathered();
    CW_UNROLL_8
    for (int segment = 0; segment < segments; ++segment)
        gathered = cw_gather_segment(gathered, segment, two_f[offsets[segment]], count_threshold);
    return gathered;
}

/// Channels beyond `channels` are zero.
CW_FORMULA void cw_gather(CwCandidate* candidate, CW_GLOBAL const float* two_f, CW_GLOBAL const int* offsets,
                          int segments, int channels, int channel_stride, float count_threshold) {
    for (int channel = 0; channel < CW_MAX_CHANNELS; ++channel)
        cw_store_gathered(candidate, channel,
                          cw_gather_channel(two_f + channel * channel_stride, offsets,
                                            channel < channels ? segments : 0, count_threshold));
}

/// One bin's term of a bound. `detectors` is the weighted sum of its 2F_X, and `transient_line` is as in
/// cw_statistic, for this bin alone.
CW_FORMULA float cw_bound_term(CwBound bound, CwStatistics statistics, float two_f, float detectors,
                               float transient_line) {
    const float alone = cw_statistic(CW_BY_BTSGLTL, 0.0f, two_f, 0.0f, 0.0f, transient_line, statistics.transient_odds);
    const float count = two_f > statistics.count_threshold ? bound.count_weight : 0.0f;
    const float term = bound.weight * cw_max(two_f - bound.offset, 0.0f) + count - detectors;
    return alone >= bound.hot ? INFINITY : term;
}

CW_FORMULA int cw_bound_code(CwBound bound, float term) {
    return (int)cw_min(cw_max(term + bound.floor, 0.0f) * bound.scale + 1.0f, (float)CW_GREATEST_CODE);
}

#endif
