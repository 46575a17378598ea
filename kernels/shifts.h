// Where the fine grid's points and bundles lie in a cell's rows, for every back end.
#ifndef CW_SHIFTS_H
#define CW_SHIFTS_H

#include "kernels/fstat.h"

CW_FORMULA int cw_shift(CW_GLOBAL const CwSegment* segment, int fine1, int fine2) {
    return (int)((segment->shift[0] + fine1 * segment->shift[1] + fine2 * segment->shift[2]) >> CW_SHIFT_BITS);
}

CW_FORMULA int cw_bundles(CwLevel level) { return level.bundles1 * level.bundles2; }
CW_FORMULA int cw_bundle_members(CwLevel level) { return (level.step1 * level.step2) << level.bin_shift; }

/// How far the shifts within a bundle differ before rounding, in fixed point.
CW_FORMULA CwInt64 cw_shift_range(CW_GLOBAL const CwSegment* segment, CwLevel level) {
    return (level.step1 - 1) * CW_ABS(segment->shift[1]) + (level.step2 - 1) * CW_ABS(segment->shift[2]);
}

/// The most bins that a bundle touches. Rounding makes many bundles touch fewer, so each segment has a pooled row for
/// this pool, and then one for a pool one bin narrower.
CW_FORMULA int cw_pool_width(CW_GLOBAL const CwSegment* segment, CwLevel level) {
    const CwInt64 almost_one = ((CwInt64)1 << CW_SHIFT_BITS) - 1;
    return (1 << level.bin_shift) + (int)((cw_shift_range(segment, level) + almost_one) >> CW_SHIFT_BITS);
}

/// Where a bundle's pool starts in its segment's two pooled rows, of `stride` codes each. Their bins are dealt out to
/// 2^bin_shift runs, so that the pools of neighbouring frequencies lie side by side.
CW_FORMULA int cw_pooled_offset(CW_GLOBAL const CwSegment* segment, CwLevel level, int bundle1, int bundle2,
                                int stride) {
    const int first1 = bundle1 * level.step1;
    const int first2 = bundle2 * level.step2;
    const int last1 = cw_min_int(first1 + level.step1, level.fine1) - 1;
    const int last2 = cw_min_int(first2 + level.step2, level.fine2) - 1;
    const bool falls1 = segment->shift[1] < 0;
    const bool falls2 = segment->shift[2] < 0;
    const int least = cw_shift(segment, falls1 ? last1 : first1, falls2 ? last2 : first2);
    const int greatest = cw_shift(segment, falls1 ? first1 : last1, falls2 ? first2 : last2);
    const int bins = 1 << level.bin_shift;
    const int row = greatest - least + bins < cw_pool_width(segment, level) ? stride : 0;
    return row + (least & (bins - 1)) * (stride >> level.bin_shift) + (least >> level.bin_shift);
}

#endif
