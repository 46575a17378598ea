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

/// The block at a place in the launch, among those of the job, or -1 if the launch is not full.
CW_FORMULA int cw_launch_block(CwBlockArguments arguments, CW_GLOBAL const CwSegment* segments, int place) {
    const int block = segments[arguments.first_segment].first_block + arguments.offset + place;
    CW_GLOBAL const CwSegment* last = segments + arguments.end_segment - 1;
    return block < last->first_block + last->blocks ? block : -1;
}

/// Windows a point of one stream of a transformed block, stores it if it is kept, and returns its power.
/// `series` are that stream's.
CW_FORMULA float cw_keep_point(CwGeometry geometry, CW_GLOBAL const CwSegment* segment, int point, CwComplex a,
                               CwComplex b, CW_GLOBAL CwComplex* series) {
    const int sample = point - (geometry.block_length - geometry.support) / 2;
    if (sample < 0 || sample >= geometry.support) return 0.0f;
    const float window = cw_window(geometry, segment->flat, segment->taper, sample);
    series[sample] = cw_complex(window * a.x, window * a.y);
    series[geometry.support + sample] = cw_complex(window * b.x, window * b.y);
    return window * window * (float)geometry.block_length * cw_pair_power(a, b);
}

/// Where a task reads and writes.
typedef struct {
    CwSpectrum spectrum;
    CwBlockPart part;
    int block;           ///< Within the segment
    int source;          ///< The same, among those of the job
    int first_response;  ///< Of the segment
    int channel_stride;
    CwInt64 first_output;
} CwTaskPlaces;

/// The launch's tasks are those of its spectra from `arguments.offset` on. Returns the number of the one at a place,
/// or -1 if there is none.
CW_FORMULA int cw_launch_task(CwTaskArguments arguments, CW_GLOBAL const CwSegment* segments, int place) {
    CW_GLOBAL const int* first_tasks = CW_JOB_TABLE(int, segments, arguments.places.first_tasks);
    const int task = first_tasks[arguments.first_spectrum] + arguments.offset + place;
    return arguments.offset + place >= 0 && task < first_tasks[arguments.end_spectrum] ? task : -1;
}

CW_FORMULA CwTaskPlaces cw_task_places(CwTaskArguments arguments, CW_GLOBAL const CwSegment* segments, CwTask task) {
    const CwGeometry geometry = arguments.geometry;
    CwTaskPlaces places;
    places.spectrum = CW_JOB_TABLE(CwSpectrum, segments, arguments.places.spectra)[task.spectrum];
    places.part = cw_block_part(geometry, places.spectrum, task.block);
    places.block = task.block;
    places.source = segments[places.spectrum.segment].first_block + task.block;
    places.first_response = segments[places.spectrum.segment].first_knot * geometry.channels;
    places.channel_stride = arguments.segments * geometry.row_stride;
    places.first_output =
        (CwInt64)(places.spectrum.cell - arguments.first_cell) * geometry.channels * places.channel_stride +
        places.spectrum.segment * geometry.row_stride + places.spectrum.first_output;
    return places;
}

/// A sample of one series of a block, or zero beyond its end. Starting the series at 0 only turns Fa and Fb alike,
/// which leaves 2F as it is.
CW_FORMULA CwComplex cw_load_point(CwGeometry geometry, const CwTaskPlaces* task, int index, int sample,
                                   CW_GLOBAL const CwComplex* series) {
    series += ((CwInt64)task->source * 2 * geometry.streams + index) * geometry.support;
    return sample < geometry.support ? series[sample] : cw_complex(0.0f, 0.0f);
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
    const CwBlockPart part = task->part;
    const int first_bin = part.origin + part.first * geometry.decimation;
    const int index = (int)(((float)(bin - first_bin) + 0.5f) * (1.0f / (float)geometry.decimation));
    const bool keep = bin - first_bin == index * geometry.decimation && index >= 0 && index < part.end - part.first;
    const int knot = keep ? cw_knot(geometry, part, task->block, bin) : 0;
    const float4 four = ((CW_GLOBAL const float4*)responses)[task->first_response + channel + knot * geometry.channels];
    const CwResponse response = {four.x, four.y, four.z, four.w};
    const float two_f = cw_two_f_of(response, a, b);
    rows += task->first_output + channel * task->channel_stride;
    if (keep) rows[(part.first + index) * geometry.interleave] = two_f;
}

/// A residual phase and an FFT keep a block's total power, so a block whose power has changed is broken.
CW_FORMULA void cw_check_power(float power, float expected, CW_GLOBAL CwOutcome* outcome) {
    if (!(cw_max(power - expected, expected - power) <= 1e-3f * expected + 1e-6f))
        CW_ATOMIC_ADD(&outcome->broken_blocks, 1);
}

#endif
