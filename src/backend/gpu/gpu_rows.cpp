#include "backend/gpu/gpu_rows.hpp"

#include "backend/gpu/launch_range.hpp"

namespace cwsearch {

GpuRows::GpuRows(Workspace& workspace)
    : workspace_(workspace), shape_(workspace.shape()), geometry_(shape_.geometry),
      is_fused_(CW_FITS_GROUP(geometry_.block_length, workspace.group_size())) {}

void GpuRows::prepare(const Job& job) {
    upload(job);
    workspace_.begin(EngineUsage::resample);
    make_tables(job);
    for (int first = 0; first < job.segment_count(); first += shape_.segments_per_transform) {
        const int end = std::min(first + shape_.segments_per_transform, job.segment_count());
        make_spectra(job, first, end);
        make_series(job, first, end);
    }
}

/// The cells of a batch take turns, so that a segment's series stay in the device's cache.
void GpuRows::number_tasks(const Job& job) {
    const int per_cell = static_cast<int>(job.spectra.size()) / job.cells();
    const int batch = workspace_.layout().resident_cells;
    first_tasks_.resize(job.spectra.size());
    batch_tasks_ = {0};
    for (int first_cell = 0, next = 0; first_cell < job.cells(); first_cell += batch) {
        for (int row = 0; row < per_cell; ++row)
            for (int cell = first_cell; cell < std::min(first_cell + batch, job.cells()); ++cell) {
                const auto [first, end] = blocks_of(geometry_, job.spectra[cell * per_cell + row]);
                first_tasks_[cell * per_cell + row] = std::exchange(next, next + end - first);
            }
        batch_tasks_.push_back(next);
    }
}

void GpuRows::upload(const Job& job) {
    number_tasks(job);
    if (batch_tasks_.back() > shape_.tasks || job.knots() > shape_.knots)
        throw std::logic_error("a job is larger than its plan allows");
    if (workspace_[location].takes(job.arrivals)) workspace_[location].write(*job.arrivals);

    const CwJobPlaces& places = workspace_.layout().places;
    job_bytes_.resize(workspace_.layout().bytes[segments]);
    const auto put = [&](const auto& values, std::size_t first, std::size_t end) {
        const auto bytes = std::as_bytes(std::span(values));
        if (bytes.size() > end - first) throw std::logic_error("a job is larger than its plan allows");
        std::ranges::copy(bytes, job_bytes_.data() + first);
    };
    put(job.segments, 0, places.first_indices);
    put(job.first_indices, places.first_indices, places.spectra);
    put(job.spectra, places.spectra, places.first_tasks);
    const CwLatticePlaces& tables = workspace_.layout().lattice_places;
    put(first_tasks_, places.first_tasks, tables.point_offsets);
    put(job.lattice.point_offsets, tables.point_offsets, tables.groups);
    put(job.lattice.groups_for_piece(workspace_.layout().piece_bins), tables.groups, tables.links);
    put(job.lattice.links, tables.links, tables.places);
    put(job.lattice.places, tables.places, job_bytes_.size());
    workspace_[segments].write(job_bytes_);
}

void GpuRows::make_tables(const Job& job) {
    const int groups = std::max(shape_.sfts_in_a_segment, shape_.fine_points) / workspace_.group_size() + 1;
    workspace_.launch(Kernel::lay_tables, job.segments.size() * groups + job.spectra.size(),
                      CwLayingArguments{geometry_, workspace_.layout().places, groups, job.segment_count(),
                                        job.fine.count1, job.fine.count2, workspace_.data().bins_per_sft},
                      segments, location, first_bins, spans, block_segments, shifts, tasks);
}

void GpuRows::make_spectra(const Job& job, int first_segment, int end_segment) {
    const auto sfts_of = [&](int index) {
        const CwSegment& segment = job.segments[index];
        return std::pair(segment.first_sft[0], segment.first_sft[geometry_.detectors]);
    };
    const std::size_t tiles = groups_for(geometry_.long_length / CW_LANE_SAMPLES, workspace_.group_size());
    const int knot_groups = groups_for(std::ranges::max(job.segments, {}, &CwSegment::knots).knots, CW_GROUP_KNOTS);
    workspace_.for_resident_segments(first_segment, end_segment, sfts_of, [&](int first, int end, int first_resident) {
        const CwResampleArguments arguments{geometry_,     first,          knot_groups,
                                            first_segment, first_resident, workspace_.data().bins_per_sft};
        workspace_.launch(Kernel::find_responses, std::size_t(knot_groups) * (end - first), arguments, segments, spans,
                          variances, responses);
        workspace_.launch(Kernel::resample, tiles * geometry_.streams * (end - first), arguments, segments, spans, sfts,
                          long_batch);
    });
    workspace_.transform_long();
}

template <class Launch> void GpuRows::in_launches(int first, int end, const Launch& launch) {
    const int block_points = 2 * geometry_.streams * geometry_.block_length;
    const int per_group = workspace_.group_size() * CW_LANE_POINTS / geometry_.block_length;
    while (first < end) {
        int blocks = shape_.blocks_per_transform, groups = blocks;
        if (is_fused_) {
            groups = groups_for(
                static_cast<int>(std::clamp<double>(workspace_.points_at_once() / block_points, 1, end - first)),
                per_group);
            blocks = groups * per_group;
        }
        launch(std::exchange(first, first + blocks), groups);
        workspace_.pace(1.0 * blocks * block_points);
    }
}

void GpuRows::make_series(const Job& job, int first_segment, int end_segment) {
    const CwSegment& last = job.segments[end_segment - 1];
    in_launches(
        0, last.first_block + last.blocks - job.segments[first_segment].first_block, [&](int offset, int groups) {
            const CwBlockArguments arguments{geometry_, first_segment, end_segment, offset};
            if (is_fused_)
                return workspace_.launch(Kernel::block_series, groups, arguments, segments, block_segments, long_batch,
                                         series, powers);
            workspace_.launch(Kernel::cut_blocks, groups, arguments, segments, block_segments, long_batch, short_batch);
            workspace_.transform_short();
            workspace_.launch(Kernel::keep_series, groups, arguments, segments, block_segments, short_batch, series,
                              powers);
        });
}

void GpuRows::run_tasks(const Job& job, int first_cell) {
    workspace_.begin(EngineUsage::transform);
    const int batch = first_cell / workspace_.layout().resident_cells;
    const int first = batch_tasks_[batch], end = batch_tasks_[batch + 1];
    in_launches(is_fused_ ? 0 : -shape_.blocks_per_transform, end - first, [&](int offset, int groups) {
        const CwTaskArguments arguments{geometry_,  workspace_.layout().places, first, end, offset, groups,
                                        first_cell, job.segment_count()};
        if (is_fused_)
            return workspace_.launch(geometry_.channels > 1 ? Kernel::two_f : Kernel::joint_two_f, groups, arguments,
                                     segments, tasks, series, powers, responses, rows, outcome);
        if (offset >= 0) workspace_.transform_short();
        workspace_.launch(Kernel::swap_tasks, groups, arguments, segments, tasks, series, short_batch, powers,
                          responses, rows, outcome);
    });
}

void GpuRows::make(const Job& job, int first_cell) {
    if (!is_fused_ || std::exchange(has_tried_fused_, true)) return run_tasks(job, first_cell);
    // A driver may miscompile the kernels that transform blocks themselves. A library then takes over.
    try {
        run_tasks(job, first_cell);
        workspace_.finish();
    } catch (const BrokenBlocks&) {
        workspace_.take_outcome();
        is_fused_ = false;
        prepare(job);
        run_tasks(job, first_cell);
    }
}

}  // namespace cwsearch
