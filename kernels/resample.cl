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

/// Adds one SFT to a lane's samples from `first` on. They share each load of a bin.
CW_FORMULA void cw_add_span(CwSpan span, CW_GLOBAL const CwComplex* bins, int bins_used, int first, CwComplex* a,
                            CwComplex* b) {
    float u[CW_LANE_SAMPLES];
    CwComplex z[CW_LANE_SAMPLES], sums[CW_LANE_SAMPLES];
#pragma unroll
    for (int j = 0; j < CW_LANE_SAMPLES; ++j) {
        u[j] = span.u + (float)(first + j - span.first_sample) * span.du;
        z[j] = cw_bin_step(u[j]);
        sums[j] = cw_complex(0.0f, 0.0f);
    }
    CW_UNROLL_8
    for (int bin = bins_used - 1; bin >= 0; --bin) {
        const CwComplex x = bins[bin];
#pragma unroll
        for (int j = 0; j < CW_LANE_SAMPLES; ++j) sums[j] = cw_add_bin(sums[j], z[j], x);
    }
#pragma unroll
    for (int j = 0; j < CW_LANE_SAMPLES; ++j) {
        const CwComplex sample = cw_times(sums[j], cw_sample_factor(span, u[j]));
        a[j] = cw_add_scaled(a[j], span.a, sample);
        b[j] = cw_add_scaled(b[j], span.b, sample);
    }
}

/// Each lane makes a few samples of one stream, and writes the series weighted by a, then by b.
CW_KERNEL void cw_resample(CwResampleArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                           CW_GLOBAL const CwSpan* CW_RESTRICT spans, CW_GLOBAL const CwComplex* CW_RESTRICT sfts,
                           CW_GLOBAL CwComplex* CW_RESTRICT series) {
    const CwGeometry geometry = arguments.geometry;
    const int tiles = (geometry.long_length / CW_LANE_SAMPLES + CW_GROUP_SIZE - 1) / CW_GROUP_SIZE;
    const int first = (CW_GROUP % tiles * CW_GROUP_SIZE + CW_LANE) * CW_LANE_SAMPLES;
    const int stream = CW_GROUP / tiles % geometry.streams;
    const int segment_index = arguments.first_segment + CW_GROUP / tiles / geometry.streams;
    if (first >= geometry.long_length) return;
    CW_GLOBAL const CwSegment* segment = segments + segment_index;

    CwComplex a[CW_LANE_SAMPLES], b[CW_LANE_SAMPLES];
#pragma unroll
    for (int j = 0; j < CW_LANE_SAMPLES; ++j) a[j] = b[j] = cw_complex(0.0f, 0.0f);
    for (int detector = stream; detector < geometry.detectors; detector += geometry.streams) {
        const int end = segment->first_sft[detector + 1];
        int index = segment->first_sft[detector];
        for (int above = end; index < above;) {
            const int middle = (index + above) / 2;
            if (spans[middle].end_sample <= first)
                index = middle + 1;
            else
                above = middle;
        }
        for (; index < end && spans[index].first_sample < first + CW_LANE_SAMPLES; ++index)
            cw_add_span(spans[index],
                        sfts + (CwInt64)(index - arguments.first_resident_sft) * arguments.bins_per_sft +
                            spans[index].first_bin,
                        segment->bins_used, first, a, b);
    }
    const int pair = (segment_index - arguments.first_transformed_segment) * geometry.streams + stream;
    series += 2 * pair * geometry.long_length + first;
#pragma unroll
    for (int j = 0; j < CW_LANE_SAMPLES; ++j) {
        series[j] = a[j];
        series[geometry.long_length + j] = b[j];
    }
}
