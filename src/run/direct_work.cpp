// Searches and recalculations by the direct method.
#include "run/device_check.hpp"
#include "run/phase_work.hpp"

#include <utility>

namespace cwsearch {

namespace {

/// Computes templates, and checks each job of a device at once.
class TemplateWork : public PhaseWork {
protected:
    explicit TemplateWork(const WorkSite& site)
        : site_(site), plan_(site.place.plan), builder_(plan_, site.phase.data) {
        if (site.checker != nullptr) check_.emplace(plan_, site.phase.data, *site.checker, std::random_device()());
        for (int segment = 0; segment < plan_.shape().segments; ++segment) offsets_.push_back(segment * channels());
    }

    int channels() const { return 1 + plan_.shape().geometry.detectors; }

    /// Takes a template's 2F, by segment and channel.
    virtual void take(std::uint64_t index, const float* two_f, WorkerFindings& findings) = 0;

    Task task_for(std::vector<std::uint64_t> indices, int half_width) {
        std::vector<Template> templates;
        templates.reserve(indices.size());
        for (const std::uint64_t index : indices) templates.push_back(plan_.bank().at(index));
        std::vector<DirectJob> jobs;
        for (std::span rest(templates); !rest.empty(); rest = rest.subspan(jobs.back().templates.size()))
            jobs.push_back(builder_.direct_job(rest, half_width));
        return [this, indices = std::move(indices), jobs = std::move(jobs)](WorkerFindings& findings) {
            auto index = indices.begin();
            for (const DirectJob& job : jobs) {
                const std::vector<float> two_f = site_.engine.evaluate(job);
                if (check_) site_.timed_check([&] { check_->check_direct(job, two_f); });
                for (std::size_t first = 0; first < two_f.size(); first += offsets_.size() * channels())
                    take(*index++, &two_f[first], findings);
            }
        };
    }

    WorkSite site_;
    const Plan& plan_;
    std::vector<int> offsets_;  ///< Of each segment in a template's 2F

private:
    JobBuilder builder_;
    std::optional<DeviceCheck> check_;
};

class DirectWork final : public TemplateWork {
public:
    explicit DirectWork(const WorkSite& site) : TemplateWork(site), toplists_(plan_.ranking()) {}

    Task prepare(std::span<const std::uint64_t> items) override {
        return task_for(plan_.chunking().templates_of(*site_.phase.slice, items[0]), plan_.method().guard);
    }

    void enter(WorkerFindings& findings) override {
        findings.lists = std::exchange(toplists_, BandToplists(plan_.ranking())).take_members();
        last_band_.reset();
        site_.place.ledger.enter_chunks(findings);
    }

private:
    void take(std::uint64_t index, const float* two_f, WorkerFindings& findings) override {
        const Ranking& ranking = plan_.ranking();
        const std::uint64_t band = plan_.chunking().band_of(index);
        if (std::exchange(last_band_, band) != band)
            toplists_.raise(band, site_.place.ledger.thresholds({band, band + 1}));
        const Candidate candidate =
            gather(index, two_f, offsets_, ranking.channels, ranking.statistics.count_threshold).sums;
        for (int list = 0; list < ranking.lists; ++list) toplists_[band].offer(list, candidate);

        const SummarySettings& summary = plan_.settings().summary;
        for (std::size_t segment = 0; summary.wanted() && segment < offsets_.size(); ++segment)
            findings.summary.add(summary, segment, std::span(two_f + offsets_[segment], 1));
        if (!summary.every_value) return;
        auto value = findings.summary.append({index, 1}, offsets_.size() * ranking.channels).begin();
        for (const int offset : offsets_) value = std::copy_n(two_f + offset, ranking.channels, value);
    }

    BandToplists toplists_;
    std::optional<std::uint64_t> last_band_;
};

class RecalculationWork final : public TemplateWork {
public:
    explicit RecalculationWork(const WorkSite& site) : TemplateWork(site) {}

    Task prepare(std::span<const std::uint64_t> items) override {
        return task_for(site_.phase.recalculations[items[0]], plan_.recalc_half_width());
    }

    void enter(WorkerFindings& findings) override { site_.place.ledger.enter_recalculations(findings); }

private:
    void take(std::uint64_t index, const float* two_f, WorkerFindings& findings) override {
        findings.recalculations.push_back(gather(index, two_f, offsets_, channels(), infinity));
    }
};

}  // namespace

Recalculation gather(std::uint64_t index, const float* two_f, std::span<const int> offsets, int channels,
                     float count_threshold) {
    Recalculation sums{};
    sums.sums.index = index;
    cw_gather(&sums.sums, two_f, offsets.data(), static_cast<int>(offsets.size()), channels, 1, count_threshold);
    std::copy_n(two_f + offsets[sums.sums.loudest_segment[0]] + 1, channels - 1, sums.in_loudest_segment.begin());
    return sums;
}

std::unique_ptr<PhaseWork> direct_work(const WorkSite& site) { return std::make_unique<DirectWork>(site); }

std::unique_ptr<PhaseWork> recalculation_work(const WorkSite& site) {
    return std::make_unique<RecalculationWork>(site);
}

}  // namespace cwsearch
