// From rows of 2F to the templates that may enter a toplist. The fine grid is never stored.
#include "kernels/arguments.h"
#include "kernels/statistics.h"

// `tables` holds the window of each segment, then the pooled offsets of each block and segment.

#define CW_TILE (CW_GROUP_SIZE * CW_LANE_VALUES)
#define CW_QUEUE_LENGTH 1024

/// One group a tile of one row. For each bound, writes the greatest code in the two windows that start at each bin,
/// laid out as BlockLevel says.
CW_KERNEL void cw_pool(CwScreenArguments screen, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                       CW_GLOBAL const int* CW_RESTRICT tables, CW_GLOBAL const float* CW_RESTRICT rows,
                       CW_GLOBAL CwCode* CW_RESTRICT pooled) {
    CW_LOCAL int codes[CW_TILE + CW_MAX_WINDOW];
    const int tiles = (screen.row_stride + CW_TILE - 1) / CW_TILE;
    const int first = CW_GROUP % tiles * CW_TILE;
    const int segment = CW_GROUP / tiles % screen.segments;
    const int bound = CW_GROUP / tiles / screen.segments % screen.bound_count;
    const int cell = CW_GROUP / tiles / screen.segments / screen.bound_count;
    const int channel_stride = screen.segments * screen.row_stride;
    const int length = segments[segment].row_length - first;
    const int window = tables[segment];
    const CwBound weights = screen.bounds[bound];
    CW_GLOBAL const float* from = rows + (CwInt64)(screen.first_pooled_cell + cell) * screen.channels * channel_stride +
                                  segment * screen.row_stride + first;
    CW_GLOBAL CwCode* to =
        pooled + 2 * ((CwInt64)(cell * screen.bound_count + bound) * channel_stride + segment * screen.row_stride);

    for (int bin = CW_LANE; bin < CW_TILE + window - 1; bin += CW_GROUP_SIZE) {
        int code = 0;
        if (bin < length) {
            const float two_f = from[bin];
            float detectors = 0.0f;
            float transient_line = screen.statistics.noise_odds;
            // Lines only lower BtSGLtL, so they matter only where a bin is hot without them.
            const bool warm = cw_bound_term(weights, screen.statistics, two_f, 0.0f, transient_line) == INFINITY;
#pragma unroll
            for (int detector = 0; detector < CW_MAX_DETECTORS; ++detector) {
                if (detector + 1 < screen.channels && (warm || weights.detector_weight[detector] != 0.0f)) {
                    const float own = from[(detector + 1) * channel_stride + bin];
                    detectors += weights.detector_weight[detector] * own;
                    transient_line =
                        cw_max(transient_line, cw_transient_line_odds(screen.statistics.transient_line_prior[detector],
                                                                      screen.statistics.transient_odds, own, own));
                }
            }
            code = cw_bound_code(weights, cw_bound_term(weights, screen.statistics, two_f, detectors, transient_line));
        }
        codes[bin] = code;
    }
    CW_BARRIER();
    for (int bin = CW_LANE; bin < cw_min_int(CW_TILE, length); bin += CW_GROUP_SIZE) {
        int greatest = codes[bin];
        for (int offset = 1; offset < window - 1; ++offset) greatest = cw_max_int(greatest, codes[bin + offset]);
        const int run = (first + bin) & ((1 << screen.bin_shift) - 1);
        const int place = run * (screen.row_stride >> screen.bin_shift) + ((first + bin) >> screen.bin_shift);
        to[place] = (CwCode)cw_max_int(greatest, codes[bin + window - 1]);
        if (window > 1 << screen.bin_shift) to[screen.row_stride + place] = (CwCode)greatest;
    }
}

/// Ranks one template of a block, and stores it if it reaches a threshold. Returns false once the store is full.
CW_FORMULA bool cw_try_template(const CwSelectArguments* arguments, int block, int position, int member,
                                CwUint64 first_index, CW_GLOBAL const int* shifts, CW_GLOBAL const float* rows,
                                CW_GLOBAL CwCandidate* survivors, CW_GLOBAL int* counters) {
    const CwScreenArguments* screen = &arguments->screen;
    const int blocks2 = (arguments->fine2 + screen->step2 - 1) / screen->step2;
    const int bin = (position << screen->bin_shift) + (member & ((1 << screen->bin_shift) - 1));
    const int fine1 = block / blocks2 * screen->step1 + (member >> screen->bin_shift) / screen->step2;
    const int fine2 = block % blocks2 * screen->step2 + (member >> screen->bin_shift) % screen->step2;
    if (bin >= arguments->bins || fine1 >= arguments->fine1 || fine2 >= arguments->fine2) return true;

    CwCandidate candidate;
    candidate.index = first_index + fine1 * arguments->index_stride1 + fine2 * arguments->index_stride2 + bin;
    cw_gather(&candidate, rows + bin, shifts + (fine1 * arguments->fine2 + fine2) * screen->segments, screen->segments,
              screen->channels, screen->segments * screen->row_stride, screen->statistics.count_threshold);
    bool survives = false;
    for (int list = 0; list < arguments->list_count; ++list) {
        const CwRank threshold = arguments->thresholds[list];
        if (cw_reaches(cw_rank(threshold.kind, &screen->statistics, screen->channels, &candidate), threshold))
            survives = true;
    }
    if (!survives) return true;
    const int slot = CW_ATOMIC_ADD(counters + CW_SURVIVORS, 1);
    if (slot < arguments->capacity) survivors[slot] = candidate;
    return slot < arguments->capacity;
}

/// One group a tile of positions in a run of blocks of one cell. Bounds each block, then tries the templates of those
/// that pass. They wait in a queue, so that all lanes share that work.
CW_KERNEL void cw_select(CwSelectArguments arguments, CW_GLOBAL const CwUint64* CW_RESTRICT first_indices,
                         CW_GLOBAL const int* CW_RESTRICT shifts, CW_GLOBAL const int* CW_RESTRICT tables,
                         CW_GLOBAL const float* CW_RESTRICT all_rows, CW_GLOBAL const CwCode* CW_RESTRICT all_pooled,
                         CW_GLOBAL CwCandidate* survivors, CW_GLOBAL int* counters) {
    CW_LOCAL int queue[CW_QUEUE_LENGTH];
    CW_LOCAL int passes;
    CW_LOCAL int first_passes;
    CW_LOCAL int found_before;
    const int segments = arguments.screen.segments;
    const int tiles = (arguments.end_position - arguments.first_position + CW_TILE - 1) / CW_TILE;
    const int runs =
        (arguments.end_block - arguments.first_block + arguments.blocks_per_group - 1) / arguments.blocks_per_group;
    const int first_block = arguments.first_block + CW_GROUP % runs * arguments.blocks_per_group;
    const int end_block = cw_min_int(first_block + arguments.blocks_per_group, arguments.end_block);
    const int first_position = arguments.first_position + CW_GROUP / runs % tiles * CW_TILE;
    const int cell = arguments.first_cell + CW_GROUP / runs / tiles;
    const int channel_stride = segments * arguments.screen.row_stride;
    const int members = (arguments.screen.step1 * arguments.screen.step2) << arguments.screen.bin_shift;
    const CwUint64 first_index = first_indices[cell];
    const CwInt64 resident = cell - arguments.first_resident_cell;
    const CwInt64 first_set = (resident - arguments.screen.first_pooled_cell) * arguments.screen.bound_count;
    CW_GLOBAL const float* rows = all_rows + resident * arguments.screen.channels * channel_stride;
    CW_GLOBAL const CwCode* pooled = all_pooled + 2 * first_set * channel_stride + first_position + CW_LANE;

    if (CW_LANE == 0) {
        passes = 0;
        first_passes = 0;
        found_before = CW_ATOMIC_ADD(counters + CW_SURVIVORS, 0);
    }
    CW_BARRIER();

    int inside = 0;
    for (int value = 0; value < CW_LANE_VALUES; ++value)
        if (first_position + CW_LANE + value * CW_GROUP_SIZE < arguments.end_position) inside |= 1 << value;
    bool room = found_before <= arguments.capacity;
    int own_first_passes = 0;
    for (int block = first_block; block < end_block && room && inside != 0; ++block) {
        CW_GLOBAL const int* offsets = tables + (1 + block) * segments;
        int alive = inside;
        for (int bound = 0; bound < arguments.screen.bound_count && alive != 0; ++bound) {
            CW_GLOBAL const CwCode* codes = pooled + 2 * bound * channel_stride;
            int sums[CW_LANE_VALUES] = {0};
#pragma unroll 4
            for (int segment = 0; segment < segments; ++segment) {
                CW_GLOBAL const CwCode* code = codes + offsets[segment];
#pragma unroll
                for (int value = 0; value < CW_LANE_VALUES; ++value) sums[value] += code[value * CW_GROUP_SIZE];
            }
#pragma unroll
            for (int value = 0; value < CW_LANE_VALUES; ++value) {
                if (sums[value] < arguments.screen.bounds[bound].limit) alive &= ~(1 << value);
                if (bound == 0) own_first_passes += (alive >> value) & 1;
            }
        }
        for (int value = 0; (alive >> value) != 0; ++value) {
            if (((alive >> value) & 1) == 0) continue;
            const int place = CW_LANE + value * CW_GROUP_SIZE;
            const int slot = CW_ATOMIC_ADD(&passes, 1);
            if (slot < CW_QUEUE_LENGTH) queue[slot] = (block - first_block) * CW_TILE + place;
            for (int member = 0; slot >= CW_QUEUE_LENGTH && member < members && room; ++member)
                room = cw_try_template(&arguments, block, first_position + place, member, first_index, shifts, rows,
                                       survivors, counters);
        }
    }
    if (own_first_passes != 0) CW_ATOMIC_ADD(&first_passes, own_first_passes);
    CW_BARRIER();

    const int queued = cw_min_int(passes, CW_QUEUE_LENGTH);
    for (int item = CW_LANE; item < queued * members && room; item += CW_GROUP_SIZE) {
        const int entry = queue[item / members];
        room = cw_try_template(&arguments, first_block + entry / CW_TILE, first_position + entry % CW_TILE,
                               item % members, first_index, shifts, rows, survivors, counters);
    }
    if (CW_LANE == 0 && (passes | first_passes) != 0) {
        CW_ATOMIC_ADD(counters + CW_PASSES, passes);
        CW_ATOMIC_ADD(counters + CW_FIRST_PASSES, first_passes);
    }
}
