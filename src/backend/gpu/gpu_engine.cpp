#include "backend/gpu/gpu_engine.hpp"

#include "backend/gpu/gpu_direct.hpp"
#include "backend/gpu/gpu_lattice_selector.hpp"
#include "backend/gpu/gpu_selector.hpp"
#include "backend/result_builder.hpp"

namespace cwsearch {

namespace {

class GpuEngine final : public Engine {
    using enum DeviceLayout::Buffer;

public:
    explicit GpuEngine(Workspace& workspace)
        : workspace_(workspace), shape_(workspace_.shape()), geometry_(shape_.geometry), selector_(workspace_) {}

    void load(std::shared_ptr<const SftData> data) override { workspace_.set_data(std::move(data)); }

    void search_all(std::span<const Job> jobs) override {
        workspace_.use_resampling();
        choose_width();
        // A job that comes alone may be slow, so its launches are timed one by one.
        const bool may_defer =
            jobs.size() > 1 && !shape_.has_lattice() && std::ranges::none_of(jobs, &Job::needs_rows_on_host);
        while (!jobs.empty()) {
            const BandToplists& toplists = result_.toplists_for(jobs.front());
            const std::size_t deferred = may_defer ? selector_.deferrable_jobs(jobs, toplists) : 0;
            const std::span group = jobs.first(std::max<std::size_t>(deferred, 1));
            if (deferred == 0 || !run_deferred(group))
                for (const Job& job : group) run_alone(job);
            jobs = jobs.subspan(group.size());
        }
    }

    JobResult take_result() override { return result_.take(); }

    std::vector<float> evaluate(const DirectJob& job) override { return direct_.evaluate(job); }

    EngineUsage usage() override { return workspace_.usage(); }

private:
    /// Launches of a few dozen microseconds keep the host busy, so a fast card takes several batches of FFTs in each.
    /// Others keep to one, which suits their caches best.
    void choose_width() {
        constexpr double least_seconds = 120e-6;
        const double batches_per_second = batches_done_ / (workspace_.usage().seconds[EngineUsage::transform] + 1e-9);
        const auto width = static_cast<int>(
            std::clamp<double>(std::ceil(least_seconds * batches_per_second), 1, DeviceLayout::most_batches));
        long_width_ = std::min(width, workspace_.most_long_batches());
        short_width_ = std::min(width, workspace_.most_short_batches());
    }

    /// Of up to `short_width_` batches of blocks, as many as are `left`. Returns the batches.
    int transform_short(int left) {
        const int batches = std::min((left - 1) / shape_.blocks_per_transform + 1, short_width_);
        workspace_.transform_short(batches);
        return batches;
    }

    /// Returns false, with nothing added to the toplists, if the device had no room for what it found.
    bool run_deferred(std::span<const Job> jobs) {
        for (const Job& job : jobs) {
            workspace_.time_stages_apart(&job == jobs.data());
            run(job, true);
        }
        return selector_.catch_up();
    }

    void run_alone(const Job& job) {
        workspace_.time_stages_apart(true);
        run(job, false);
        if (!job.has_lattice()) selector_.catch_up();
    }

    void run(const Job& job, bool defer) {
        BandToplists& toplists = result_.toplists_for(job);
        if (!job.has_lattice()) selector_.begin(job, toplists, defer);
        upload(job);
        workspace_.begin(EngineUsage::resample);
        make_tables(job);
        const int together = long_width_ * shape_.segments_per_transform;
        for (int first = 0; first < job.segment_count(); first += together)
            make_series(job, first, std::min(first + together, job.segment_count()));

        const int batch = workspace_.layout().resident_cells;
        for (int first = 0; first < job.cells(); first += batch) {
            const int end = std::min(first + batch, job.cells());
            make_rows(job, first, end);
            if (job.has_lattice())
                lattice_selector_.select(job, first, end, toplists);
            else
                selector_.select(first, end);
            if (!job.needs_rows_on_host()) continue;
            host_rows_.resize(job.segments.size() * geometry_.channels * geometry_.row_stride * (end - first));
            workspace_[rows].read(host_rows_);
            result_.add_rows(job, geometry_, first, host_rows_);
        }
    }

    void upload(const Job& job) {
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

    void make_tables(const Job& job) {
        const int groups = std::max(shape_.sfts_in_a_segment, shape_.fine_points) / workspace_.group_size() + 1;
        workspace_.launch(Kernel::lay_tables, job.segments.size() * groups + job.spectra.size(),
                          CwLayingArguments{geometry_, workspace_.layout().places, groups, job.segment_count(),
                                            job.fine.count1, job.fine.count2, workspace_.data().bins_per_sft},
                          segments, location, first_bins, spans, block_segments, shifts, tasks);
    }

    void make_series(const Job& job, int first_segment, int end_segment) {
        const auto sfts_of = [&](int index) {
            const CwSegment& segment = job.segments[index];
            return std::pair(segment.first_sft[0], segment.first_sft[geometry_.detectors]);
        };
        const std::size_t tiles = (geometry_.long_length + workspace_.group_size() - 1) / workspace_.group_size();
        const int knot_groups =
            std::ranges::max(job.segments, {}, &CwSegment::knots).knots / workspace_.group_size() + 1;
        workspace_.for_resident_segments(
            first_segment, end_segment, sfts_of, [&](int first, int end, int first_resident) {
                workspace_.launch(Kernel::resample, (knot_groups + tiles * geometry_.streams) * (end - first),
                                  CwResampleArguments{geometry_, first, end - first, knot_groups, first_segment,
                                                      first_resident, workspace_.data().bins_per_sft},
                                  segments, spans, sfts, variances, long_batch, responses);
            });
        workspace_.transform_long((end_segment - first_segment - 1) / shape_.segments_per_transform + 1);
        const CwSegment& last = job.segments[end_segment - 1];
        const int blocks = last.first_block + last.blocks - job.segments[first_segment].first_block;
        const int count = short_width_ * shape_.blocks_per_transform;
        for (int offset = 0; offset < blocks; offset += count) {
            const CwBlockArguments arguments{geometry_, first_segment, end_segment, offset};
            workspace_.launch(Kernel::cut_blocks, count, arguments, segments, block_segments, long_batch, short_batch);
            transform_short(blocks - offset);
            workspace_.launch(Kernel::keep_series, count, arguments, segments, block_segments, short_batch, series,
                              powers);
            workspace_.pace();
        }
    }

    void make_rows(const Job& job, int first_cell, int end_cell) {
        workspace_.begin(EngineUsage::transform);
        const int per_cell = static_cast<int>(job.spectra.size()) / job.cells();
        const int first = first_cell * per_cell;
        const int end = end_cell * per_cell;
        const int batch = short_width_ * shape_.blocks_per_transform;
        const int count = first_tasks_[end] - first_tasks_[first];
        for (int offset = -batch; offset < count; offset += batch) {
            if (offset >= 0) batches_done_ += transform_short(count - offset);
            workspace_.launch(Kernel::two_f, batch,
                              CwTaskArguments{geometry_, workspace_.layout().places, first, end, offset, batch,
                                              first_cell, job.segment_count()},
                              segments, tasks, series, short_batch, powers, responses, rows, outcome);
            workspace_.pace();
        }
    }

    Workspace& workspace_;
    const Shape& shape_;
    const CwGeometry& geometry_;
    GpuSelector selector_;
    GpuLatticeSelector lattice_selector_{workspace_};
    GpuDirect direct_{workspace_};
    std::vector<int> first_tasks_;  ///< Of each spectrum, then the end
    std::vector<std::byte> job_bytes_;
    std::vector<float> host_rows_;
    ResultBuilder result_;
    /// Batches of FFTs in a launch.
    int long_width_ = 1;
    int short_width_ = 1;
    double batches_done_ = 0;  ///< Of those that make rows
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(Workspace& workspace) { return std::make_unique<GpuEngine>(workspace); }

}  // namespace cwsearch
