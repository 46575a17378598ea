#include "run/phase_work.hpp"
#include "run/sample_checks.hpp"

namespace cwsearch {

namespace {

/// Of a device's work on one request. The host wakes once for it.
constexpr double seconds_per_request = 0.045;
constexpr double most_jobs_per_request = 64;

void count_work(const Job& job, Workplace& workplace) {
    const CwGeometry& geometry = workplace.plan.shape().geometry;
    const double series = 2.0 * geometry.streams;
    double points = 0, values = 0, tasks = 0;
    for (const CwSegment& segment : job.segments) {
        points += geometry.long_length + 1.0 * segment.blocks * geometry.block_length;
    }
    for (const CwSpectrum& spectrum : job.spectra) {
        const auto [first, end] = blocks_of(geometry, spectrum);
        tasks += end - first;
        values += spectrum.count;
    }
    workplace.resample_points += series * points;
    workplace.fft_points += series * tasks * geometry.block_length;
    workplace.select_bytes += values * geometry.channels * sizeof(float);
}

/// The engine gathers candidates from job to job, until they are entered.
class ResamplingWork final : public PhaseWork {
public:
    explicit ResamplingWork(const WorkSite& site) : site_(site), builder_(site.place.plan, site.phase.data) {
        if (site.checker != nullptr) checks_.emplace(site);
    }

    std::size_t batch_size() const override { return jobs_per_request_; }

    Task prepare(std::span<const std::uint64_t> items) override {
        std::vector<Job> jobs;
        for (const std::uint64_t chunk : items) {
            Job& job = jobs.emplace_back(builder_.resampling_job(*site_.phase.slice, chunk));
            job.exhaustive = site_.place.exhaustive;
            job.summary = site_.place.plan.settings().summary;
        }
        return [this, jobs = std::move(jobs), chunk = items.front()](WorkerFindings&) mutable {
            if (checks_) checks_->before_chunk(chunk);
            search(jobs);
        };
    }

    bool entry_is_due() const override { return !checks_ || checks_->check_is_due(); }

    void enter(WorkerFindings& findings) override {
        JobResult result = site_.engine.take_result();
        if (checks_) checks_->check(findings.items, result);
        findings.lists = std::move(result.lists);
        findings.summary.add(result.summary);
        site_.place.ledger.enter_chunks(findings);
    }

private:
    void search(std::span<Job> jobs) {
        for (Job& job : jobs) job.thresholds = site_.place.ledger.thresholds(job.bands);
        const Stopwatch clock;
        site_.engine.search_all(jobs);
        const double suited = static_cast<double>(jobs.size()) * seconds_per_request / clock.seconds();
        const bool on_a_device = checks_.has_value();
        if (on_a_device) jobs_per_request_ = static_cast<std::size_t>(std::clamp(suited, 1.0, most_jobs_per_request));
        for (const Job& job : jobs) count_work(job, site_.place);
    }

    WorkSite site_;
    JobBuilder builder_;
    std::optional<SampleChecks> checks_;
    std::size_t jobs_per_request_ = 1;
};

}  // namespace

std::unique_ptr<PhaseWork> resampling_work(const WorkSite& site) { return std::make_unique<ResamplingWork>(site); }

}  // namespace cwsearch
