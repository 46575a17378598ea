// What the kernels on either side of the short FFTs do with a block, whoever transforms it.
#ifndef CW_BLOCKS_CL
#define CW_BLOCKS_CL

#include "kernels/arguments.h"
#include "kernels/fstat.h"

/// The sum of `value` over each run of `lanes` lanes, in its first. They are a power of two, and at least 8.
CW_FORMULA float cw_sum_lanes(CW_LOCAL_POINTER float* scratch, int lanes, float value) {
    const int lane = CW_LANE & (lanes - 1);
    scratch[CW_LANE] = value;
    CW_BARRIER();
    if (lane < 8) {
        for (int offset = 8; offset < lanes; offset += 8) value += scratch[CW_LANE + offset];
        scratch[CW_LANE] = value;
    }
    CW_BARRIER();
    if (lane == 0)
        for (int offset = 1; offset < 8; ++offset) value += scratch[CW_LANE + offset];
    return value;
}

CW_FORMULA float cw_pair_power(CwComplex a, CwComplex b) { return a.x * a.x + a.y * a.y + b.x * b.x + b.y * b.y; }

/// A sample of a stream's series weighted by a, and by b.
typedef struct __attribute__((aligned(16))) {
    CwComplex a, b;
} CwSample;

/// The block at a place in the launch, among those of the job, or -1 if the launch is not full.
CW_FORMULA int cw_launch_block(CwBlockArguments arguments, CW_GLOBAL const CwSegment* segments, int place) {
    const int block = segments[arguments.first_segment].first_block + arguments.offset + place;
    CW_GLOBAL const CwSegment* last = segments + arguments.end_segment - 1;
    return block < last->first_block + last->blocks ? block : -1;
}

/// Windows a point of one stream of a transformed block, stores it if it is kept, and returns its power.
/// `series` are that stream's.
CW_FORMULA float cw_keep_point(CwGeometry geometry, CW_GLOBAL const CwSegment* segment, int point, CwComplex a,
                               CwComplex b, CW_GLOBAL CwSample* series) {
    const int sample = point - (geometry.block_length - geometry.support) / 2;
    if (sample < 0 || sample >= geometry.support) return 0.0f;
    const float window = cw_window(geometry, segment->flat, segment->taper, sample);
    const CwSample kept = {cw_complex(window * a.x, window * a.y), cw_complex(window * b.x, window * b.y)};
    series[sample] = kept;
    return window * window * (float)geometry.block_length * cw_pair_power(a, b);
}

/// The first sample of one stream of a block.
CW_FORMULA unsigned cw_series_start(CwGeometry geometry, int block, int stream) {
    return (block * geometry.streams + stream) * geometry.support;
}

/// Where a task reads and writes. Places are unsigned and of 32 bits, with which addresses cost least.
typedef struct {
    CwSpectrum spectrum;
    int block, source;  ///< As in CwTask
    /// Of its part: the first frequency's bin in the block and in the reference spectrum, and the frequencies.
    unsigned first_bin, start, count;
    unsigned per_decimation;  ///< 2^31 / decimation, rounded up
    unsigned first_response, first_output, channel_stride;
} CwTaskPlaces;

/// The task at a place in the launch, or -1 if there is none.
CW_FORMULA int cw_launch_task(CwTaskArguments arguments, int place) {
    const int task = arguments.first_task + arguments.offset + place;
    return task >= arguments.first_task && task < arguments.end_task ? task : -1;
}

CW_FORMULA CwTaskPlaces cw_task_places(CwTaskArguments arguments, CW_GLOBAL const CwSegment* segments, CwTask task) {
    const CwGeometry geometry = arguments.geometry;
    CwTaskPlaces places;
    places.spectrum = CW_JOB_TABLE(CwSpectrum, segments, arguments.places.spectra)[task.spectrum];
    places.block = task.block;
    places.source = task.source;
    const CwBlockPart part = cw_block_part(geometry, places.spectrum, task.block);
    places.first_bin = part.origin + part.first * geometry.decimation;
    places.start = cw_part_start(geometry, part, task.block);
    places.count = cw_max_int(part.end - part.first, 0);
    places.per_decimation = 0x7fffffffu / (unsigned)geometry.decimation + 1;
    places.first_response = task.first_knot * geometry.channels;
    places.channel_stride = arguments.segments * geometry.row_stride;
    places.first_output = (places.spectrum.cell - arguments.first_cell) * geometry.channels * places.channel_stride +
                          places.spectrum.segment * geometry.row_stride + places.spectrum.first_output +
                          part.first * geometry.interleave;
    return places;
}

/// A sample of one stream, or zero beyond the series' end. Starting them at 0 only turns Fa and Fb alike, which leaves
/// 2F as it is.
CW_FORMULA void cw_load_sample(CwGeometry geometry, const CwTaskPlaces* task, int stream, int sample,
                               CW_GLOBAL const CwSample* series, CwComplex* a, CwComplex* b) {
    CwSample kept = {cw_complex(0.0f, 0.0f), cw_complex(0.0f, 0.0f)};
    if (sample < geometry.support) kept = series[cw_series_start(geometry, task->source, stream) + sample];
    *a = kept.a;
    *b = kept.b;
}

CW_FORMULA void cw_apply_residual(CwGeometry geometry, const CwTaskPlaces* task, int sample, CwComplex* a,
                                  CwComplex* b) {
    const CwComplex residual = cw_residual(geometry, task->spectrum, task->block, sample);
    *a = cw_times(*a, residual);
    *b = cw_times(*b, residual);
}

/// Writes one channel's 2F at a bin, if the row has that bin. It has no branch, so that a lane's loads overlap.
CW_FORMULA void cw_write_two_f(CwGeometry geometry, const CwTaskPlaces* task, int channel, int bin, CwComplex a,
                               CwComplex b, CW_GLOBAL const CwResponse* responses, CW_GLOBAL float* rows) {
    const unsigned offset = bin - task->first_bin;
    const unsigned index = (unsigned)((CwUint64)(2 * offset) * task->per_decimation >> 32);
    const bool keep = (index * geometry.decimation == offset) & (index < task->count);
    const unsigned knot = cw_knot(geometry, task->start, offset) & (keep ? ~0u : 0u);
    const float4 four = ((CW_GLOBAL const float4*)responses)[task->first_response + channel + knot * geometry.channels];
    const CwResponse response = {four.x, four.y, four.z, four.w};
    const float two_f = cw_two_f_of(response, a, b);
    if (keep) rows[task->first_output + channel * task->channel_stride + index * geometry.interleave] = two_f;
}

/// A residual phase and an FFT keep a block's total power, so a block whose power has changed is broken.
CW_FORMULA void cw_check_power(float power, float expected, CW_GLOBAL CwOutcome* outcome) {
    if (!(cw_max(power - expected, expected - power) <= 1e-3f * expected + 1e-6f))
        CW_ATOMIC_ADD(&outcome->broken_blocks, 1);
}

#endif
