// From rows of 2F to those templates of a metric bank that may enter a toplist.
#include "kernels/lattice.h"
#include "kernels/screens.cl"

#define CW_TILE (CW_GROUP_SIZE * CW_POOL_VALUES)

/// One lane a value of the coherent rows.
CW_KERNEL void cw_encode_rows(CwRowArguments arguments, CW_GLOBAL const float* CW_RESTRICT rows,
                              CW_GLOBAL CwCode* CW_RESTRICT codes) {
    const int value = CW_GROUP * CW_GROUP_SIZE + CW_LANE;
    rows += arguments.first_value + value;
    if (value < arguments.values)
        codes[value] = (CwCode)cw_code_of(arguments.bound, arguments.statistics, arguments.channels, *rows, rows,
                                          arguments.channel_stride);
}

/// One group a strip of one node's row. It writes the node's bytes, and the same pooled.
CW_KERNEL void cw_sum_nodes(CwNodeArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT job,
                            CW_GLOBAL CwByte* pooled) {
    CW_LOCAL CwByte bytes[CW_TILE + CW_MAX_POOL_WIDTH];
    const CwTileArguments tile = arguments.tile;
    CW_GLOBAL const CwGroup* groups = CW_JOB_TABLE(CwGroup, job, tile.places.groups);
    int index = 0;
    while (index + 1 < tile.lattice.groups && groups[index + 1].first_node <= CW_GROUP / arguments.strips) ++index;
    CW_GLOBAL const CwGroup* group = groups + index;
    const int node = CW_GROUP / arguments.strips - group->first_node;
    const int first = CW_GROUP % arguments.strips * CW_TILE;
    const int length = group->length, segments = group->segments;
    const int width = cw_bundle_width(tile.lattice, group, tile.shape);
    CW_GLOBAL const int* links = CW_JOB_TABLE(int, job, tile.places.links) + group->first_link + node * segments;
    CW_GLOBAL const CwCode* codes = (CW_GLOBAL const CwCode*)pooled + first;
    CW_GLOBAL CwByte* to =
        pooled + tile.first_byte + (CwInt64)2 * arguments.bound * tile.byte_stride + cw_node_start(group, node);

    // Each lane takes one more bin, for the pools at the end.
    for (int start = CW_LANE; start < CW_TILE + width - 1; start += CW_TILE) {
        const int end = cw_min_int(CW_TILE + width - 1, length - first);
        int sums[CW_POOL_VALUES] = {0};
#pragma unroll 4
        for (int member = 0; member < segments; ++member) {
            CW_GLOBAL const CwCode* own = codes + links[member] + start;
#pragma unroll
            for (int value = 0; value < CW_POOL_VALUES; ++value)
                if (start + value * CW_GROUP_SIZE < end) sums[value] += own[value * CW_GROUP_SIZE];
        }
#pragma unroll
        for (int value = 0; value < CW_POOL_VALUES; ++value) {
            const int bin = start + value * CW_GROUP_SIZE;
            const CwByte byte =
                (CwByte)cw_node_byte(sums[value], arguments.coding.floors[index], arguments.coding.factor);
            if (bin < CW_TILE + width - 1) bytes[bin] = byte;
            if (bin < end && bin < CW_TILE) to[first + bin] = byte;
        }
    }
    CW_BARRIER();
    const int stride_bits = cw_stride_bits(tile.lattice, tile.shape);
    for (int place = CW_LANE; place < CW_TILE; place += CW_GROUP_SIZE) {
        // Neighbouring lanes write neighbouring bytes.
        const int bin = (place << stride_bits) % CW_TILE + (place << stride_bits) / CW_TILE;
        if (first + bin >= length) continue;
        int greatest = bytes[bin];
        for (int offset = 1; offset < width; ++offset) greatest = cw_max_int(greatest, bytes[bin + offset]);
        to[tile.byte_stride + cw_dealt(first + bin, length, stride_bits)] = (CwByte)greatest;
    }
}

/// A lane bounds the four positions of each of `words` words. Returns a bit for each position that passes.
CW_FORMULA unsigned cw_bound_words(CW_GLOBAL const unsigned* pooled, CW_LOCAL_POINTER const int* starts, int groups,
                                   int limit, const int words) {
    // Words are added whole, and their odd bytes apart as well. The difference is the sums of the even ones.
    unsigned whole[CW_SCREEN_WORDS] = {0}, odd[CW_SCREEN_WORDS] = {0};
#pragma unroll 3
    for (int group = 0; group < groups; ++group) {
        const int start = starts[group];
        CW_GLOBAL const unsigned* own = pooled + (start >> 2);
#pragma unroll
        for (int word = 0; word < CW_SCREEN_WORDS; ++word) {
            if (word >= words) continue;
            const unsigned four = CW_SHIFT_PAIR(own[word * CW_COLUMNS], own[word * CW_COLUMNS + 1], start << 3);
            whole[word] += four;
            odd[word] += CW_ODD_BYTES(four);
        }
    }
    const unsigned to_top_bit = (0x8000u - (unsigned)limit) * 0x10001u;
    unsigned passing = 0;
#pragma unroll
    for (int word = 0; word < CW_SCREEN_WORDS; ++word) {
        const unsigned even = whole[word] - (odd[word] << 8);
        passing |= (((even + to_top_bit) & 0x80008000u) >> 15 | ((odd[word] + to_top_bit) & 0x80008000u) >> 14)
                   << 4 * word;
    }
    return (passing | passing >> 14) & 0xffffu;
}

/// Bounds one line of a bundle by the nodes' own bytes, and ranks what is left. Returns false once the store is full.
CW_FORMULA bool cw_try_line(const CwLatticeArguments* arguments, CwLine line, int first_bin,
                            CW_GLOBAL const CwSegment* job, CW_GLOBAL const float* rows, CW_GLOBAL const CwByte* pooled,
                            CW_GLOBAL const CwRank* band_thresholds, CW_GLOBAL CwCandidate* survivors,
                            CW_GLOBAL CwOutcome* outcome, CwCounts* counts) {
    const CwLattice lattice = arguments->tile.lattice;
    CW_GLOBAL const CwGroup* groups = CW_JOB_TABLE(CwGroup, job, arguments->tile.places.groups);
    CW_GLOBAL const CwPlace* places = CW_JOB_TABLE(CwPlace, job, arguments->tile.places.places);
    const int count = cw_min_int(1 << arguments->tile.shape.bits[2], arguments->bins - first_bin);
    int alive = line.spin[0] < lattice.counts[0] && line.spin[1] < lattice.counts[1] ? (1 << count) - 1 : 0;
#pragma unroll 1
    for (int bound = 0; bound < arguments->bounds && alive != 0; ++bound) {
        CW_GLOBAL const CwByte* bytes =
            pooled + arguments->tile.first_byte + (CwInt64)2 * bound * arguments->tile.byte_stride;
        int sums[1 << CW_MAX_BUNDLE_BITS] = {0};
#pragma unroll 2
        for (int index = 0; index < lattice.groups; ++index) {
            const CwFooting footing =
                cw_footing(lattice, groups + index, places[line.point * lattice.groups + index], line);
            CW_GLOBAL const CwByte* own =
                bytes + cw_node_start(groups + index, footing.node) + cw_bin_of(footing.frequency);
#pragma unroll
            for (int bin = 0; bin < 1 << CW_MAX_BUNDLE_BITS; ++bin)
                if (bin < count) sums[bin] += own[(first_bin + bin) << lattice.oversampling_bits];
        }
#pragma unroll
        for (int bin = 0; bin < 1 << CW_MAX_BUNDLE_BITS; ++bin) {
            if (sums[bin] < arguments->limits[bound]) alive &= ~(1 << bin);
            if (bound == 0) counts->first_passes += alive >> bin & 1;
        }
    }
    bool room = true;
#pragma unroll 1
    for (int bin = first_bin; alive != 0 && room; ++bin, alive >>= 1) {
        if ((alive & 1) == 0) continue;
        ++counts->summed;
        CwCandidate candidate;
        candidate.index = cw_template_index(
            lattice,
            arguments->first_index + CW_JOB_TABLE(CwUint64, job, arguments->tile.places.point_offsets)[line.point],
            line, bin);
        CW_GLOBAL const CwRank* thresholds = band_thresholds + bin / arguments->threshold_bins * CW_MAX_LISTS;
        bool reaches = true;
#pragma unroll 1
        for (int channel = 0; channel < CW_MAX_CHANNELS && reaches; ++channel) {
            if (channel >= arguments->channels) {
                cw_store_gathered(&candidate, channel, cw_nothing_gathered());
                continue;
            }
            cw_gather_line(&candidate, channel, lattice, groups, places,
                           CW_JOB_TABLE(int, job, arguments->tile.places.links), line,
                           rows + (CwInt64)channel * arguments->channel_stride + (bin << lattice.oversampling_bits),
                           arguments->statistics.count_threshold);
            reaches = cw_reaches_any(&candidate, channel + 1, &arguments->statistics, arguments->lists,
                                     arguments->list_count, thresholds);
        }
        if (reaches) room = cw_store_survivor(&candidate, arguments->launch, arguments->capacity, survivors, outcome);
    }
    return room;
}

/// One group bounds some lines of bundles at a strip of positions, then tries the bundles that pass. They wait in a
/// queue, so that all lanes share that work.
CW_LEAN_KERNEL void cw_screen(CwLatticeArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT job,
                              CW_GLOBAL const float* CW_RESTRICT rows, CW_GLOBAL const CwByte* CW_RESTRICT pooled,
                              CW_GLOBAL const CwRank* CW_RESTRICT band_thresholds, CW_GLOBAL CwCandidate* survivors,
                              CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL int starts[CW_SCREEN_LINES * (CW_MAX_GROUPS + 1)];
    /// A line and a lane in the upper half, and in the lower a bit for each position.
    CW_LOCAL unsigned queue[CW_SCREEN_LINES * CW_COLUMNS];
    CW_LOCAL int queued;
    CW_LOCAL int is_wanted;
    const CwLattice lattice = arguments.tile.lattice;
    const CwBundleShape shape = arguments.tile.shape;
    const int first_line = arguments.first_line + CW_GROUP / arguments.strips * CW_SCREEN_LINES;
    const int lines = cw_min_int(CW_SCREEN_LINES, arguments.end_line - first_line);
    const int first = arguments.first_position + CW_GROUP % arguments.strips * CW_SCREEN_STRIP(CW_COLUMNS);
    const int positions = arguments.end_position - first;

    if (CW_LANE == 0) {
        queued = 0;
        is_wanted = CW_ATOMIC_ADD(&outcome->survivors, 0) <= arguments.capacity &&
                    CW_ATOMIC_ADD(&outcome->launches[arguments.launch].summed, 0) <= arguments.most_summed;
    }
    const int sharers = cw_max_int(CW_GROUP_SIZE / CW_SCREEN_LINES, 1);
    for (int own = CW_LANE % CW_SCREEN_LINES; own < lines; own += CW_GROUP_SIZE) {
        const CwLine line = cw_bundle_line(lattice, shape, first_line + own);
        for (int index = CW_LANE / CW_SCREEN_LINES; index < lattice.groups; index += sharers) {
            CW_GLOBAL const CwGroup* group = CW_JOB_TABLE(CwGroup, job, arguments.tile.places.groups) + index;
            const CwPlace place =
                CW_JOB_TABLE(CwPlace, job, arguments.tile.places.places)[line.point * lattice.groups + index];
            const CwFooting footing = cw_footing(lattice, group, place, line);
            starts[own * (CW_MAX_GROUPS + 1) + index] =
                first + cw_node_start(group, footing.node) + cw_pooled_place(lattice, group, shape, footing.frequency);
        }
    }
    CW_BARRIER();

    bool room = is_wanted != 0;
    const int column = CW_LANE % CW_COLUMNS;
    unsigned inside = 0;
    for (int word = 0; word < CW_SCREEN_WORDS; ++word)
        inside |= ((1u << cw_min_int(cw_max_int(positions - 4 * (word * CW_COLUMNS + column), 0), 4)) - 1) << 4 * word;
    CwCounts counts = {0, 0, 0, 0};
#pragma unroll 1
    for (int own = CW_LANE / CW_COLUMNS; own < lines && room; own += CW_GROUP_SIZE / CW_COLUMNS) {
        unsigned alive = inside, after_first = inside;
#pragma unroll 1
        for (int bound = 0; bound < arguments.bounds && alive != 0; ++bound) {
            CW_GLOBAL const unsigned* words =
                (CW_GLOBAL const unsigned*)(pooled + arguments.tile.first_byte +
                                            (CwInt64)(2 * bound + 1) * arguments.tile.byte_stride) +
                column;
            CW_LOCAL_POINTER const int* own_starts = starts + own * (CW_MAX_GROUPS + 1);
            alive &= positions <= 8 * CW_COLUMNS
                         ? cw_bound_words(words, own_starts, lattice.groups, arguments.limits[bound], 2)
                         : cw_bound_words(words, own_starts, lattice.groups, arguments.limits[bound], CW_SCREEN_WORDS);
            if (bound == 0) after_first = alive;
        }
        counts.first_passes += CW_POPCOUNT(after_first ^ alive);
        if (alive != 0) queue[CW_ATOMIC_ADD(&queued, 1)] = (unsigned)(own * CW_COLUMNS + column) << 16 | alive;
    }
    CW_BARRIER();

    const int member_bits = shape.bits[0] + shape.bits[1];
#pragma unroll 1
    for (int item = CW_LANE; item < queued << member_bits && room; item += CW_GROUP_SIZE) {
        const int place = (int)(queue[item >> member_bits] >> 16), member = item & ((1 << member_bits) - 1);
        const CwLine line =
            cw_member_line(shape, cw_bundle_line(lattice, shape, first_line + place / CW_COLUMNS), member);
#pragma unroll 1
        for (unsigned alive = queue[item >> member_bits] & 0xffffu; alive != 0 && room; alive &= alive - 1) {
            const int bit = 31 - CW_LEADING_ZEROS(alive & (0u - alive));
            const int position = first + 4 * (bit / 4 * CW_COLUMNS + place % CW_COLUMNS) + bit % 4;
            counts.passes += member == 0 ? 1 : 0;
            room = cw_try_line(&arguments, line, position << shape.bits[2], job, rows + arguments.first_value, pooled,
                               band_thresholds, survivors, outcome, &counts);
        }
    }
    // The tuner needs only rough counts, and a sample of the groups spares most of the atomic additions.
    if (CW_GROUP % arguments.counted_groups != 0) return;
    if (counts.passes != 0) CW_ATOMIC_ADD(&outcome->launches[arguments.launch].passes, counts.passes);
    if (counts.first_passes != 0) CW_ATOMIC_ADD(&outcome->launches[arguments.launch].first_passes, counts.first_passes);
    if (counts.summed != 0) CW_ATOMIC_ADD(&outcome->launches[arguments.launch].summed, counts.summed);
}
