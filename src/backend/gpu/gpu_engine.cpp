#include "backend/gpu/gpu_engine.hpp"

#include "backend/gpu/gpu_direct.hpp"
#include "backend/gpu/gpu_lattice_selector.hpp"
#include "backend/gpu/gpu_rows.hpp"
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
    /// Returns false, with nothing added to the toplists, if the device had no room for what it found.
    bool run_deferred(std::span<const Job> jobs) {
        for (const Job& job : jobs) run(job, true);
        return selector_.catch_up();
    }

    void run_alone(const Job& job) {
        run(job, false);
        if (!job.has_lattice()) selector_.catch_up();
    }

    void run(const Job& job, bool defer) {
        BandToplists& toplists = result_.toplists_for(job);
        if (!job.has_lattice()) selector_.begin(job, toplists, defer);
        rows_.prepare(job);
        const int batch = workspace_.layout().resident_cells;
        for (int first = 0; first < job.cells(); first += batch) {
            const int end = std::min(first + batch, job.cells());
            rows_.make(job, first);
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

    Workspace& workspace_;
    const Shape& shape_;
    const CwGeometry& geometry_;
    GpuRows rows_{workspace_};
    GpuSelector selector_;
    GpuLatticeSelector lattice_selector_{workspace_};
    GpuDirect direct_{workspace_};
    std::vector<float> host_rows_;
    ResultBuilder result_;
};

}  // namespace

std::unique_ptr<Engine> make_gpu_engine(Workspace& workspace) { return std::make_unique<GpuEngine>(workspace); }

}  // namespace cwsearch
