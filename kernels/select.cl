// From rows of 2F to the templates that may enter a toplist. The fine grid is never stored.
#include "kernels/screens.cl"
#include "kernels/shifts.h"

/// One group a tile of one row. For each bound, writes the greatest code in the two pools that start at each bin,
/// laid out as cw_pooled_offset says. The groups of the first cell and bound also write those offsets.
CW_KERNEL void cw_pool(CwScreenArguments screen, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                       CW_GLOBAL const float* CW_RESTRICT rows, CW_GLOBAL CwCode* CW_RESTRICT pooled,
                       CW_GLOBAL int* CW_RESTRICT offsets) {
    CW_LOCAL int codes[CW_TILE + CW_MAX_POOL_WIDTH];
    const int tiles = (screen.row_stride + CW_TILE - 1) / CW_TILE;
    const int first = CW_GROUP % tiles * CW_TILE;
    const int segment = CW_GROUP / tiles % screen.segments;
    const int bound = CW_GROUP / tiles / screen.segments % screen.bound_count;
    const int cell = CW_GROUP / tiles / screen.segments / screen.bound_count;
    const int channel_stride = screen.segments * screen.row_stride;
    const int length = segments[segment].row_length - first;
    const CwLevel level = screen.level;
    const int pool = cw_pool_width(segments + segment, level);
    const CwBound weights = screen.bounds[bound];
    CW_GLOBAL const float* from = rows + (CwInt64)(screen.first_pooled_cell + cell) * screen.channels * channel_stride +
                                  segment * screen.row_stride + first;
    CW_GLOBAL CwCode* to =
        pooled + 2 * ((CwInt64)(cell * screen.bound_count + bound) * channel_stride + segment * screen.row_stride);

    const int bundles = cell == 0 && bound == 0 ? cw_bundles(level) : 0;
    for (int bundle = CW_GROUP % tiles * CW_GROUP_SIZE + CW_LANE; bundle < bundles; bundle += tiles * CW_GROUP_SIZE)
        offsets[bundle * screen.segments + segment] =
            2 * segment * screen.row_stride + cw_pooled_offset(segments + segment, level, bundle / level.bundles2,
                                                               bundle % level.bundles2, screen.row_stride);

    for (int bin = CW_LANE; bin < CW_TILE + pool - 1; bin += CW_GROUP_SIZE)
        codes[bin] =
            bin < length ? cw_code_of(weights, screen.statistics, screen.channels, from + bin, channel_stride) : 0;
    CW_BARRIER();
    for (int bin = CW_LANE; bin < cw_min_int(CW_TILE, length); bin += CW_GROUP_SIZE) {
        int greatest = codes[bin];
        for (int offset = 1; offset < pool - 1; ++offset) greatest = cw_max_int(greatest, codes[bin + offset]);
        const int run = (first + bin) & ((1 << level.bin_shift) - 1);
        const int place = run * (screen.row_stride >> level.bin_shift) + ((first + bin) >> level.bin_shift);
        to[place] = (CwCode)cw_max_int(greatest, codes[bin + pool - 1]);
        if (pool > 1 << level.bin_shift) to[screen.row_stride + place] = (CwCode)greatest;
    }
}

#define CW_STRIP (CW_COLUMNS * CW_STRIP_VALUES)
#define CW_GROUP_STRIPS (CW_GROUP_SIZE / CW_COLUMNS * CW_STRIP_ROUNDS)

/// A cell's strips are numbered by bundle first, so that those of a group read nearly the same codes.
CW_FORMULA int cw_strip_bundle(const CwSelectArguments* arguments, int strip) {
    return arguments->first_bundle + strip % arguments->bundles;
}

CW_FORMULA int cw_strip_position(const CwSelectArguments* arguments, int strip) {
    return arguments->first_position + strip / arguments->bundles * CW_STRIP;
}

/// Ranks one template of a bundle, and stores it if it reaches a threshold of its band. Returns false once the store is
/// full.
CW_FORMULA bool cw_try_template(const CwSelectArguments* arguments, int bundle, int position, int member,
                                CwUint64 first_index, CW_GLOBAL const int* shifts, CW_GLOBAL const float* rows,
                                CW_GLOBAL const CwRank* band_thresholds, CW_GLOBAL CwCandidate* survivors,
                                CW_GLOBAL CwOutcome* outcome) {
    const CwScreenArguments* screen = &arguments->screen;
    const CwLevel level = screen->level;
    const int bin = (position << level.bin_shift) + (member & ((1 << level.bin_shift) - 1));
    const int fine1 = bundle / level.bundles2 * level.step1 + (member >> level.bin_shift) / level.step2;
    const int fine2 = bundle % level.bundles2 * level.step2 + (member >> level.bin_shift) % level.step2;
    if (bin >= arguments->bins || fine1 >= level.fine1 || fine2 >= level.fine2) return true;

    band_thresholds += (arguments->band_offset + bin) / arguments->band_bins * CW_MAX_LISTS;
    CwCandidate candidate;
    shifts += (fine1 * level.fine2 + fine2) * screen->segments;
    candidate.index = first_index + fine1 * arguments->index_stride1 + fine2 * arguments->index_stride2 + bin;
    // Each detector can only lower a statistic, so most templates drop out before all are summed.
#pragma unroll 1
    for (int channel = 0; channel < CW_MAX_CHANNELS; ++channel) {
        cw_store_gathered(&candidate, channel,
                          cw_gather_channel(rows + channel * screen->segments * screen->row_stride + bin, shifts,
                                            channel < screen->channels ? screen->segments : 0,
                                            screen->statistics.count_threshold));
        if (channel < screen->channels && !cw_reaches_any(&candidate, channel + 1, &screen->statistics,
                                                          arguments->lists, arguments->list_count, band_thresholds))
            return true;
    }
    return cw_store_survivor(&candidate, arguments->launch, arguments->capacity, survivors, outcome);
}

/// A strip is one bundle at a run of positions. One group bounds a few strips of one cell, then tries the templates of
/// the bundles that pass. They wait in a queue, so that all lanes share that work.
CW_KERNEL void cw_select(CwSelectArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT job,
                         CW_GLOBAL const int* CW_RESTRICT shifts, CW_GLOBAL const int* CW_RESTRICT all_offsets,
                         CW_GLOBAL const float* CW_RESTRICT all_rows, CW_GLOBAL const CwCode* CW_RESTRICT all_pooled,
                         CW_GLOBAL const CwRank* CW_RESTRICT band_thresholds, CW_GLOBAL CwCandidate* survivors,
                         CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL unsigned short queue[CW_GROUP_STRIPS * CW_STRIP];
    CW_LOCAL int passes;
    CW_LOCAL int first_passes;
    CW_LOCAL int found_before;
    const int segments = arguments.screen.segments;
    const int first_strip = CW_GROUP % arguments.groups_per_cell * CW_GROUP_STRIPS;
    const int cell = arguments.first_cell + CW_GROUP / arguments.groups_per_cell;
    const int channel_stride = segments * arguments.screen.row_stride;
    const CwInt64 resident = cell - arguments.first_resident_cell;
    const CwInt64 first_set = (resident - arguments.screen.first_pooled_cell) * arguments.screen.bound_count;

    if (CW_LANE == 0) {
        passes = 0;
        first_passes = 0;
        found_before = CW_ATOMIC_ADD(&outcome->survivors, 0);
    }
    CW_BARRIER();

    bool room = found_before <= arguments.capacity;
    int own_first_passes = 0;
#pragma unroll 1
    for (int strip = CW_LANE / CW_COLUMNS; strip < CW_GROUP_STRIPS && room; strip += CW_GROUP_SIZE / CW_COLUMNS) {
        const int position = cw_strip_position(&arguments, first_strip + strip) + CW_LANE % CW_COLUMNS;
        if (position >= arguments.end_position) break;
        CW_GLOBAL const int* offsets = all_offsets + cw_strip_bundle(&arguments, first_strip + strip) * segments;
        int alive = (1 << cw_min_int((arguments.end_position - position - 1) / CW_COLUMNS + 1, CW_STRIP_VALUES)) - 1;
#pragma unroll 1
        for (int bound = 0; bound < arguments.screen.bound_count && alive != 0; ++bound) {
            CW_GLOBAL const CwCode* codes = all_pooled + 2 * (first_set + bound) * channel_stride + position;
            int sums[CW_STRIP_VALUES] = {0};
#pragma unroll 2
            for (int segment = 0; segment < segments; ++segment) {
                CW_GLOBAL const CwCode* code = codes + offsets[segment];
#pragma unroll
                for (int value = 0; value < CW_STRIP_VALUES; ++value) sums[value] += code[value * CW_COLUMNS];
            }
#pragma unroll
            for (int value = 0; value < CW_STRIP_VALUES; ++value) {
                if (sums[value] < arguments.screen.bounds[bound].limit) alive &= ~(1 << value);
                if (bound == 0) own_first_passes += (alive >> value) & 1;
            }
        }
        for (int value = 0; (alive >> value) != 0; ++value)
            if (((alive >> value) & 1) != 0)
                queue[CW_ATOMIC_ADD(&passes, 1)] =
                    (unsigned short)(strip * CW_STRIP + value * CW_COLUMNS + CW_LANE % CW_COLUMNS);
    }
    if (own_first_passes != 0) CW_ATOMIC_ADD(&first_passes, own_first_passes);
    CW_BARRIER();

    CW_GLOBAL const CwUint64* first_indices = CW_JOB_TABLE(CwUint64, job, arguments.places.first_indices);
    const int members = cw_bundle_members(arguments.screen.level);
    CW_GLOBAL const float* rows = all_rows + resident * arguments.screen.channels * channel_stride;
#pragma unroll 1
    for (int item = CW_LANE; item < passes * members && room; item += CW_GROUP_SIZE) {
        const int entry = queue[item / members];
        const int strip = first_strip + entry / CW_STRIP;
        room = cw_try_template(&arguments, cw_strip_bundle(&arguments, strip),
                               cw_strip_position(&arguments, strip) + entry % CW_STRIP, item % members,
                               first_indices[cell], shifts, rows, band_thresholds, survivors, outcome);
    }
    if (CW_LANE == 0 && (passes | first_passes) != 0) {
        CW_ATOMIC_ADD(&outcome->launches[arguments.launch].passes, passes);
        CW_ATOMIC_ADD(&outcome->launches[arguments.launch].first_passes, first_passes);
    }
}
