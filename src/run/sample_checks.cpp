#include "run/sample_checks.hpp"

#include "support/parallel.hpp"

#include <set>

namespace cwsearch {

namespace {

/// A device works this many times as long as its last check took, on both sides, before the next.
constexpr double work_per_check = 100;
/// The loudest candidates of each list, which are all recomputed on the CPU.
constexpr std::size_t rechecked_candidates = 3;

/// A check hands the device's candidates over. After a chunk or two the lists are full of ones that will not last.
double seconds_before_first_check(const Plan& plan) {
    constexpr double seconds_per_candidate = 0.5e-6;
    const double places =
        static_cast<double>(plan.ranking().capacity) * plan.ranking().lists * plan.shape().toplist_bands;
    return std::min(work_per_check * seconds_per_candidate * places, 1.0);
}

}  // namespace

SampleChecks::SampleChecks(const WorkSite& site)
    : site_(site), check_(site.place.plan, site.phase.data, *site.checker, std::random_device()()) {
    draw_sample(site.phase.first);
}

void SampleChecks::draw_sample(std::uint64_t chunk) {
    const auto task = std::make_shared<std::packaged_task<std::pair<DeviceCheck::Sample, double>()>>([this, chunk] {
        const Stopwatch clock;
        DeviceCheck::Sample sample = check_.draw_sample(*site_.phase.slice, chunk);
        return std::pair(std::move(sample), clock.seconds());
    });
    coming_sample_ = task->get_future();
    drawer_ = start_thread([task] { (*task)(); });
}

void SampleChecks::before_chunk(std::uint64_t chunk) {
    if (!since_first_chunk_) since_first_chunk_.emplace();
    const bool has_worked_enough = since_check_.seconds() >= work_per_check * check_seconds_;
    if (has_worked_enough && !coming_sample_.valid()) draw_sample(chunk);
}

bool SampleChecks::check_is_due() const {
    const bool sample_is_ready =
        coming_sample_.valid() && coming_sample_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    const bool lists_have_settled =
        since_first_chunk_ && since_first_chunk_->seconds() >= seconds_before_first_check(site_.place.plan);
    return sample_is_ready && lists_have_settled;
}

void SampleChecks::check(const std::vector<std::uint64_t>& chunks, const JobResult& result) {
    DeviceCheck::check_form(site_.place.plan, chunks, result);
    const double held_up = site_.timed_check([&] {
        if (coming_sample_.valid()) std::tie(sample_, check_seconds_) = coming_sample_.get();
        check_.check_sample(site_.engine, sample_);
        std::set<std::uint64_t> checked;
        for (const std::vector<Candidate>& list : site_.place.ledger.new_leaders(result.lists, rechecked_candidates))
            for (const Candidate& candidate : list)
                if (checked.insert(candidate.index).second) check_.check_candidate(candidate);
    });
    check_seconds_ += held_up;
    since_check_.lap();
}

}  // namespace cwsearch
