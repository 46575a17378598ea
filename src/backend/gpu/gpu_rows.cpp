#include "backend/gpu/gpu_rows.hpp"

#include "backend/gpu/launch_range.hpp"

#include <bit>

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

void GpuRows::upload(const Job& job) {
    first_tasks_ = {0};
    for (const CwSpectrum& spectrum : job.spectra) {
        const auto [first, end] = blocks_of(geometry_, spectrum);
        first_tasks_.push_back(first_tasks_.back() + end - first);
    }
    if (first_tasks_.back() > shape_.tasks || job.knots() > shape_.knots)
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
    const std::size_t tiles = groups_for(geometry_.long_length, workspace_.group_size());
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

int GpuRows::blocks_per_launch() const {
    // The slowest cards take about 50 ms for so many points, and the fastest 0.1 ms.
    constexpr int fused_points = 1 << 25;
    return is_fused_ ? std::bit_floor(unsigned(fused_points / (2 * geometry_.streams * geometry_.block_length)))
                     : shape_.blocks_per_transform;
}

std::size_t GpuRows::fused_groups(int left) const {
    return groups_for(std::min(left, blocks_per_launch()),
                      workspace_.group_size() * CW_LANE_POINTS / geometry_.block_length);
}

void GpuRows::make_series(const Job& job, int first_segment, int end_segment) {
    const CwSegment& last = job.segments[end_segment - 1];
    const int blocks = last.first_block + last.blocks - job.segments[first_segment].first_block;
    const int batch = blocks_per_launch();
    for (int offset = 0; offset < blocks; offset += batch) {
        const CwBlockArguments arguments{geometry_, first_segment, end_segment, offset};
        if (is_fused_) {
            workspace_.launch(Kernel::block_series, fused_groups(blocks - offset), arguments, segments, block_segments,
                              long_batch, series, powers);
        } else {
            workspace_.launch(Kernel::cut_blocks, batch, arguments, segments, block_segments, long_batch, short_batch);
            workspace_.transform_short();
            workspace_.launch(Kernel::keep_series, batch, arguments, segments, block_segments, short_batch, series,
                              powers);
        }
        workspace_.pace();
    }
}

void GpuRows::make(const Job& job, int first_cell, int end_cell) {
    workspace_.begin(EngineUsage::transform);
    const int per_cell = static_cast<int>(job.spectra.size()) / job.cells();
    const int first = first_cell * per_cell;
    const int end = end_cell * per_cell;
    const int batch = blocks_per_launch();
    const int count = first_tasks_[end] - first_tasks_[first];
    for (int offset = is_fused_ ? 0 : -batch; offset < count; offset += batch) {
        const CwTaskArguments arguments{geometry_,  workspace_.layout().places, first, end, offset, batch,
                                        first_cell, job.segment_count()};
        if (is_fused_) {
            workspace_.launch(Kernel::two_f, fused_groups(count - offset), arguments, segments, tasks, series, powers,
                              responses, rows, outcome);
        } else {
            if (offset >= 0) workspace_.transform_short();
            workspace_.launch(Kernel::swap_tasks, batch, arguments, segments, tasks, series, short_batch, powers,
                              responses, rows, outcome);
        }
        workspace_.pace();
    }
}

}  // namespace cwsearch
