// Where the fine grid's points and blocks lie in a cell's rows, for every back end.
#ifndef CW_SHIFTS_H
#define CW_SHIFTS_H

#include "kernels/fstat.h"

CW_FORMULA int cw_shift(CW_GLOBAL const CwSegment* segment, int fine1, int fine2) {
    return (int)((segment->shift[0] + fine1 * segment->shift[1] + fine2 * segment->shift[2]) >> CW_SHIFT_BITS);
}

CW_FORMULA int cw_blocks(CwLevel level) { return level.blocks1 * level.blocks2; }
CW_FORMULA int cw_block_members(CwLevel level) { return (level.step1 * level.step2) << level.bin_shift; }

/// How far the shifts within a block differ before rounding, in fixed point.
CW_FORMULA CwInt64 cw_shift_range(CW_GLOBAL const CwSegment* segment, CwLevel level) {
    return (level.step1 - 1) * CW_ABS(segment->shift[1]) + (level.step2 - 1) * CW_ABS(segment->shift[2]);
}

/// The most bins that a block touches. Rounding makes many blocks touch fewer, so each segment has a pooled row for
/// this window, and then one for a window one bin narrower.
CW_FORMULA int cw_pooled_window(CW_GLOBAL const CwSegment* segment, CwLevel level) {
    const CwInt64 almost_one = ((CwInt64)1 << CW_SHIFT_BITS) - 1;
    return (1 << level.bin_shift) + (int)((cw_shift_range(segment, level) + almost_one) >> CW_SHIFT_BITS);
}

/// Where a block's window starts in its segment's two pooled rows, of `stride` codes each. Their bins are dealt out to
/// 2^bin_shift runs, so that the windows of neighbouring frequencies lie side by side.
CW_FORMULA int cw_pooled_offset(CW_GLOBAL const CwSegment* segment, CwLevel level, int block1, int block2, int stride) {
    const int first1 = block1 * level.step1;
    const int first2 = block2 * level.step2;
    const int last1 = cw_min_int(first1 + level.step1, level.fine1) - 1;
    const int last2 = cw_min_int(first2 + level.step2, level.fine2) - 1;
    const bool falls1 = segment->shift[1] < 0;
    const bool falls2 = segment->shift[2] < 0;
    const int least = cw_shift(segment, falls1 ? last1 : first1, falls2 ? last2 : first2);
    const int greatest = cw_shift(segment, falls1 ? first1 : last1, falls2 ? first2 : last2);
    const int bins = 1 << level.bin_shift;
    const int row = greatest - least + bins < cw_pooled_window(segment, level) ? stride : 0;
    return row + (least & (bins - 1)) * (stride >> level.bin_shift) + (least >> level.bin_shift);
}

#endif
