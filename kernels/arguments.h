// The first argument of each kernel, and the counters that kernels return.
#ifndef CW_ARGUMENTS_H
#define CW_ARGUMENTS_H

#include "kernels/lattice.h"

/// The points of each series that a lane holds in cw_block_series and cw_two_f.
#define CW_LANE_POINTS 8
#define CW_FITS_GROUP(block_length, group_size)                                                                        \
    ((block_length) >= 8 * CW_LANE_POINTS && (block_length) <= (group_size)*CW_LANE_POINTS)
/// The knots of a group of cw_find_responses.
#define CW_GROUP_KNOTS 8
/// Pooled values that each lane of cw_sum_nodes makes.
#define CW_POOL_VALUES 4
/// The lanes that share a strip.
#define CW_STRIP_LANES(group_size) ((group_size) < 32 ? (group_size) : 32)
/// A grid's frequencies are cut into so many folds of equal length, which cw_select bounds side by side.
#define CW_FOLDS 8
/// The strips that a lane of cw_select works on.
#define CW_STRIP_ROUNDS 8
/// The neighbouring samples that a lane of cw_resample makes.
#define CW_LANE_SAMPLES 2
/// In cw_screen, a group's lines, and the words of four positions that each lane of a strip bounds at once.
#define CW_SCREEN_LINES 64
#define CW_SCREEN_WORDS 4
#define CW_SCREEN_STRIP(lanes) (4 * CW_SCREEN_WORDS * (lanes))

/// The codes at one place in each fold. Word w holds those of the folds 2 w and 2 w + 1.
typedef struct __attribute__((aligned(16))) {
    unsigned words[CW_FOLDS / 2];
} CwFoldCodes;

/// What one launch of cw_select or cw_screen met.
typedef struct {
    int survivors;
    int first_passes;  ///< What passes the first bound: bundles of a grid, or templates of a metric bank
    int passes;        ///< Bundles that pass all bounds
    int summed;        ///< Templates of a metric bank that pass all bounds
} CwCounts;

#define CW_MOST_LAUNCHES 128

/// What the host reads after each wait.
typedef struct {
    int broken_blocks;  ///< Blocks of 2F that break Parseval's theorem
    int survivors;      ///< Of all launches, which store theirs one after another while there is room
    CwCounts launches[CW_MOST_LAUNCHES];
} CwOutcome;

/// A job's buffer starts with its segments, so that one transfer brings all. These lie so many bytes further on.
typedef struct {
    int first_indices;  ///< Of each cell
    int spectra;
    int first_tasks;  ///< Of each spectrum
} CwJobPlaces;

#define CW_JOB_TABLE(type, segments, place) ((CW_GLOBAL const type*)((CW_GLOBAL const char*)(segments) + (place)))

typedef struct {
    CwGeometry geometry;
    CwJobPlaces places;
    int groups_per_segment;
    int segments, fine1, fine2;
    int bins_per_sft;
} CwLayingArguments;

typedef struct {
    CwGeometry geometry;
    int first_segment;
    int knot_groups;                ///< Of each segment
    int first_transformed_segment;  ///< The one whose series come first in the FFT's buffer
    int first_resident_sft;
    int bins_per_sft;
} CwResampleArguments;

typedef struct {
    CwGeometry geometry;
    int first_segment, end_segment;  ///< Those in the long FFTs' buffer
    int offset;                      ///< Of the launch among their blocks
} CwBlockArguments;

typedef struct {
    CwGeometry geometry;
    CwJobPlaces places;
    int first_task, end_task;  ///< Of the cells whose rows are made
    int offset;                ///< Of the launch among those. In cw_swap_tasks it is -batch before the first FFTs.
    int batch;
    int first_cell;
    int segments;
} CwTaskArguments;

typedef struct {
    int block_length, rounds;
} CwProbeArguments;

/// What cw_pool and cw_select both need.
typedef struct {
    CwStatistics statistics;
    CwBound bounds[CW_MAX_BOUNDS];
    int bound_count;
    int segments, channels, row_stride;
    CwLevel level;
    int fold_bins;          ///< A multiple of every bundle's frequencies
    int pooled_stride;      ///< The length of a pooled row: a fold, and the bins that shifts reach beyond it
    int first_pooled_cell;  ///< Among those whose rows are on the device
} CwScreenArguments;

typedef struct {
    CwUint64 index_stride1, index_stride2;
    CwScreenArguments screen;
    CwJobPlaces places;
    int list_count;
    int lists[CW_MAX_LISTS];
    int band_bins, band_offset;  ///< As in Job::FineGrid
    int bins;
    int first_resident_cell;
    int first_cell, groups_per_cell;
    int first_bundle, bundles;
    int first_position, end_position;  ///< In each fold
    int folds;                         ///< A bit for each
    int capacity;
    int launch;  ///< Its place in the outcome
} CwSelectArguments;

typedef struct {
    CwInt64 first_value;  ///< Of the tile, in the rows on the device
    CwStatistics statistics;
    CwBound bound;
    int channels, channel_stride, values;
} CwRowArguments;

/// As CwJobPlaces, for the tables of a metric bank.
typedef struct {
    int point_offsets, groups, links, places;
} CwLatticePlaces;

/// One buffer holds the rows' codes. From `first_byte` on follow each bound's bytes of the nodes and the same pooled.
typedef struct {
    CwLattice lattice;
    CwBundleShape shape;
    CwLatticePlaces places;
    int first_byte, byte_stride;
} CwTileArguments;

typedef struct {
    CwTileArguments tile;
    CwNodeCoding coding;
    int bound;
    int strips;  ///< Of the longest row
} CwNodeArguments;

typedef struct {
    CwTileArguments tile;
    CwUint64 first_index;
    CwInt64 first_value;
    CwStatistics statistics;
    int channels, channel_stride;
    int bounds, limits[CW_MAX_BOUNDS];
    int list_count, lists[CW_MAX_LISTS];
    int threshold_bins;  ///< So many frequencies share their thresholds
    int bins;
    int first_line, end_line;
    int first_position, end_position, strips;
    int counted_groups;  ///< One group of so many adds to the counts of passes
    int most_summed;     ///< Once the count is above this, the launch gives up
    int capacity;
    int launch;
} CwLatticeArguments;

typedef struct {
    int detectors, segments;
    int first_segment;
    int first_template, templates, parts;
    int first_resident_sft;
    int bins_per_sft;
    int half_width;
} CwDirectArguments;

#endif
