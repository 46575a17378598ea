// From SFTs to the short time series of each block of the reference spectrum.
#include "kernels/arguments.h"
#include "kernels/fstat.h"

/// Writes the response of each channel at one knot of a segment.
CW_FORMULA void cw_find_response(CwResampleArguments arguments, CW_GLOBAL const CwSegment* segment, int knot,
                                 CW_GLOBAL const CwSpan* spans, CW_GLOBAL const CwVariance* variances,
                                 CW_GLOBAL CwResponse* responses) {
    responses += (segment->first_knot + knot) * arguments.geometry.channels;
    CwAntenna all = cw_antenna(0.0f, 0.0f, 0.0f);
    for (int detector = 0; detector < arguments.geometry.detectors; ++detector) {
        const int first = segment->first_sft[detector];
        const int end = segment->first_sft[detector + 1];
        CwAntenna own = cw_antenna(0.0f, 0.0f, 0.0f);
#pragma unroll 4
        for (int sft = first; sft < end; ++sft) {
            const CwInt64 place =
                (CwInt64)(sft - arguments.first_resident_sft) * arguments.bins_per_sft + spans[sft].first_knot_bin;
            own = cw_add_sft(own, spans[sft].a, spans[sft].b,
                             cw_greatest_variance(variances + place + knot, spans[sft].knot_bins));
        }
        if (arguments.geometry.channels > 1) responses[1 + detector] = cw_response(own, first < end);
        all = cw_add_antenna(all, own);
    }
    responses[0] = cw_response(all, true);
}

/// The first `knot_groups` groups of each segment find its responses, one lane a knot. In the others, each lane makes a
/// sample of one stream, and writes the series weighted by a, then by b.
CW_KERNEL void cw_resample(CwResampleArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                           CW_GLOBAL const CwSpan* CW_RESTRICT spans, CW_GLOBAL const CwComplex* CW_RESTRICT sfts,
                           CW_GLOBAL const CwVariance* CW_RESTRICT variances, CW_GLOBAL CwComplex* CW_RESTRICT series,
                           CW_GLOBAL CwResponse* CW_RESTRICT responses) {
    const CwGeometry geometry = arguments.geometry;
    const int group = CW_GROUP - arguments.knot_groups * arguments.segments;
    if (group < 0) {
        CW_GLOBAL const CwSegment* own = segments + arguments.first_segment + CW_GROUP / arguments.knot_groups;
        const int knot = CW_GROUP % arguments.knot_groups * CW_GROUP_SIZE + CW_LANE;
        if (knot < own->knots) cw_find_response(arguments, own, knot, spans, variances, responses);
        return;
    }
    const int tiles = (geometry.long_length + CW_GROUP_SIZE - 1) / CW_GROUP_SIZE;
    const int sample = group % tiles * CW_GROUP_SIZE + CW_LANE;
    const int stream = group / tiles % geometry.streams;
    const int segment_index = arguments.first_segment + group / tiles / geometry.streams;
    if (sample >= geometry.long_length) return;
    CW_GLOBAL const CwSegment* segment = segments + segment_index;
    const int bins_used = segment->bins_used;

    CwComplex a = cw_complex(0.0f, 0.0f);
    CwComplex b = a;
    for (int detector = stream; detector < geometry.detectors; detector += geometry.streams) {
        const int end = segment->first_sft[detector + 1];
        int index = segment->first_sft[detector];
        for (int above = end; index < above;) {
            const int middle = (index + above) / 2;
            if (spans[middle].end_sample <= sample)
                index = middle + 1;
            else
                above = middle;
        }
        for (; index < end && spans[index].first_sample <= sample; ++index) {
            const CwSpan span = spans[index];
            const float u = span.u + (float)(sample - span.first_sample) * span.du;
            CW_GLOBAL const CwComplex* bins =
                sfts + (CwInt64)(index - arguments.first_resident_sft) * arguments.bins_per_sft + span.first_bin;
            const CwComplex sum = cw_times(cw_series(bins, bins_used, u), cw_sample_factor(span, u));
            a = cw_add_scaled(a, span.a, sum);
            b = cw_add_scaled(b, span.b, sum);
        }
    }
    const int pair = (segment_index - arguments.first_transformed_segment) * geometry.streams + stream;
    series[2 * pair * geometry.long_length + sample] = a;
    series[(2 * pair + 1) * geometry.long_length + sample] = b;
}

/// This group's block among those of the job, or -1 if the batch is not full.
CW_FORMULA int cw_batch_block(CwBlockArguments arguments, CW_GLOBAL const CwSegment* segments) {
    const int block = segments[arguments.first_segment].first_block + arguments.offset + CW_GROUP;
    CW_GLOBAL const CwSegment* last = segments + arguments.end_segment - 1;
    return block < last->first_block + last->blocks ? block : -1;
}

/// One group a block. Copies it out of each of its segment's spectra.
CW_KERNEL void cw_cut_blocks(CwBlockArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                             CW_GLOBAL const int* CW_RESTRICT block_segments,
                             CW_GLOBAL const CwComplex* CW_RESTRICT spectra, CW_GLOBAL CwComplex* CW_RESTRICT blocks) {
    const CwGeometry geometry = arguments.geometry;
    const int index = cw_batch_block(arguments, segments);
    if (index < 0) return;
    const int segment = block_segments[index];
    const int block = index - segments[segment].first_block;
    const int count = 2 * geometry.streams;
    spectra += (segment - arguments.first_segment) * count * geometry.long_length;
    blocks += CW_GROUP * count * geometry.block_length;
    for (int position = CW_LANE; position < geometry.block_length; position += CW_GROUP_SIZE) {
        const int source = cw_block_source(geometry, block, position);
        for (int series = 0; series < count; ++series)
            blocks[series * geometry.block_length + position] = spectra[series * geometry.long_length + source];
    }
}
