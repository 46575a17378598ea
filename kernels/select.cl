// From rows of 2F to the templates that may enter a toplist. The fine grid is never stored.
#include "kernels/screens.cl"
#include "kernels/shifts.h"

CW_FORMULA CwFoldCodes cw_greater_codes(CwFoldCodes one, CwFoldCodes other) {
#pragma unroll
    for (int word = 0; word < CW_FOLDS / 2; ++word) one.words[word] = CW_MAX_HALVES(one.words[word], other.words[word]);
    return one;
}

/// A bound's codes of a row's `bin` in each fold. They are 0 beyond the row's `length`.
CW_FORMULA CwFoldCodes cw_fold_codes(CwScreenArguments screen, CwBound bound, CW_GLOBAL const float* row, int bin,
                                     int length) {
    float two_f[CW_FOLDS];
#pragma unroll
    for (int fold = 0; fold < CW_FOLDS; ++fold)
        two_f[fold] = row[cw_min_int(bin + fold * screen.fold_bins, length - 1)];
    CwFoldCodes codes = {{0}};
#pragma unroll
    for (int fold = 0; fold < CW_FOLDS; ++fold)
        if (bin + fold * screen.fold_bins < length)
            codes.words[fold / 2] |=
                (unsigned)cw_code_of(bound, screen.statistics, screen.channels, two_f[fold],
                                     row + bin + fold * screen.fold_bins, screen.segments * screen.row_stride)
                << fold % 2 * 16;
    return codes;
}

/// One group a tile of the folds of one row. For each bound, writes the greatest code in the two pools that start at
/// each bin, laid out as cw_pooled_offset says. The groups of the first cell and bound also write those offsets.
CW_LEAN_KERNEL void cw_pool(CwScreenArguments screen, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                            CW_GLOBAL const float* CW_RESTRICT rows, CW_GLOBAL CwFoldCodes* CW_RESTRICT pooled,
                            CW_GLOBAL int* CW_RESTRICT offsets) {
    CW_LOCAL CwFoldCodes codes[CW_GROUP_SIZE + CW_MAX_POOL_WIDTH];
    const int stride = screen.pooled_stride;
    const int tiles = (stride + CW_GROUP_SIZE - 1) / CW_GROUP_SIZE;
    const int first = CW_GROUP % tiles * CW_GROUP_SIZE;
    const int segment = CW_GROUP / tiles % screen.segments;
    const int bound = CW_GROUP / tiles / screen.segments % screen.bound_count;
    const int cell = CW_GROUP / tiles / screen.segments / screen.bound_count;
    const CwLevel level = screen.level;
    const int pool = cw_pool_width(segments + segment, level);
    rows +=
        ((CwInt64)(screen.first_pooled_cell + cell) * screen.channels * screen.segments + segment) * screen.row_stride;
    pooled += 2 * (CwInt64)((cell * screen.bound_count + bound) * screen.segments + segment) * stride;

    // An index that is not a constant would make some compilers copy all arguments to each lane's memory.
    CwBound weights = screen.bounds[0];
#pragma unroll
    for (int other = 1; other < CW_MAX_BOUNDS; ++other)
        if (other == bound) weights = screen.bounds[other];

    const int bundles = cell == 0 && bound == 0 ? cw_bundles(level) : 0;
    for (int bundle = first + CW_LANE; bundle < bundles; bundle += tiles * CW_GROUP_SIZE)
        offsets[bundle * screen.segments + segment] =
            2 * segment * stride +
            cw_pooled_offset(segments + segment, level, bundle / level.bundles2, bundle % level.bundles2, stride);

#pragma unroll 1
    for (int bin = CW_LANE; bin < cw_min_int(CW_GROUP_SIZE, stride - first) + pool - 1; bin += CW_GROUP_SIZE)
        codes[bin] = cw_fold_codes(screen, weights, rows, first + bin, segments[segment].row_length);
    CW_BARRIER();
    const int bin = first + CW_LANE;
    const int run = bin & ((1 << level.bin_shift) - 1);
    // A lone fine point has no shifts, and so reads only the first run.
    if (bin < stride && (run == 0 || level.fine1 * level.fine2 > 1)) {
        CwFoldCodes greatest = codes[CW_LANE];
        for (int offset = 1; offset < pool - 1; ++offset)
            greatest = cw_greater_codes(greatest, codes[CW_LANE + offset]);
        const int place = run * (stride >> level.bin_shift) + (bin >> level.bin_shift);
        pooled[place] = cw_greater_codes(greatest, codes[CW_LANE + pool - 1]);
        if (pool > 1 << level.bin_shift) pooled[stride + place] = greatest;
    }
}

/// A bit for each fold whose codes sum to the limit.
CW_FORMULA int cw_bound_folds(CW_GLOBAL const CwFoldCodes* pooled, CW_GLOBAL const int* offsets, int segments,
                              int limit) {
    // Words are added whole, and their upper halves apart as well. The difference is the sums of the lower ones.
    unsigned whole[CW_FOLDS / 2] = {0}, upper[CW_FOLDS / 2] = {0};
#pragma unroll 4
    for (int segment = 0; segment < segments; ++segment) {
        const CwFoldCodes codes = pooled[offsets[segment]];
#pragma unroll
        for (int word = 0; word < CW_FOLDS / 2; ++word) {
            whole[word] += codes.words[word];
            upper[word] += codes.words[word] >> 16;
        }
    }
    int passing = 0;
#pragma unroll
    for (int word = 0; word < CW_FOLDS / 2; ++word)
        passing |=
            ((whole[word] - (upper[word] << 16) >= (unsigned)limit ? 1 : 0) | (upper[word] >= (unsigned)limit ? 2 : 0))
            << 2 * word;
    return passing;
}

/// A cell's strips are numbered by bundle first, so that those of a group read nearly the same codes.
CW_FORMULA int cw_strip_bundle(const CwSelectArguments* arguments, int strip) {
    return arguments->first_bundle + strip % arguments->bundles;
}

CW_FORMULA int cw_strip_position(const CwSelectArguments* arguments, int strip) {
    return arguments->first_position + strip / arguments->bundles * CW_COLUMNS;
}

/// Ranks one template of a bundle, and stores it if it reaches a threshold of its band. Returns false once the store is
/// full.
CW_FORMULA bool cw_try_template(const CwSelectArguments* arguments, int bundle, int first_bin, int member,
                                CwUint64 first_index, CW_GLOBAL const int* shifts, CW_GLOBAL const float* rows,
                                CW_GLOBAL const CwRank* band_thresholds, CW_GLOBAL CwCandidate* survivors,
                                CW_GLOBAL CwOutcome* outcome) {
    const CwScreenArguments* screen = &arguments->screen;
    const CwLevel level = screen->level;
    const int bin = first_bin + (member & ((1 << level.bin_shift) - 1));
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

/// A strip is one bundle at a run of positions in each fold. One group bounds a few strips of one cell, then tries the
/// templates of the bundles that pass. They wait in a queue, so that all lanes share that work.
CW_LEAN_KERNEL void cw_select(CwSelectArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT job,
                              CW_GLOBAL const int* CW_RESTRICT shifts, CW_GLOBAL const int* CW_RESTRICT all_offsets,
                              CW_GLOBAL const float* CW_RESTRICT all_rows,
                              CW_GLOBAL const CwFoldCodes* CW_RESTRICT all_pooled,
                              CW_GLOBAL const CwRank* CW_RESTRICT band_thresholds, CW_GLOBAL CwCandidate* survivors,
                              CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL int queue[CW_STRIP_ROUNDS * CW_GROUP_SIZE];  // A place in the group's strips, then its passing folds
    CW_LOCAL int queued;
    CW_LOCAL int passes;
    CW_LOCAL int first_passes;
    CW_LOCAL int found_before;
    const int segments = arguments.screen.segments;
    const int first_strip = CW_GROUP % arguments.groups_per_cell * CW_STRIP_ROUNDS * (CW_GROUP_SIZE / CW_COLUMNS);
    const int cell = arguments.first_cell + CW_GROUP / arguments.groups_per_cell;
    const int set_size = 2 * segments * arguments.screen.pooled_stride;
    const CwInt64 resident = cell - arguments.first_resident_cell;
    const CwInt64 first_set = (resident - arguments.screen.first_pooled_cell) * arguments.screen.bound_count;

    if (CW_LANE == 0) {
        queued = 0;
        passes = 0;
        first_passes = 0;
        found_before = CW_ATOMIC_ADD(&outcome->survivors, 0);
    }
    CW_BARRIER();

    bool room = found_before <= arguments.capacity;
    int own_first_passes = 0;
#pragma unroll 1
    for (int place = CW_LANE; place < CW_STRIP_ROUNDS * CW_GROUP_SIZE && room; place += CW_GROUP_SIZE) {
        const int strip = first_strip + place / CW_COLUMNS;
        const int position = cw_strip_position(&arguments, strip) + place % CW_COLUMNS;
        if (position >= arguments.end_position) break;
        CW_GLOBAL const int* offsets = all_offsets + cw_strip_bundle(&arguments, strip) * segments;
        int alive = arguments.folds;
#pragma unroll 1
        for (int bound = 0; bound < arguments.screen.bound_count && alive != 0; ++bound) {
            alive &= cw_bound_folds(all_pooled + (first_set + bound) * set_size + position, offsets, segments,
                                    arguments.screen.bounds[bound].limit);
            if (bound == 0) own_first_passes += CW_POPCOUNT(alive);
        }
        if (alive != 0) {
            queue[CW_ATOMIC_ADD(&queued, 1)] = place << CW_FOLDS | alive;
            CW_ATOMIC_ADD(&passes, CW_POPCOUNT(alive));
        }
    }
    if (own_first_passes != 0) CW_ATOMIC_ADD(&first_passes, own_first_passes);
    CW_BARRIER();

    CW_GLOBAL const CwUint64* first_indices = CW_JOB_TABLE(CwUint64, job, arguments.places.first_indices);
    const int members = cw_bundle_members(arguments.screen.level);
    CW_GLOBAL const float* rows =
        all_rows + resident * arguments.screen.channels * segments * arguments.screen.row_stride;
#pragma unroll 1
    for (int item = CW_LANE; item < queued * members && room; item += CW_GROUP_SIZE) {
        const int entry = queue[item / members];
        const int strip = first_strip + (entry >> CW_FOLDS) / CW_COLUMNS;
        const int position = cw_strip_position(&arguments, strip) + (entry >> CW_FOLDS) % CW_COLUMNS;
#pragma unroll 1
        for (int alive = entry & ((1 << CW_FOLDS) - 1); alive != 0 && room; alive &= alive - 1) {
            const int fold = 31 - CW_LEADING_ZEROS(alive & -alive);
            room =
                cw_try_template(&arguments, cw_strip_bundle(&arguments, strip),
                                fold * arguments.screen.fold_bins + (position << arguments.screen.level.bin_shift),
                                item % members, first_indices[cell], shifts, rows, band_thresholds, survivors, outcome);
        }
    }
    if (CW_LANE == 0 && (passes | first_passes) != 0) {
        CW_ATOMIC_ADD(&outcome->launches[arguments.launch].passes, passes);
        CW_ATOMIC_ADD(&outcome->launches[arguments.launch].first_passes, first_passes);
    }
}
