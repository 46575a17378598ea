// A job's tables. Making them on the device spares the host most of its work for each job.
#include "kernels/arguments.h"
#include "kernels/shifts.h"

/// `groups_per_segment` groups a segment. Writes the span of each of its SFTs, and for each fine point where its bin 0
/// lies in a cell's rows.
CW_KERNEL void cw_lay_segments(CwLayingArguments arguments, CW_GLOBAL const CwSegment* CW_RESTRICT segments,
                               CW_GLOBAL const CwArrival* CW_RESTRICT arrivals,
                               CW_GLOBAL const int* CW_RESTRICT first_bins, CW_GLOBAL CwSpan* CW_RESTRICT spans,
                               CW_GLOBAL int* CW_RESTRICT shifts) {
    const CwGeometry geometry = arguments.geometry;
    const int index = CW_GROUP / arguments.groups_per_segment;
    const int lane = CW_GROUP % arguments.groups_per_segment * CW_GROUP_SIZE + CW_LANE;
    const int lanes = arguments.groups_per_segment * CW_GROUP_SIZE;
    CW_GLOBAL const CwSegment* segment = segments + index;
    for (int sft = segment->first_sft[0] + lane; sft < segment->first_sft[geometry.detectors]; sft += lanes)
        spans[sft] = cw_span(segment, arrivals[sft], geometry.long_length, first_bins[sft], arguments.bins_per_sft);
    for (int point = lane; point < arguments.fine1 * arguments.fine2; point += lanes)
        shifts[point * arguments.segments + index] =
            index * geometry.row_stride + cw_shift(segment, point / arguments.fine2, point % arguments.fine2);
}

/// One group a spectrum. Writes its tasks, which start at its entry in `first_tasks`.
CW_KERNEL void cw_list_tasks(CwGeometry geometry, CW_GLOBAL const CwSpectrum* CW_RESTRICT spectra,
                             CW_GLOBAL const int* CW_RESTRICT first_tasks, CW_GLOBAL CwTask* CW_RESTRICT tasks) {
    const int first = first_tasks[CW_GROUP];
    for (int task = first + CW_LANE; task < first_tasks[CW_GROUP + 1]; task += CW_GROUP_SIZE) {
        tasks[task].spectrum = CW_GROUP;
        tasks[task].block = cw_first_block(geometry, spectra[CW_GROUP]) + task - first;
    }
}
