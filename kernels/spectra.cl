// From the blocks' time series to rows of 2F, on either side of the short FFTs.
#include "kernels/arguments.h"
#include "kernels/fstat.h"

/// The sum of `value` over the group, in lane 0.
CW_FORMULA float cw_group_sum(CW_LOCAL_POINTER float* scratch, float value) {
    scratch[CW_LANE] = value;
    CW_BARRIER();
    if (CW_LANE < 16)
        for (int lane = CW_LANE + 16; lane < CW_GROUP_SIZE; lane += 16) value += scratch[lane];
    if (CW_LANE < 16) scratch[CW_LANE] = value;
    CW_BARRIER();
    if (CW_LANE == 0)
        for (int lane = 1; lane < cw_min_int(16, CW_GROUP_SIZE); ++lane) value += scratch[lane];
    return value;
}

/// Returns the power at one point of a block, summed over its series. If `keep`, writes each channel's 2F.
CW_FORMULA float cw_channel_powers(CwGeometry geometry, CW_GLOBAL const CwResponse* response,
                                   CW_GLOBAL const CwComplex* point, bool keep, CW_GLOBAL float* two_f,
                                   int channel_stride) {
    CwComplex fa = cw_complex(0.0f, 0.0f);
    CwComplex fb = fa;
    float total = 0.0f;
    for (int stream = 0; stream < geometry.streams; ++stream) {
        const CwComplex a = point[2 * stream * geometry.block_length];
        const CwComplex b = point[(2 * stream + 1) * geometry.block_length];
        fa = cw_add_scaled(fa, 1.0f, a);
        fb = cw_add_scaled(fb, 1.0f, b);
        total += a.x * a.x + a.y * a.y + b.x * b.x + b.y * b.y;
        if (keep && geometry.channels > 1)
            two_f[(1 + stream) * channel_stride] = cw_two_f_of(response[1 + stream], a, b);
    }
    if (keep) two_f[0] = cw_two_f_of(response[0], fa, fb);
    return total;
}

/// One group a block. Keeps the windowed part of its series, and the total power that each of its spectra must have.
CW_KERNEL void cw_keep_series(CwBlockArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                              CW_GLOBAL const int* CW_RESTRICT block_segments,
                              CW_GLOBAL const CwComplex* CW_RESTRICT blocks, CW_GLOBAL CwComplex* CW_RESTRICT series,
                              CW_GLOBAL float* CW_RESTRICT powers) {
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    // Some compilers go wrong at a return before a barrier, so a group without a block takes no samples of block 0.
    const bool busy = cw_batch_block(arguments, segments) >= 0;
    const int block = busy ? cw_batch_block(arguments, segments) : 0;
    CW_GLOBAL const CwSegment* segment = segments + block_segments[block];
    const int count = 2 * geometry.streams;
    CW_GLOBAL const CwComplex* from =
        blocks + CW_GROUP * count * geometry.block_length + (geometry.block_length - geometry.support) / 2;
    CW_GLOBAL CwComplex* to = series + (CwInt64)block * count * geometry.support;
    float power = 0.0f;
    for (int sample = CW_LANE; sample < geometry.support && busy; sample += CW_GROUP_SIZE) {
        const float window = cw_window(geometry, segment->flat, segment->taper, sample);
        for (int index = 0; index < count; ++index) {
            const CwComplex x = from[index * geometry.block_length + sample];
            to[index * geometry.support + sample] = cw_complex(window * x.x, window * x.y);
        }
        power += window * window * cw_channel_powers(geometry, 0, from + sample, false, powers, 0);
    }
    power = cw_group_sum(scratch, power);
    if (CW_LANE == 0 && busy) powers[block] = power * (float)geometry.block_length;
}

/// Multiplies a block's series by a cell's residual phase, and pads them with zeros.
CW_FORMULA void cw_apply_residual(CwGeometry geometry, CwSpectrum spectrum, CW_GLOBAL const CwComplex* series,
                                  CW_GLOBAL CwComplex* block) {
    // Starting the series at 0 only turns Fa and Fb alike, which leaves 2F as it is.
#pragma unroll 2
    for (int sample = CW_LANE; sample < geometry.block_length; sample += CW_GROUP_SIZE) {
        const CwComplex residual = cw_residual(geometry, spectrum, sample);
        for (int index = 0; index < 2 * geometry.streams; index += 2) {
            CwComplex a = cw_complex(0.0f, 0.0f);
            CwComplex b = a;
            if (sample < geometry.support) {
                a = cw_times(series[index * geometry.support + sample], residual);
                b = cw_times(series[(index + 1) * geometry.support + sample], residual);
            }
            block[index * geometry.block_length + sample] = a;
            block[(index + 1) * geometry.block_length + sample] = b;
        }
    }
}

/// Writes a transformed block's part of a cell's rows, and returns this lane's share of its power.
CW_FORMULA float cw_write_two_f(CwGeometry geometry, CW_GLOBAL const CwResponse* responses, CwBlockPart part,
                                int block_number, CW_GLOBAL const CwComplex* block, CW_GLOBAL float* row,
                                int channel_stride) {
    float power = 0.0f;
#pragma unroll 2
    for (int bin = CW_LANE; bin < geometry.block_length; bin += CW_GROUP_SIZE) {
        const int distance = bin - part.origin;
        const int index = geometry.decimation == 1 ? distance : distance / geometry.decimation;
        const bool keep = index * geometry.decimation == distance && index >= part.first && index < part.end;
        const int knot = keep ? cw_knot(geometry, part, block_number, bin) : 0;
        power += cw_channel_powers(geometry, responses + knot * geometry.channels, block + bin, keep,
                                   row + (keep ? index * geometry.interleave : 0), channel_stride);
    }
    return power;
}

/// One group a place in the batch of FFTs. Turns the task that is there into 2F, and puts the next in its place.
/// A residual phase keeps a block's total power, so a block whose power has changed is counted as broken.
CW_KERNEL void cw_two_f(CwTaskArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                        CW_GLOBAL const CwTask* CW_RESTRICT tasks, CW_GLOBAL const CwComplex* CW_RESTRICT series,
                        CW_GLOBAL CwComplex* CW_RESTRICT blocks, CW_GLOBAL const float* CW_RESTRICT powers,
                        CW_GLOBAL const CwResponse* CW_RESTRICT responses, CW_GLOBAL float* CW_RESTRICT rows,
                        CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    CW_GLOBAL const CwSpectrum* spectra = CW_JOB_TABLE(CwSpectrum, segments, arguments.places.spectra);
    CW_GLOBAL const int* first_tasks = CW_JOB_TABLE(int, segments, arguments.places.first_tasks);
    const int done = first_tasks[arguments.first_spectrum] + arguments.offset + CW_GROUP;
    const int end_task = first_tasks[arguments.end_spectrum];
    CW_GLOBAL CwComplex* block = blocks + CW_GROUP * 2 * geometry.streams * geometry.block_length;
    float power = 0.0f;
    float expected = 0.0f;
    if (arguments.offset >= 0 && done < end_task) {
        const CwTask task = tasks[done];
        const CwSpectrum spectrum = spectra[task.spectrum];
        const int channel_stride = arguments.segments * geometry.row_stride;
        CW_GLOBAL float* row = rows +
                               (CwInt64)(spectrum.cell - arguments.first_cell) * geometry.channels * channel_stride +
                               spectrum.segment * geometry.row_stride + spectrum.first_output;
        expected = powers[segments[spectrum.segment].first_block + task.block];
        power = cw_write_two_f(geometry, responses + segments[spectrum.segment].first_knot * geometry.channels,
                               cw_block_part(geometry, spectrum, task.block), task.block, block, row, channel_stride);
    }
    // Each lane overwrites only what it has read itself.
    if (done + arguments.batch < end_task) {
        const CwTask task = tasks[done + arguments.batch];
        const CwSpectrum spectrum = spectra[task.spectrum];
        const CwInt64 source = segments[spectrum.segment].first_block + task.block;
        cw_apply_residual(geometry, spectrum, series + source * 2 * geometry.streams * geometry.support, block);
    }
    power = cw_group_sum(scratch, power);
    if (CW_LANE == 0 && !(cw_max(power - expected, expected - power) <= 1e-3f * expected + 1e-6f))
        CW_ATOMIC_ADD(&outcome->broken_blocks, 1);
}
