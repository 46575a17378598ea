// From the reference spectra to rows of 2F, for blocks that one group can transform by itself.
// Some compilers go wrong at a return before a barrier, so lanes without a block work on the first and store nothing.
#include "kernels/block_fft.cl"
#include "kernels/blocks.cl"

/// Cuts blocks out of their segments' spectra. Keeps the windowed part of their time series, and the total power that
/// each of their spectra must have.
CW_ROOMY_KERNEL void cw_block_series(CwBlockArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                                     CW_GLOBAL const int* CW_RESTRICT block_segments,
                                     CW_GLOBAL const CwComplex* CW_RESTRICT spectra,
                                     CW_GLOBAL CwSample* CW_RESTRICT series, CW_GLOBAL float* CW_RESTRICT powers) {
    CW_LOCAL CwComplex exchange[CW_EXCHANGE_POINTS];
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    const CwGeometry geometry = arguments.geometry;
    const CwBlockLane own = cw_block_lane(geometry.block_length);
    const bool busy = cw_launch_block(arguments, segments, own.block) >= 0;
    const int block = cw_launch_block(arguments, segments, busy ? own.block : 0);
    const int segment = block_segments[block];
    float power = 0.0f;
#pragma unroll 1
    for (int stream = 0; stream < geometry.streams; ++stream) {
        CW_GLOBAL const CwComplex* from =
            spectra + ((segment - arguments.first_segment) * geometry.streams + stream) * 2 * geometry.long_length;
        CwComplex a[CW_LANE_POINTS], b[CW_LANE_POINTS];
#pragma unroll
        for (int j = 0; j < CW_LANE_POINTS; ++j) {
            const int source =
                cw_block_source(geometry, block - segments[segment].first_block, own.lane + j * own.lanes);
            a[j] = from[source];
            b[j] = from[geometry.long_length + source];
        }
        cw_transform_pair(a, b, own, exchange);
        const CW_AFTER_BARRIER int lane = own.lane;
#pragma unroll
        for (int j = 0; j < CW_LANE_POINTS; ++j)
            if (busy)
                power += cw_keep_point(geometry, segments + segment, lane + j * own.lanes, a[j], b[j],
                                       series + cw_series_start(geometry, block, stream));
    }
    power = cw_sum_lanes(scratch, own.lanes, power);
    if (own.lane == 0 && busy) powers[block] = power;
}

CW_FORMULA void cw_turn_lane(CwGeometry geometry, CwTaskPlaces task, CwBlockLane own, float swing_rate, CwComplex* a,
                             CwComplex* b) {
    task.spectrum.swing.rate = swing_rate;
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j) cw_apply_residual(geometry, &task, own.lane + j * own.lanes, a + j, b + j);
}

CW_FORMULA void cw_write_lane(CwGeometry geometry, const CwTaskPlaces* task, CwBlockLane own, int channel,
                              const CwComplex* a, const CwComplex* b, CW_GLOBAL const CwResponse* responses,
                              CW_GLOBAL float* rows) {
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j)
        cw_write_two_f(geometry, task, channel, own.lane + j * own.lanes, a[j], b[j], responses, rows);
}

/// Leaves Fa and Fb of one stream in `a` and `b`, and returns their power.
CW_FORMULA float cw_transform_stream(CwGeometry geometry, const CwTaskPlaces* task, CwBlockLane own, int stream,
                                     CW_GLOBAL const CwSample* series, CW_LOCAL_POINTER CwComplex* exchange,
                                     CwComplex* a, CwComplex* b) {
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j)
        cw_load_sample(geometry, task, stream, own.lane + j * own.lanes, series, a + j, b + j);
    // Each call has its own copy of the code, in which the compiler knows whether there is a swing.
    if (task->spectrum.swing.rate != 0.0f)
        cw_turn_lane(geometry, *task, own, task->spectrum.swing.rate, a, b);
    else
        cw_turn_lane(geometry, *task, own, 0.0f, a, b);
    cw_transform_pair(a, b, own, exchange);
    float power = 0.0f;
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j) power += cw_pair_power(a[j], b[j]);
    return power;
}

/// Turns a task's series into its part of a cell's rows.
CW_FORMULA void cw_run_task(CwTaskArguments arguments, const bool by_detector, CW_GLOBAL const CwSegment* segments,
                            CW_GLOBAL const CwTask* tasks, CW_GLOBAL const CwSample* series,
                            CW_GLOBAL const float* powers, CW_GLOBAL const CwResponse* responses, CW_GLOBAL float* rows,
                            CW_GLOBAL CwOutcome* outcome, CW_LOCAL_POINTER CwComplex* exchange,
                            CW_LOCAL_POINTER float* scratch) {
    if (!by_detector) arguments.geometry.streams = arguments.geometry.channels = 1;
    const CwGeometry geometry = arguments.geometry;
    const CwBlockLane own = cw_block_lane(geometry.block_length);
    const bool busy = cw_launch_task(arguments, own.block) >= 0;
    CwTaskPlaces task = cw_task_places(arguments, segments, tasks[cw_launch_task(arguments, busy ? own.block : 0)]);
    if (!busy) task.count = 0;
    const float expected = powers[task.source];
    CwComplex sum_a[CW_LANE_POINTS], sum_b[CW_LANE_POINTS];
    float power = 0.0f;
    if (by_detector) {
#pragma unroll
        for (int j = 0; j < CW_LANE_POINTS; ++j) sum_a[j] = sum_b[j] = cw_complex(0.0f, 0.0f);
#pragma unroll 1
        for (int stream = 0; stream < geometry.streams; ++stream) {
            CwComplex a[CW_LANE_POINTS], b[CW_LANE_POINTS];
            power += cw_transform_stream(geometry, &task, own, stream, series, exchange, a, b);
#pragma unroll
            for (int j = 0; j < CW_LANE_POINTS; ++j) {
                sum_a[j] = cw_add_scaled(sum_a[j], 1.0f, a[j]);
                sum_b[j] = cw_add_scaled(sum_b[j], 1.0f, b[j]);
            }
            cw_write_lane(geometry, &task, own, 1 + stream, a, b, responses, rows);
        }
    } else {
        power = cw_transform_stream(geometry, &task, own, 0, series, exchange, sum_a, sum_b);
    }
    cw_write_lane(geometry, &task, own, 0, sum_a, sum_b, responses, rows);
    power = cw_sum_lanes(scratch, own.lanes, power);
    if (own.lane == 0 && busy) cw_check_power(power, expected, outcome);
}

/// For each detector's own 2F and their joint one.
CW_ROOMY_KERNEL void cw_two_f(CwTaskArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                              CW_GLOBAL const CwTask* CW_RESTRICT tasks, CW_GLOBAL const CwSample* CW_RESTRICT series,
                              CW_GLOBAL const float* CW_RESTRICT powers,
                              CW_GLOBAL const CwResponse* CW_RESTRICT responses, CW_GLOBAL float* CW_RESTRICT rows,
                              CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL CwComplex exchange[CW_EXCHANGE_POINTS];
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    cw_run_task(arguments, true, segments, tasks, series, powers, responses, rows, outcome, exchange, scratch);
}

/// For the joint 2F alone, which needs half the registers.
CW_LEAN_KERNEL void cw_joint_two_f(CwTaskArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                                   CW_GLOBAL const CwTask* CW_RESTRICT tasks,
                                   CW_GLOBAL const CwSample* CW_RESTRICT series,
                                   CW_GLOBAL const float* CW_RESTRICT powers,
                                   CW_GLOBAL const CwResponse* CW_RESTRICT responses, CW_GLOBAL float* CW_RESTRICT rows,
                                   CW_GLOBAL CwOutcome* outcome) {
    CW_LOCAL CwComplex exchange[CW_EXCHANGE_POINTS];
    CW_LOCAL float scratch[CW_GROUP_SIZE];
    cw_run_task(arguments, false, segments, tasks, series, powers, responses, rows, outcome, exchange, scratch);
}

/// For benchmarks: transforms blocks again and again, with no other work.
CW_ROOMY_KERNEL void cw_transform_only(CwProbeArguments arguments, CW_GLOBAL float* CW_RESTRICT powers) {
    CW_LOCAL CwComplex exchange[CW_EXCHANGE_POINTS];
    CwComplex a[CW_LANE_POINTS], b[CW_LANE_POINTS];
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j) {
        a[j] = cw_complex(powers[4 * j], powers[4 * j + 1]);
        b[j] = cw_complex(powers[4 * j + 2], powers[4 * j + 3]);
    }
#pragma unroll 1
    for (int round = 0; round < arguments.rounds; ++round)
        cw_transform_pair(a, b, cw_block_lane(arguments.block_length), exchange);
    float power = 0.0f;
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j) power += cw_pair_power(a[j], b[j]);
    // The buffer holds zeros, but the compiler cannot know.
    if (power != 0.0f) powers[0] = power;
}
