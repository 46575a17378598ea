// From SFTs to each segment's time series and responses.
#include "kernels/arguments.h"
#include "kernels/fstat.h"

/// One group a run of knots of a segment, at which it writes the response of each channel. The lanes of a knot share
/// out the SFTs.
CW_KERNEL void cw_find_responses(CwResampleArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                                 CW_GLOBAL const CwSpan* CW_RESTRICT spans,
                                 CW_GLOBAL const CwVariance* CW_RESTRICT variances,
                                 CW_GLOBAL CwResponse* CW_RESTRICT responses) {
    CW_LOCAL CwAntenna sums[CW_GROUP_SIZE];
    CW_GLOBAL const CwSegment* segment = segments + arguments.first_segment + CW_GROUP / arguments.knot_groups;
    const int knot = CW_GROUP % arguments.knot_groups * CW_GROUP_KNOTS + CW_LANE % CW_GROUP_KNOTS;
    const bool writes = CW_LANE < CW_GROUP_KNOTS && knot < segment->knots;
    responses += (segment->first_knot + knot) * arguments.geometry.channels;
    CwAntenna all = cw_antenna(0.0f, 0.0f, 0.0f);
    for (int detector = 0; detector < arguments.geometry.detectors; ++detector) {
        const int first = segment->first_sft[detector];
        const int end = segment->first_sft[detector + 1];
        CwAntenna own = cw_antenna(0.0f, 0.0f, 0.0f);
        for (int sft = first + CW_LANE / CW_GROUP_KNOTS; sft < end && knot < segment->knots;
             sft += CW_GROUP_SIZE / CW_GROUP_KNOTS) {
            const CwInt64 place =
                (CwInt64)(sft - arguments.first_resident_sft) * arguments.bins_per_sft + spans[sft].first_knot_bin;
            own = cw_add_sft(own, spans[sft].a, spans[sft].b,
                             cw_greatest_variance(variances + place + knot, spans[sft].knot_bins));
        }
        sums[CW_LANE] = own;
        CW_BARRIER();
        for (int lane = CW_LANE + CW_GROUP_KNOTS; lane < CW_GROUP_SIZE && writes; lane += CW_GROUP_KNOTS)
            own = cw_add_antenna(own, sums[lane]);
        if (writes && arguments.geometry.channels > 1) responses[1 + detector] = cw_response(own, first < end);
        all = cw_add_antenna(all, own);
        CW_BARRIER();
    }
    if (writes) responses[0] = cw_response(all, true);
}

/// Each lane makes a sample of one stream, and writes the series weighted by a, then by b.
CW_KERNEL void cw_resample(CwResampleArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                           CW_GLOBAL const CwSpan* CW_RESTRICT spans, CW_GLOBAL const CwComplex* CW_RESTRICT sfts,
                           CW_GLOBAL CwComplex* CW_RESTRICT series) {
    const CwGeometry geometry = arguments.geometry;
    const int tiles = (geometry.long_length + CW_GROUP_SIZE - 1) / CW_GROUP_SIZE;
    const int sample = CW_GROUP % tiles * CW_GROUP_SIZE + CW_LANE;
    const int stream = CW_GROUP / tiles % geometry.streams;
    const int segment_index = arguments.first_segment + CW_GROUP / tiles / geometry.streams;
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
