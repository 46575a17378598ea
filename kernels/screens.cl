// What the kernels that select from grids and from metric banks share.
#ifndef CW_SCREENS_CL
#define CW_SCREENS_CL

#include "kernels/arguments.h"
#include "kernels/statistics.h"

#define CW_COLUMNS CW_STRIP_LANES(CW_GROUP_SIZE)

/// A bound's code of one bin, whose channels lie `channel_stride` apart. `two_f` is the first, which a caller can load
/// early.
CW_FORMULA int cw_code_of(CwBound bound, CwStatistics statistics, int channels, float two_f, CW_GLOBAL const float* bin,
                          int channel_stride) {
    float weights = 0.0f;
#pragma unroll
    for (int detector = 0; detector < CW_MAX_DETECTORS; ++detector) weights += bound.detector_weight[detector];
    float term = cw_bound_term(bound, statistics, two_f, 0.0f, statistics.noise_odds);
    // Lines only lower BtSGLtL, so they matter only where a bin is hot without them.
    if (term == INFINITY || weights > 0.0f) {
        float detectors = 0.0f;
        float transient_line = statistics.noise_odds;
#pragma unroll
        for (int detector = 0; detector < CW_MAX_DETECTORS; ++detector) {
            if (detector + 1 >= channels) continue;
            const float own = bin[(detector + 1) * channel_stride];
            detectors += bound.detector_weight[detector] * own;
            transient_line = cw_max(transient_line, cw_transient_line_odds(statistics.transient_line_prior[detector],
                                                                           statistics.transient_odds, own, own));
        }
        term = cw_bound_term(bound, statistics, two_f, detectors, transient_line);
    }
    return cw_bound_code(bound, term);
}

/// Returns false once the store is full.
CW_FORMULA bool cw_store_survivor(const CwCandidate* candidate, int launch, int capacity,
                                  CW_GLOBAL CwCandidate* survivors, CW_GLOBAL CwOutcome* outcome) {
    CW_ATOMIC_ADD(&outcome->launches[launch].survivors, 1);
    const int slot = CW_ATOMIC_ADD(&outcome->survivors, 1);
    if (slot < capacity) survivors[slot] = *candidate;
    return slot < capacity;
}

#endif
