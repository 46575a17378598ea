// Where the templates of a metric bank find their values, for every back end. docs/developer/metric-banks.md explains
// it.
//
// Segments form groups. A group has a lattice of nodes in spin-down, and each node has a row in frequency that sums one
// coherent row of each of the group's segments. A template takes the nearest node of each group, shifted in frequency.
#ifndef CW_LATTICE_H
#define CW_LATTICE_H

#include "kernels/statistics.h"

#define CW_MAX_GROUPS 32
/// Fraction bits of places. Sums of them may wrap round, since only small differences are used.
#define CW_PLACE_BITS 15
/// The length of a node's row is a multiple of this, and so of every stride between bundles.
#define CW_NODE_ALIGNMENT 128

/// A node's sum of a bound's codes, less a floor and rounded up. The greatest stands for any that is greater.
typedef unsigned char CwByte;
#define CW_GREATEST_BYTE 255

typedef struct {
    int floors[CW_MAX_GROUPS];
    int factor;  ///< Bytes for each 2^16 codes
} CwNodeCoding;

/// A frequency [bins of a node's row], then a node's three coordinates [steps].
typedef struct {
    unsigned at[4];
} CwPlace;

typedef struct {
    int first_segment, segments;
    int counts[3];   ///< Of nodes along each coordinate
    int first_node;  ///< Among those of all groups
    int first_link;  ///< Each node has a link to the start of its part of each segment's coherent row
    int first_byte, length;
    CwPlace per_cell[3];   ///< What a step of one cell in f1dot, f2dot and f3dot adds to a place
    int per_member[2];     ///< What a step of one template within a cell adds to the frequency
    unsigned per_node[3];  ///< What a step of one node adds to the frequency at which its row starts
} CwGroup;

/// The templates of one chunk. The templates of a cell, 2^cell_bits[0] by 2^cell_bits[1], share their nodes.
typedef struct {
    CwUint64 strides[3];  ///< What a step in f1dot, f2dot and f3dot adds to a template's index
    int groups, segments;
    int nodes, bytes;  ///< Of all groups
    int values;        ///< Of all coherent rows
    int cell_bits[2];
    int oversampling_bits;  ///< A template's frequencies lie 2^this bins apart
    int tile_bins;          ///< Frequencies
    int unused;             ///< So that it has no padding
    int points;             ///< On the sky
    int counts[3];          ///< Of f1dot, f2dot and f3dot
} CwLattice;

#define CW_MAX_BUNDLE_BITS 3

/// A bundle is 2^bits[0] by 2^bits[1] templates of a cell by 2^bits[2] frequencies.
typedef struct {
    int bits[3];
} CwBundleShape;

/// The templates of a chunk that differ only in frequency.
typedef struct {
    int point, spin[3];
} CwLine;

typedef struct {
    int node;
    unsigned frequency;  ///< Of the line's first template in the node's row, in fixed point
} CwFooting;

/// The place of a line's cell. `place` is that of its sky point in this group.
CW_FORMULA CwPlace cw_cell_place(CwLattice lattice, CW_GLOBAL const CwGroup* group, CwPlace place, CwLine line) {
    const int cells[3] = {line.spin[0] >> lattice.cell_bits[0], line.spin[1] >> lattice.cell_bits[1], line.spin[2]};
    for (int axis = 0; axis < 3; ++axis)
        for (int part = 0; part < 4; ++part) place.at[part] += (unsigned)cells[axis] * group->per_cell[axis].at[part];
    return place;
}

CW_FORMULA int cw_node_step(CW_GLOBAL const CwGroup* group, int axis, unsigned coordinate) {
    return cw_min_int(cw_max_int((int)coordinate >> CW_PLACE_BITS, 0), group->counts[axis] - 1);
}

CW_FORMULA CwFooting cw_footing(CwLattice lattice, CW_GLOBAL const CwGroup* group, CwPlace place, CwLine line) {
    place = cw_cell_place(lattice, group, place, line);
    CwFooting footing;
    footing.node = 0;
    footing.frequency = place.at[0];
    for (int axis = 0; axis < 2; ++axis)
        footing.frequency +=
            (unsigned)((line.spin[axis] & ((1 << lattice.cell_bits[axis]) - 1)) * group->per_member[axis]);
    for (int axis = 0; axis < 3; ++axis) {
        const int step = cw_node_step(group, axis, place.at[1 + axis]);
        footing.node = footing.node * group->counts[axis] + step;
        footing.frequency -= (unsigned)step * group->per_node[axis];
    }
    return footing;
}

CW_FORMULA int cw_nodes(CW_GLOBAL const CwGroup* group) {
    return group->counts[0] * group->counts[1] * group->counts[2];
}

/// `first` is the index of the first template of the line's sky point and tile.
CW_FORMULA CwUint64 cw_template_index(CwLattice lattice, CwUint64 first, CwLine line, int bin) {
    return first + line.spin[0] * lattice.strides[0] + line.spin[1] * lattice.strides[1] +
           line.spin[2] * lattice.strides[2] + bin;
}

CW_FORMULA int cw_bin_of(unsigned frequency) { return (int)frequency >> CW_PLACE_BITS; }

/// The frequency of the line that lies so many templates further on in the same cell.
CW_FORMULA unsigned cw_member_frequency(CW_GLOBAL const CwGroup* group, unsigned frequency, int first, int second) {
    return frequency + (unsigned)(first * group->per_member[0] + second * group->per_member[1]);
}

/// From the frequency of a bundle's first line, the least of its lines' and the greatest.
CW_FORMULA unsigned cw_bundle_edge(CW_GLOBAL const CwGroup* group, CwBundleShape shape, unsigned frequency,
                                   bool upper) {
    return cw_member_frequency(group, frequency, (group->per_member[0] > 0) == upper ? (1 << shape.bits[0]) - 1 : 0,
                               (group->per_member[1] > 0) == upper ? (1 << shape.bits[1]) - 1 : 0);
}

/// Neighbouring bundles of one line lie 2^this bins apart.
CW_FORMULA int cw_stride_bits(CwLattice lattice, CwBundleShape shape) {
    return lattice.oversampling_bits + shape.bits[2];
}

/// The most bins that a bundle touches in a node's row.
CW_FORMULA int cw_bundle_width(CwLattice lattice, CW_GLOBAL const CwGroup* group, CwBundleShape shape) {
    const unsigned range = cw_bundle_edge(group, shape, 0, true) - cw_bundle_edge(group, shape, 0, false);
    return (((1 << shape.bits[2]) - 1) << lattice.oversampling_bits) + 1 + cw_bin_of(range + (1u << CW_PLACE_BITS) - 1);
}

/// A pooled row holds the greatest byte in the bundle's width from each bin on. Its bins are dealt out to runs, so that
/// those of neighbouring bundles lie side by side. This is a bin's place in it.
CW_FORMULA int cw_dealt(int bin, int length, int stride_bits) {
    return (bin & ((1 << stride_bits) - 1)) * (length >> stride_bits) + (bin >> stride_bits);
}

CW_FORMULA int cw_node_start(CW_GLOBAL const CwGroup* group, int node) {
    return group->first_byte + node * group->length;
}

/// Where in a node's pooled row the bytes of a line's bundles start.
CW_FORMULA int cw_pooled_place(CwLattice lattice, CW_GLOBAL const CwGroup* group, CwBundleShape shape,
                               unsigned frequency) {
    return cw_dealt(cw_bin_of(cw_bundle_edge(group, shape, frequency, false)), group->length,
                    cw_stride_bits(lattice, shape));
}

/// The first lines of a chunk's bundles are numbered by f1dot fastest, then f2dot, f3dot and the sky point.
CW_FORMULA int cw_bundle_count(CwLattice lattice, CwBundleShape shape, int axis) {
    return (lattice.counts[axis] + (1 << shape.bits[axis]) - 1) >> shape.bits[axis];
}

CW_FORMULA int cw_bundle_lines(CwLattice lattice, CwBundleShape shape) {
    return cw_bundle_count(lattice, shape, 0) * cw_bundle_count(lattice, shape, 1) * lattice.counts[2] * lattice.points;
}

CW_FORMULA CwLine cw_bundle_line(CwLattice lattice, CwBundleShape shape, int number) {
    // With a loop over the axes, Oclgrind's compiler emits an intrinsic that Oclgrind cannot run.
    const int first = cw_bundle_count(lattice, shape, 0), second = cw_bundle_count(lattice, shape, 1);
    CwLine line;
    line.spin[0] = number % first << shape.bits[0];
    number /= first;
    line.spin[1] = number % second << shape.bits[1];
    number /= second;
    line.spin[2] = number % lattice.counts[2];
    line.point = number / lattice.counts[2];
    return line;
}

/// From the first line of a bundle, any of its lines.
CW_FORMULA CwLine cw_member_line(CwBundleShape shape, CwLine line, int member) {
    line.spin[0] += member >> shape.bits[1];
    line.spin[1] += member & ((1 << shape.bits[1]) - 1);
    return line;
}

CW_FORMULA int cw_node_byte(int codes, int floor, int factor) {
    const unsigned above = (unsigned)cw_max_int(cw_min_int(codes, CW_GREATEST_CODE) - floor, 0);
    return cw_min_int((int)(above * (unsigned)factor >> 16) + 1, CW_GREATEST_BYTE);
}

/// Gathers one channel of a template, in the order of the segments. `bin` is its frequency's offset in bins.
CW_FORMULA void cw_gather_line(CwCandidate* candidate, int channel, CwLattice lattice, CW_GLOBAL const CwGroup* groups,
                               CW_GLOBAL const CwPlace* places, CW_GLOBAL const int* links, CwLine line,
                               CW_GLOBAL const float* two_f, float count_threshold) {
    CwGathered gathered = cw_nothing_gathered();
    for (int index = 0; index < lattice.groups; ++index) {
        CW_GLOBAL const CwGroup* group = groups + index;
        const CwFooting footing = cw_footing(lattice, group, places[line.point * lattice.groups + index], line);
        CW_GLOBAL const int* own = links + group->first_link + footing.node * group->segments;
        for (int member = 0; member < group->segments; ++member)
            gathered = cw_gather_segment(gathered, group->first_segment + member,
                                         two_f[own[member] + cw_bin_of(footing.frequency)], count_threshold);
    }
    cw_store_gathered(candidate, channel, gathered);
}

#endif
