// From the reference spectra to rows of 2F, on either side of a library's short FFTs. Each group has one place in their
// batch.
#include "kernels/blocks.cl"

/// Copies a block out of each of its segment's spectra.
CW_KERNEL void cw_cut_blocks(CwBlockArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                             CW_GLOBAL const int* CW_RESTRICT block_segments,
                             CW_GLOBAL const CwComplex* CW_RESTRICT spectra, CW_GLOBAL CwComplex* CW_RESTRICT blocks) {
    const CwGeometry geometry = arguments.geometry;
    const int index = cw_launch_block(arguments, segments, CW_GROUP);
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

/// Keeps the windowed part of a block's series, and the total power that each of its spectra must have.
CW_KERNEL void cw_keep_series(CwBlockArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                              CW_GLOBAL const int* CW_RESTRICT block_segments,
                              CW_GLOBAL const CwComplex* CW_RESTRICT blocks, CW_GLOBAL CwSample* CW_RESTRICT series,
                              CW_GLOBAL float* CW_RESTRICT powers) {
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    // Some compilers go wrong at a return before a barrier.
    const int block = cw_launch_block(arguments, segments, CW_GROUP);
    float power = 0.0f;
    for (int stream = 0; stream < geometry.streams && block >= 0; ++stream) {
        CW_GLOBAL const CwComplex* from = blocks + (CW_GROUP * geometry.streams + stream) * 2 * geometry.block_length;
        for (int point = CW_LANE; point < geometry.block_length; point += CW_GROUP_SIZE)
            power +=
                cw_keep_point(geometry, segments + block_segments[block], point, from[point],
                              from[geometry.block_length + point], series + cw_series_start(geometry, block, stream));
    }
    power = cw_sum_lanes(scratch, CW_GROUP_SIZE, power);
    if (CW_LANE == 0 && block >= 0) powers[block] = power;
}

/// Turns the transformed task at a place into 2F, and puts there the task of the next batch, which starts `batch` on.
CW_KERNEL void cw_swap_tasks(CwTaskArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                             CW_GLOBAL const CwTask* CW_RESTRICT tasks, CW_GLOBAL const CwSample* CW_RESTRICT series,
                             CW_GLOBAL CwComplex* CW_RESTRICT blocks, CW_GLOBAL const float* CW_RESTRICT powers,
                             CW_GLOBAL const CwResponse* CW_RESTRICT responses, CW_GLOBAL float* CW_RESTRICT rows,
                             CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    const int length = geometry.block_length;
    CW_GLOBAL CwComplex* block = blocks + CW_GROUP * 2 * geometry.streams * length;
    float power = 0.0f;
    float expected = 0.0f;
    const int done = cw_launch_task(arguments, CW_GROUP);
    if (done >= 0) {
        const CwTaskPlaces task = cw_task_places(arguments, segments, tasks[done]);
        expected = powers[task.source];
        for (int bin = CW_LANE; bin < length; bin += CW_GROUP_SIZE) {
            CwComplex sum_a = cw_complex(0.0f, 0.0f);
            CwComplex sum_b = sum_a;
            for (int stream = 0; stream < geometry.streams; ++stream) {
                const CwComplex a = block[2 * stream * length + bin], b = block[(2 * stream + 1) * length + bin];
                power += cw_pair_power(a, b);
                sum_a = cw_add_scaled(sum_a, 1.0f, a);
                sum_b = cw_add_scaled(sum_b, 1.0f, b);
                if (geometry.channels > 1) cw_write_two_f(geometry, &task, 1 + stream, bin, a, b, responses, rows);
            }
            cw_write_two_f(geometry, &task, 0, bin, sum_a, sum_b, responses, rows);
        }
    }
    // Each lane overwrites only what it has read itself.
    const int next = cw_launch_task(arguments, CW_GROUP + arguments.batch);
    if (next >= 0) {
        const CwTaskPlaces task = cw_task_places(arguments, segments, tasks[next]);
        for (int sample = CW_LANE; sample < length; sample += CW_GROUP_SIZE)
            for (int stream = 0; stream < geometry.streams; ++stream) {
                CwComplex a, b;
                cw_load_sample(geometry, &task, stream, sample, series, &a, &b);
                cw_apply_residual(geometry, &task, sample, &a, &b);
                block[2 * stream * length + sample] = a;
                block[(2 * stream + 1) * length + sample] = b;
            }
    }
    power = cw_sum_lanes(scratch, CW_GROUP_SIZE, power);
    if (CW_LANE == 0) cw_check_power(power, expected, outcome);
}
