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

/// Returns the power at one point of a block, summed over the channels. If `keep`, writes each channel's 2F.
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
        if (geometry.channels > 1) {
            const float own = cw_power(response[1 + stream], a, b);
            total += own;
            if (keep) two_f[(1 + stream) * channel_stride] = own + response[1 + stream].baseline;
        }
    }
    const float power = cw_power(response[0], fa, fb);
    if (keep) two_f[0] = power + response[0].baseline;
    return total + power;
}

/// One group a block. Keeps the windowed part of its series, and the total power that each of its spectra must have.
CW_KERNEL void cw_keep_series(CwBlockArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                              CW_GLOBAL const int* CW_RESTRICT block_segments,
                              CW_GLOBAL const CwComplex* CW_RESTRICT blocks, CW_GLOBAL CwComplex* CW_RESTRICT series,
                              CW_GLOBAL float* CW_RESTRICT powers) {
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    const int block = arguments.first_block + CW_GROUP;
    CW_GLOBAL const CwSegment* segment = segments + block_segments[block];
    const int count = 2 * geometry.streams;
    CW_GLOBAL const CwComplex* from =
        blocks + CW_GROUP * count * geometry.block_length + (geometry.block_length - geometry.support) / 2;
    CW_GLOBAL CwComplex* to = series + (CwInt64)block * count * geometry.support;
    float power = 0.0f;
    for (int sample = CW_LANE; sample < geometry.support; sample += CW_GROUP_SIZE) {
        const float window = cw_window(geometry, segment->flat, segment->taper, sample);
        for (int index = 0; index < count; ++index) {
            const CwComplex x = from[index * geometry.block_length + sample];
            to[index * geometry.support + sample] = cw_complex(window * x.x, window * x.y);
        }
        power += window * window * cw_channel_powers(geometry, segment->response, from + sample, false, powers, 0);
    }
    power = cw_group_sum(scratch, power);
    if (CW_LANE == 0) powers[block] = power * (float)geometry.block_length;
}

/// One group a task. Multiplies the block's series by the cell's residual phase, and pads them with zeros.
CW_KERNEL void cw_apply_residual(CwTaskArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                                 CW_GLOBAL const CwSpectrum* CW_RESTRICT spectra,
                                 CW_GLOBAL const CwTask* CW_RESTRICT tasks,
                                 CW_GLOBAL const CwComplex* CW_RESTRICT series,
                                 CW_GLOBAL CwComplex* CW_RESTRICT blocks) {
    const CwGeometry geometry = arguments.geometry;
    const CwTask task = tasks[arguments.first_task + CW_GROUP];
    const CwSpectrum spectrum = spectra[task.spectrum];
    const int count = 2 * geometry.streams;
    series += (CwInt64)(segments[spectrum.segment].first_block + task.block) * count * geometry.support;
    blocks += CW_GROUP * count * geometry.block_length;
    // Starting the series at 0 only turns Fa and Fb alike, which leaves 2F as it is.
#pragma unroll 2
    for (int sample = CW_LANE; sample < geometry.support; sample += CW_GROUP_SIZE) {
        const CwComplex residual = cw_residual(geometry, spectrum, sample);
        for (int index = 0; index < count; index += 2) {
            const CwComplex a = series[index * geometry.support + sample];
            const CwComplex b = series[(index + 1) * geometry.support + sample];
            blocks[index * geometry.block_length + sample] = cw_times(a, residual);
            blocks[(index + 1) * geometry.block_length + sample] = cw_times(b, residual);
        }
    }
    for (int sample = geometry.support + CW_LANE; sample < geometry.block_length; sample += CW_GROUP_SIZE)
        for (int index = 0; index < count; ++index)
            blocks[index * geometry.block_length + sample] = cw_complex(0.0f, 0.0f);
}

/// One group a task. Writes its part of the rows of 2F. A residual phase keeps a block's total power, so a block
/// whose power has changed is counted as broken.
CW_KERNEL void cw_two_f(CwTaskArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                        CW_GLOBAL const CwSpectrum* CW_RESTRICT spectra, CW_GLOBAL const CwTask* CW_RESTRICT tasks,
                        CW_GLOBAL const CwComplex* CW_RESTRICT blocks, CW_GLOBAL const float* CW_RESTRICT powers,
                        CW_GLOBAL float* CW_RESTRICT rows, CW_GLOBAL int* counters) {
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    const CwTask task = tasks[arguments.first_task + CW_GROUP];
    const CwSpectrum spectrum = spectra[task.spectrum];
    CW_GLOBAL const CwSegment* segment = segments + spectrum.segment;
    const CwBlockPart part = cw_block_part(geometry, spectrum, task.block);
    const int channel_stride = arguments.segments * geometry.row_stride;
    CW_GLOBAL const CwComplex* from = blocks + CW_GROUP * 2 * geometry.streams * geometry.block_length;
    CW_GLOBAL float* to = rows + (CwInt64)(spectrum.cell - arguments.first_cell) * geometry.channels * channel_stride +
                          spectrum.segment * geometry.row_stride + spectrum.first_output;
    float power = 0.0f;
#pragma unroll 2
    for (int bin = CW_LANE; bin < geometry.block_length; bin += CW_GROUP_SIZE) {
        const int distance = bin - part.origin;
        const int index = geometry.decimation == 1 ? distance : distance / geometry.decimation;
        const bool keep = index * geometry.decimation == distance && index >= part.first && index < part.end;
        power += cw_channel_powers(geometry, segment->response, from + bin, keep,
                                   to + (keep ? index * geometry.interleave : 0), channel_stride);
    }
    power = cw_group_sum(scratch, power);
    if (CW_LANE == 0) {
        const float expected = powers[segment->first_block + task.block];
        const float error = cw_max(power - expected, expected - power);
        if (!(error <= 1e-3f * expected + 1e-6f)) CW_ATOMIC_ADD(counters + CW_BROKEN_BLOCKS, 1);
    }
}
