// A job's tables. Making them on the device spares the host most of its work for each job.
#include "kernels/arguments.h"
#include "kernels/shifts.h"

/// A spectrum's tasks start at its entry in `first_tasks`.
CW_FORMULA void cw_list_tasks(CwLayingArguments arguments, CW_GLOBAL const CwSegment* segments, int spectrum,
                              CW_GLOBAL CwTask* tasks) {
    const CwSpectrum own = CW_JOB_TABLE(CwSpectrum, segments, arguments.places.spectra)[spectrum];
    tasks += CW_JOB_TABLE(int, segments, arguments.places.first_tasks)[spectrum];
    const int first = cw_first_block(arguments.geometry, own);
    for (int block = first + CW_LANE; block < cw_end_block(arguments.geometry, own); block += CW_GROUP_SIZE) {
        const CwTask task = {spectrum, block, segments[own.segment].first_block + block,
                             segments[own.segment].first_knot};
        tasks[block - first] = task;
    }
}

/// `groups_per_segment` groups a segment write the span of each of its SFTs, its number for each of its blocks, and
/// for each fine point where its bin 0 lies in a cell's rows. Then one group a spectrum writes its tasks.
CW_KERNEL void cw_lay_tables(CwLayingArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                             CW_GLOBAL const CwArrival* CW_RESTRICT arrivals,
                             CW_GLOBAL const int* CW_RESTRICT first_bins, CW_GLOBAL CwSpan* CW_RESTRICT spans,
                             CW_GLOBAL int* CW_RESTRICT block_segments, CW_GLOBAL int* CW_RESTRICT shifts,
                             CW_GLOBAL CwTask* CW_RESTRICT tasks) {
    const CwGeometry geometry = arguments.geometry;
    const int index = CW_GROUP / arguments.groups_per_segment;
    if (index >= arguments.segments) {
        cw_list_tasks(arguments, segments, CW_GROUP - arguments.segments * arguments.groups_per_segment, tasks);
        return;
    }
    const int lane = CW_GROUP % arguments.groups_per_segment * CW_GROUP_SIZE + CW_LANE;
    const int lanes = arguments.groups_per_segment * CW_GROUP_SIZE;
    CW_GLOBAL const CwSegment* segment = segments + index;
    for (int sft = segment->first_sft[0] + lane; sft < segment->first_sft[geometry.detectors]; sft += lanes)
        spans[sft] = cw_span(segment, arrivals[sft], geometry.long_length, first_bins[sft], arguments.bins_per_sft);
    for (int block = lane; block < segment->blocks; block += lanes)
        block_segments[segment->first_block + block] = index;
    for (int point = lane; point < arguments.fine1 * arguments.fine2; point += lanes)
        shifts[point * arguments.segments + index] =
            index * geometry.row_stride + cw_shift(segment, point / arguments.fine2, point % arguments.fine2);
}
