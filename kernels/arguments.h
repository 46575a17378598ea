// The first argument of each kernel, and the counters that kernels return.
#ifndef CW_ARGUMENTS_H
#define CW_ARGUMENTS_H

#include "kernels/types.h"

/// Pooled values that each lane of cw_select bounds at once, and that each lane of cw_pool makes.
#define CW_LANE_VALUES 4

#define CW_SURVIVORS 0      ///< Found, which may be more than were stored
#define CW_FIRST_PASSES 1   ///< Blocks that pass the first bound
#define CW_PASSES 2         ///< Blocks that pass all bounds
#define CW_BROKEN_BLOCKS 3  ///< Blocks of 2F that break Parseval's theorem
#define CW_COUNTERS 4

typedef struct {
    CwGeometry geometry;
    int first_segment;
    int first_transformed_segment;  ///< The one whose series come first in the FFT's buffer
    int first_resident_sft;
    int bins_per_sft;
} CwResampleArguments;

typedef struct {
    CwGeometry geometry;
    int first_block;
    int first_transformed_segment;
} CwBlockArguments;

typedef struct {
    CwGeometry geometry;
    int first_task;
    int first_cell;
    int segments;
} CwTaskArguments;

/// What cw_pool and cw_select both need. A block is `step1` by `step2` fine points by 2^`bin_shift` frequencies.
typedef struct {
    CwStatistics statistics;
    CwBound bounds[CW_MAX_BOUNDS];
    int bound_count;
    int segments, channels, row_stride;
    int step1, step2, bin_shift;
    int first_pooled_cell;  ///< Among those whose rows are on the device
} CwScreenArguments;

typedef struct {
    CwRank thresholds[CW_MAX_LISTS];
    CwUint64 index_stride1, index_stride2;
    CwScreenArguments screen;
    int list_count;
    int bins, fine1, fine2;
    int first_resident_cell;
    int first_cell;
    int first_block, end_block, blocks_per_group;
    int first_position, end_position;
    int capacity;
} CwSelectArguments;

typedef struct {
    int detectors, segments, sfts;
    int first_segment;
    int templates;
    int first_resident_sft;
    int bins_per_sft;
    int half_width;
} CwDirectArguments;

#endif
