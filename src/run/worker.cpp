#include "run/worker.hpp"

#include "backend/cpu/cpu_engine.hpp"
#include "run/device_check.hpp"

#include <future>
#include <set>

namespace cwsearch {

namespace {

/// A device works this many times as long as its last check took, on both sides, before the next.
constexpr double work_per_check = 100;
/// The loudest candidates of each list, which are all recomputed on the CPU.
constexpr std::size_t rechecked_candidates = 3;

/// Of a device's work on one request. The host wakes once for it.
constexpr double seconds_per_request = 0.045;
constexpr double most_jobs_per_request = 64;

/// What an engine needs for one item of a phase, or for several chunks with a job each.
struct Prepared {
    std::vector<std::uint64_t> items;
    std::vector<Job> jobs;
    std::vector<std::uint64_t> indices;
    std::vector<DirectJob> direct_jobs;
};

void count_work(const Job& job, Workplace& workplace) {
    const CwGeometry& geometry = workplace.plan.shape().geometry;
    const double series = 2.0 * geometry.streams;
    double points = 0, values = 0, tasks = 0;
    for (const CwSegment& segment : job.segments) {
        points += geometry.long_length + 1.0 * segment.blocks * geometry.block_length;
        values += segment.row_length;
    }
    for (const CwSpectrum& spectrum : job.spectra) {
        const auto [first, end] = blocks_of(geometry, spectrum);
        tasks += end - first;
    }
    workplace.resample_points += series * points;
    workplace.fft_points += series * tasks * geometry.block_length;
    workplace.select_bytes += values * job.cells() * geometry.channels * sizeof(float);
}

/// A check hands the device's candidates over. After a chunk or two the lists are full of ones that will not last.
double seconds_before_first_check(const Ranking& ranking) {
    constexpr double seconds_per_candidate = 0.5e-6;
    return std::min(work_per_check * seconds_per_candidate * ranking.lists * static_cast<double>(ranking.capacity),
                    1.0);
}

/// One worker's part in one phase.
class Shift {
public:
    Shift(Workplace& workplace, const Phase& phase, Engine& engine, Engine* checker)
        : place_(workplace), plan_(workplace.plan), phase_(phase), engine_(engine), builder_(plan_, phase.data) {
        if (checker != nullptr) check_.emplace(plan_, phase.data, *checker, std::random_device()());
        for (int segment = 0; segment < plan_.shape().segments; ++segment)
            offsets_.push_back(segment * (1 + plan_.shape().geometry.detectors));
        if (samples()) draw_sample(phase.first);
    }
    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;
    ~Shift() { place_.queue.give_back(held_); }

    void run(const std::function<void()>& on_entry) {
        const Stopwatch clock;
        for (std::optional<Prepared> prepared = take(); prepared;) {
            std::optional<Prepared> next;
            if (check_) engine_.overlap([&] { next = take(); });
            if (samples() && !coming_sample_.valid() && since_check_.seconds() >= work_per_check * check_seconds_)
                draw_sample(prepared->items.front());
            if (resamples())
                search(*prepared);
            else
                evaluate(*prepared);
            std::call_once(place_.first_chunk, [&] { place_.since_first_chunk.emplace(); });
            findings_.items.insert(findings_.items.end(), prepared->items.begin(), prepared->items.end());
            if (!samples() || !next ||
                (sample_is_ready() && clock.seconds() >= seconds_before_first_check(plan_.ranking()))) {
                if (resamples()) take_result();
                if (samples()) check_findings();
                enter();
                on_entry();
            }
            prepared = check_ ? std::move(next) : take();
        }
    }

private:
    bool resamples() const { return !phase_.recalculates() && !plan_.method().direct; }
    std::size_t band() const {
        const Slice& slice = *phase_.slice;
        if (!plan_.method().direct) return plan_.outline().bands.of(slice.spins.least[0]);
        return plan_.chunking().band_of(plan_.chunking().templates_of(slice, slice.first_chunk).front());
    }
    bool samples() const { return check_ && resamples(); }

    std::optional<Prepared> take() {
        Prepared prepared;
        while (prepared.direct_jobs.empty() && prepared.jobs.size() < jobs_per_request_) {
            const std::optional<std::uint64_t> item = place_.queue.take(phase_);
            if (!item) break;
            held_.push_back(*item);
            prepare(*item, prepared);
        }
        if (prepared.items.empty()) return {};
        return prepared;
    }

    void prepare(std::uint64_t item, Prepared& prepared) {
        prepared.items.push_back(item);
        if (resamples()) {
            Job& job = prepared.jobs.emplace_back(builder_.resampling_job(*phase_.slice, item));
            job.exhaustive = place_.exhaustive;
            job.summary = plan_.settings().summary;
            return;
        }
        const bool recalculating = phase_.recalculates();
        prepared.indices =
            recalculating ? phase_.recalculations[item] : plan_.chunking().templates_of(*phase_.slice, item);
        std::vector<Template> templates;
        templates.reserve(prepared.indices.size());
        for (const std::uint64_t index : prepared.indices) templates.push_back(plan_.bank().at(index));
        prepared.direct_jobs.reserve(1);
        for (std::span rest(templates); !rest.empty();
             rest = rest.subspan(prepared.direct_jobs.back().templates.size()))
            prepared.direct_jobs.push_back(
                builder_.direct_job(rest, recalculating ? plan_.recalc_half_width() : plan_.method().guard));
    }

    void search(Prepared& prepared) {
        const Thresholds thresholds = place_.ledger.thresholds(band());
        for (Job& job : prepared.jobs) job.thresholds = thresholds;
        const Stopwatch clock;
        engine_.search_all(prepared.jobs);
        const double suited = static_cast<double>(prepared.jobs.size()) * seconds_per_request / clock.seconds();
        if (check_) jobs_per_request_ = static_cast<std::size_t>(std::clamp(suited, 1.0, most_jobs_per_request));
        for (const Job& job : prepared.jobs) count_work(job, place_);
    }

    void take_result() {
        JobResult result = engine_.take_result();
        if (check_) DeviceCheck::check_form(plan_, findings_.items, result);
        findings_.lists = std::move(result.lists);
        findings_.summary.add(result.summary);
    }

    void evaluate(const Prepared& prepared) {
        const Ranking& ranking = plan_.ranking();
        const int channels = 1 + plan_.shape().geometry.detectors;
        Toplists toplists(ranking);
        toplists.raise(place_.ledger.thresholds(band()));
        auto index = prepared.indices.begin();
        for (const DirectJob& job : prepared.direct_jobs) {
            const std::vector<float> two_f = engine_.evaluate(job);
            if (check_) timed_check([&] { check_->check_direct(job, two_f); });
            for (std::size_t first = 0; first < two_f.size(); first += offsets_.size() * channels, ++index) {
                if (phase_.recalculates()) {
                    findings_.recalculations.push_back(gather(*index, &two_f[first], offsets_, channels, infinity));
                    continue;
                }
                const Candidate candidate =
                    gather(*index, &two_f[first], offsets_, ranking.channels, ranking.statistics.count_threshold).sums;
                for (int list = 0; list < ranking.lists; ++list) toplists.offer(list, candidate);
                for (std::size_t segment = 0; plan_.settings().summary.wanted() && segment < offsets_.size(); ++segment)
                    findings_.summary.add(plan_.settings().summary, segment,
                                          std::span(two_f).subspan(first + offsets_[segment], 1));
                if (!plan_.settings().summary.every_value) continue;
                auto value = findings_.summary.append({*index, 1}, offsets_.size() * ranking.channels).begin();
                for (const int offset : offsets_) value = std::copy_n(&two_f[first + offset], ranking.channels, value);
            }
        }
        findings_.lists = toplists.take_members();
    }

    template <class Check> double timed_check(const Check& check) {
        const Stopwatch clock;
        check();
        place_.check_seconds += clock.seconds();
        return clock.seconds();
    }

    /// On a thread of its own, so that the device does not wait for it.
    void draw_sample(std::uint64_t chunk) {
        coming_sample_ = std::async(std::launch::async, [this, chunk] {
            const Stopwatch clock;
            DeviceCheck::Sample sample = check_->draw_sample(*phase_.slice, chunk);
            return std::pair(std::move(sample), clock.seconds());
        });
    }

    bool sample_is_ready() const {
        return coming_sample_.valid() && coming_sample_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    }

    /// The last check of a phase uses the same sample again if no new one is due.
    void check_findings() {
        const double held_up = timed_check([&] {
            if (coming_sample_.valid()) std::tie(sample_, check_seconds_) = coming_sample_.get();
            check_->check_sample(engine_, sample_);
            Ranking ranking = plan_.ranking();
            ranking.capacity = rechecked_candidates;
            Toplists loudest(ranking);
            loudest.raise(place_.ledger.top_thresholds(band(), rechecked_candidates));
            loudest.offer(findings_.lists);
            std::set<std::uint64_t> checked;
            for (const std::vector<Candidate>& list : loudest.take_members())
                for (const Candidate& candidate : list)
                    if (checked.insert(candidate.index).second) check_->check_candidate(candidate);
        });
        check_seconds_ += held_up;
        since_check_.lap();
    }

    void enter() {
        if (phase_.recalculates())
            place_.ledger.enter_recalculations(findings_);
        else
            place_.ledger.enter_chunks(band(), findings_);
        const std::size_t count = findings_.items.size();
        held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count));
        findings_ = {};
        place_.queue.settle(count);
    }

    Workplace& place_;
    const Plan& plan_;
    const Phase& phase_;
    Engine& engine_;
    JobBuilder builder_;
    std::optional<DeviceCheck> check_;
    DeviceCheck::Sample sample_;
    /// With the seconds that it took. Until it is ready, `check_` belongs to its thread.
    std::future<std::pair<DeviceCheck::Sample, double>> coming_sample_;
    std::size_t jobs_per_request_ = 1;
    Stopwatch since_check_;
    double check_seconds_ = 0;  ///< Of the last check
    std::vector<int> offsets_;  ///< Of each segment in a template's direct result
    WorkerFindings findings_;
    std::vector<std::uint64_t> held_;  ///< Taken and not entered, oldest first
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

void work(Workplace& workplace, Engine& engine, bool trusted, const std::function<void()>& start,
          const std::function<void()>& on_entry) {
    const std::unique_ptr<Engine> checker =
        trusted ? nullptr : make_cpu_engine(workplace.plan.shape(), workplace.check_cancel);
    Engine& on_host = trusted ? engine : *checker;
    std::shared_ptr<const Phase> phase;
    std::optional<Shift> shift;
    const auto await_shift = [&] {
        phase = workplace.queue.wait();
        if (!phase) return;
        on_host.load(phase->data);
        shift.emplace(workplace, *phase, engine, checker.get());
    };
    // So the first sample is drawn while a driver starts.
    engine.overlap(await_shift);
    start();
    for (const Slice* on_device = nullptr; shift; await_shift()) {
        if (!trusted && std::exchange(on_device, phase->slice) != phase->slice) engine.load(phase->data);
        shift->run(on_entry);
        shift.reset();
        on_host.load(nullptr);
        phase.reset();
    }
}

}  // namespace cwsearch
