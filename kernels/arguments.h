// The first argument of each kernel, and the counters that kernels return.
#ifndef CW_ARGUMENTS_H
#define CW_ARGUMENTS_H

#include "kernels/types.h"

/// Pooled values that each lane of cw_pool makes.
#define CW_POOL_VALUES 4
/// In cw_select, the lanes that share a strip, the positions that each bounds at once, and its strips.
#define CW_STRIP_LANES(group_size) ((group_size) < 32 ? (group_size) : 32)
#define CW_STRIP_VALUES 4
#define CW_STRIP_ROUNDS 4

#define CW_SURVIVORS 0      ///< Found, which may be more than were stored
#define CW_FIRST_PASSES 1   ///< Blocks that pass the first bound
#define CW_PASSES 2         ///< Blocks that pass all bounds
#define CW_BROKEN_BLOCKS 3  ///< Blocks of 2F that break Parseval's theorem
#define CW_COUNTERS 4
#define CW_EARLY_SURVIVORS 512

/// What the host reads after each wait. It mostly holds all survivors, which saves a second wait.
typedef struct {
    int counters[CW_COUNTERS];
    CwCandidate survivors[CW_EARLY_SURVIVORS];
} CwOutcome;

// Until selection, arguments hold little that varies from job to job, so that a driver can replay their launches.

typedef struct {
    CwGeometry geometry;
    int groups_per_segment;
    int segments, fine1, fine2;
    int bins_per_sft;
} CwLayingArguments;

typedef struct {
    CwGeometry geometry;
    int first_segment;
    int first_transformed_segment;  ///< The one whose series come first in the FFT's buffer
    int first_resident_sft;
    int bins_per_sft;
} CwResampleArguments;

typedef struct {
    CwGeometry geometry;
    int first_segment, end_segment;  ///< Those in the long FFTs' buffer
    int offset;                      ///< Of this batch among their blocks
} CwBlockArguments;

typedef struct {
    CwGeometry geometry;
    int first_spectrum, end_spectrum;
    int offset;  ///< Among their tasks, of the batch that has been transformed. It is -batch before the first.
    int batch;
    int first_cell;
    int segments;
} CwTaskArguments;

/// What cw_pool and cw_select both need.
typedef struct {
    CwStatistics statistics;
    CwBound bounds[CW_MAX_BOUNDS];
    int bound_count;
    int segments, channels, row_stride;
    CwLevel level;
    int first_pooled_cell;  ///< Among those whose rows are on the device
} CwScreenArguments;

typedef struct {
    CwRank thresholds[CW_MAX_LISTS];
    CwUint64 index_stride1, index_stride2;
    CwScreenArguments screen;
    int list_count;
    int bins;
    int first_resident_cell;
    int first_cell, groups_per_cell;
    int first_block, blocks;
    int first_position, end_position;
    int capacity;
} CwSelectArguments;

typedef struct {
    int detectors, segments, sfts;
    int first_segment;
    int templates, parts;
    int first_resident_sft;
    int bins_per_sft;
    int half_width;
} CwDirectArguments;

#endif
