#include "analysis/follow_up/follow_up.hpp"

#include "analysis/follow_up/candidates.hpp"
#include "analysis/follow_up/progress_file.hpp"
#include "analysis/follow_up/survivors.hpp"
#include "physics/spins.hpp"
#include "run/parcel_queue.hpp"
#include "run/problem.hpp"
#include "support/fingerprint.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <numeric>

namespace cwsearch::following {

namespace {

void require_valid(const FollowUpSettings& settings, std::span<const Result> results, const RunSettings& run) {
    require_setting(settings.false_alarm > 0 && settings.false_alarm <= 1, "false_alarm",
                    "give a probability above 0, up to 1.");
    require_setting(settings.false_dismissal >= 1e-9 && settings.false_dismissal <= 0.5, "false_dismissal",
                    "give a probability from 1e-9 to 0.5.");
    require_setting(settings.samples <= 1'000'000, "samples", "give at most 1000000.");
    require_setting(run.share.count == 1 || !run.checkpoint.empty(), "checkpoint",
                    "a share of a follow-up leaves its work there, so name one.");
    if (std::ranges::all_of(results, [](const Result& result) { return result.rows() == 0; }))
        fail(ExitCode::input,
             "there is no candidate to follow up. Lower the search's threshold, or name other results.");
}

bool is_about_a_template(const Error& error) {
    return error.code() == ExitCode::input || error.code() == ExitCode::usage;
}

/// All SFTs from the search's first segment to its last, as one segment.
EvaluationSettings evaluation_of(const SearchSettings& search, std::shared_ptr<const SftCatalog> catalog,
                                 const Observation& searched) {
    EvaluationSettings settings{std::move(catalog), search.earth_file, search.sun_file, search.precision,
                                search.injections};
    settings.segments.spans = {{searched.span.start, searched.span.end + (1e-6 - searched.sft_seconds)}};
    settings.noise = search.method.noise;
    settings.noise.keep_gains = true;
    settings.half_width = direct_half_width(std::max(search.method.least_terms, 31));
    settings.sft_mismatch = search.method.sft_mismatch;
    return settings;
}

double segment_length(const Observation& searched) {
    return searched.segments.size() == 1 ? searched.span.seconds() : searched.nominal_seconds;
}

/// Beside a GPU, so many threads share a core, since each often waits for the GPU.
constexpr unsigned threads_per_core = 3;

class Campaign {
public:
    Campaign(const SearchSettings& search, const std::shared_ptr<const SftCatalog>& catalog,
             const Observation& searched, std::span<const Result> results, const FollowUpSettings& settings,
             const RunSettings& run, Resources& resources, Host& host, std::string progress_header)
        : settings_(settings), progress_header_(std::move(progress_header)), run_(run), resources_(resources),
          host_(host), lines_(settings.lines),
          candidates_(results, search.grid.reference_time.value_or(search.coherent ? searched.span.start
                                                                                   : searched.span.middle())),
          data_(evaluation_of(search, catalog, searched), segment_length(searched), resources, run.threads,
                threads_per_core * run.threads),
          space_(search, candidates_.points, candidates_.reference_time, data_.observation().span,
                 segment_length(searched)),
          heads_(cluster_heads(candidates_, data_)) {
        if (!settings.confirmation) return;
        EvaluationSettings other = data_.settings();
        other.sfts = settings.confirmation->catalog();
        other.segments = {};
        other.noise.assumed.clear();
        other_.emplace(std::move(other), segment_length(searched), resources, 1, 1);
        require_other_sfts();
    }

    /// Takes this share's clusters to their last stage.
    void follow_clusters() {
        std::vector<std::size_t> clusters;
        for (std::size_t row = 0; row < heads_.size(); ++row)
            if (heads_[row] == row) clusters.push_back(row);
        // Neighbours in frequency share a loaded band.
        std::ranges::stable_sort(clusters, {}, [&](std::size_t row) { return start_of(row).spins[0]; });
        identity_ = {fingerprint(), probe(clusters)};
        resume();

        std::vector<std::size_t> left;
        std::size_t own = 0;
        for (std::size_t index = 0; index < clusters.size(); ++index) {
            if (static_cast<std::uint64_t>(double(index) * double(run_.share.count) / double(clusters.size())) !=
                run_.share.index)
                continue;
            ++own;
            if (!progress_.contains(clusters[index])) left.push_back(clusters[index]);
        }
        host_.log(fmt::format("Following {} of {} clusters of {} candidates, from {} segments to one.", left.size(),
                              clusters.size(), heads_.size(), segments_in(data_.stages().front())));
        follow(std::move(left), own);
    }

    Findings conclude() {
        const Observation& observation = data_.observation();
        Findings findings{candidates_.reference_time,
                          observation.span,
                          observation.sft_seconds,
                          split(observation.detector_list(), ","),
                          {},
                          settings_};
        for (const Stage& stage : data_.stages()) findings.stages.push_back(segments_in(stage));
        std::vector<std::size_t> finalists;
        for (std::size_t row = 0; row < heads_.size(); ++row) {
            const std::size_t segments = findings.stages.front();
            findings.outcomes.push_back(heads_[row] == row ? progress_.at(row)
                                                           : Outcome{start_of(row), Verdict::clustered, segments,
                                                                     candidates_.mean_two_f[row] * double(segments),
                                                                     double(heads_[row] + 1)});
            if (findings.outcomes.back().verdict == Verdict::signal) finalists.push_back(row);
        }
        std::ranges::stable_sort(finalists, std::greater(),
                                 [&](std::size_t row) { return findings.outcomes[row].two_f; });
        saving_if_stopped([&] { examine(finalists, findings); });
        data_.settings().sfts->require_unchanged();
        report_uncovered(findings);
        for (Outcome& outcome : findings.outcomes)
            outcome.point.spins = extrapolated(outcome.point.spins, candidates_.reference_time - space_.epoch());
        return findings;
    }

    void save() {
        const std::scoped_lock lock(mutex_);
        if (!run_.checkpoint.empty()) write_progress(run_.checkpoint, progress_header_, identity_, progress_);
    }

private:
    Template start_of(std::size_t row) const {
        Template point = candidates_.points[row];
        point.spins = extrapolated(point.spins, space_.epoch() - candidates_.reference_time);
        return point;
    }

    Pursuit pursuit_of(std::size_t row, const std::function<void()>& check_cancel, ParcelQueue* queue = nullptr) const {
        return {start_of(row), {settings_.seed, row}, check_cancel, quick_effort, queue};
    }

    /// The same noise would confirm itself.
    void require_other_sfts() const {
        const TimeSpan first = data_.observation().span, second = other_->observation().span;
        const auto& detectors = other_->observation().detectors;
        const bool apart = second.start >= first.end || second.end <= first.start ||
                           std::ranges::find_first_of(detectors, data_.observation().detectors) == detectors.end();
        require_setting(apart, "confirmation", "these SFTs overlap the search's. Give other times or other detectors.");
    }

    std::uint64_t fingerprint() const {
        Fingerprint sum;
        sum.add(candidates_.points, candidates_.mean_two_f, candidates_.reference_time, space_.epoch(), data_.stages(),
                settings_.false_alarm, settings_.false_dismissal, settings_.seed);
        for (std::size_t axis = 0; axis < space_.size(); ++axis)
            sum.add(std::llround(100 * std::log(space_.searched()[axis][axis])));
        return sum.value();
    }

    /// The 2F of the first cluster that the SFTs cover. Fails if they cover none.
    double probe(std::span<const std::size_t> clusters) {
        for (const std::size_t& row : clusters) {
            try {
                return summed_two_f(Neighbourhood(space_, data_, 0, start_of(row)).atoms(), data_.stages().front());
            } catch (const Error& error) {
                if (!is_about_a_template(error)) throw;
                if (&row == &clusters.back())
                    fail(error.code(), "no candidate can be followed. For candidate {}: {}", row + 1, reason_in(error));
            }
        }
        return 0;
    }

    /// Without the Evaluator's number for the template.
    static std::string_view reason_in(const Error& error) {
        constexpr std::string_view number = "template 0: ";
        const std::string_view text = error.what();
        return text.substr(text.starts_with(number) ? number.size() : 0);
    }

    void resume() {
        for (const std::filesystem::path& shard : settings_.shards) progress_.merge(read_progress(shard, identity_));
        if (std::error_code absent; run_.checkpoint.empty() || !exists(run_.checkpoint, absent)) return;
        try {
            progress_.merge(read_progress(run_.checkpoint, identity_));
        } catch (const Error& error) {
            if (error.code() != ExitCode::input) throw;
            // The pattern that names the shards must not match it.
            const std::filesystem::path& path = run_.checkpoint;
            const std::string name = run_.share.count > 1
                                         ? (path.parent_path() / "other.").string() + path.filename().string()
                                         : path.string() + ".other";
            host_.log(printable(fmt::format("The checkpoint is damaged or another run's, and is kept as '{}'.",
                                            set_aside(path, name).string())));
        }
    }

    void saving_if_stopped(const std::function<void()>& work) {
        try {
            work();
        } catch (const Error& error) {
            if (error.code() == ExitCode::interrupted || error.code() == ExitCode::device) save();
            throw;
        }
    }

    /// The time of one core that a GPU would save on each candidate, by a few that the CPU follows and then forgets.
    double seconds_for_device(const Ladder& ladder, std::span<const std::size_t> rows, HostPoll& poll) const {
        constexpr std::size_t most_trials = 16, rows_per_trial = 32;
        const std::size_t trials = std::min(rows.size() / rows_per_trial, most_trials);
        if (trials == 0 || run_.backend == Backend::cpu) return 0;
        const std::function<void()> check_cancel = [&] { poll.check_cancel(); };
        std::vector<double> seconds(trials);
        // The first rows need the band that the follow-up starts with.
        Team(std::min<unsigned>(run_.threads, trials)).run(trials, [&](std::size_t index, unsigned thread) {
            Pursuit pursuit = pursuit_of(rows[index], check_cancel);
            pursuit.seconds_for_device = 0;
            ladder.follow(pursuit, thread);
            seconds[index] = pursuit.seconds_for_device.value_or(0);
        });
        return std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(trials);
    }

    void follow(std::vector<std::size_t> rows, std::size_t total) {
        // A candidate's atoms take about 4e-7 s for each SFT, and up to a third more if threads share a core. Lattices
        // must take this long for a GPU to be worth that.
        constexpr double least_seconds_per_sft = 2e-7;
        HostPoll poll(host_, static_cast<double>(total));
        poll.advance(static_cast<double>(total - rows.size()));
        if (!rows.empty())
            saving_if_stopped([&] {
                const Ladder ladder(space_, data_, settings_);
                const double each = seconds_for_device(ladder, rows, poll);
                const bool pays = each > least_seconds_per_sft * data_.observation().sfts();
                const double seconds = pays ? each * double(rows.size()) / run_.threads : 0;
                run_with_parcels(Kernel::chords, seconds, run_, resources_, host_, poll, [&](ParcelQueue* queue) {
                    std::erase_if(rows, [&](std::size_t row) { return progress_.contains(row); });
                    follow_on(ladder, queue, run_.threads * (pays && queue != nullptr ? threads_per_core : 1), rows,
                              poll);
                });
            });
        poll.finish();
    }

    void follow_on(const Ladder& ladder, ParcelQueue* queue, unsigned threads, std::span<const std::size_t> rows,
                   HostPoll& poll) {
        const std::function<void()> check_cancel = [&] { poll.check_cancel(); };
        Stopwatch since_saving;
        const Team::Task task = [&](std::size_t index, unsigned thread) {
            Pursuit pursuit = pursuit_of(rows[index], check_cancel, queue);
            const Outcome outcome = ladder.follow(pursuit, thread);
            {
                const std::scoped_lock lock(mutex_);
                progress_[rows[index]] = outcome;
            }
            poll.advance(1);
            if (thread != 0 || run_.checkpoint.empty() ||
                !host_.checkpoint_due(since_saving.seconds() >= run_.checkpoint_interval))
                return;
            try {
                save();
            } catch (const Error& error) {
                host_.log(printable(fmt::format("Going on without a new checkpoint: {}", error.what())));
            }
            host_.checkpoint_finished();
            since_saving.lap();
        };
        Team(threads).run(rows.size(), task);
    }

    void examine(std::span<const std::size_t> finalists, Findings& findings) {
        if (finalists.empty()) return;
        HostPoll poll(host_, static_cast<double>(finalists.size()));
        const std::function<void()> check_cancel = [&] { poll.check_cancel(); };
        Examiner examiner(space_, data_, other_ ? &*other_ : nullptr, settings_, lines_, candidates_.reference_time,
                          resources_, run_.threads);
        for (const std::size_t row : finalists) {
            poll.check_cancel();
            Pursuit pursuit = pursuit_of(row, check_cancel);
            try {
                if (std::optional<Survivor> survivor = examiner.examine(findings.outcomes[row], pursuit))
                    findings.survivors.emplace_back(std::move(*survivor)).candidate = row;
            } catch (const Error& error) {
                if (!is_about_a_template(error)) throw;
                findings.outcomes[row].verdict = Verdict::not_covered;
                host_.log(printable(fmt::format("Candidate {} has a 2F of {:.1f}, but could not be tested: {}", row + 1,
                                                findings.outcomes[row].two_f, reason_in(error))));
            }
            poll.advance(1);
        }
        poll.finish();
    }

    void report_uncovered(const Findings& findings) {
        const auto is_uncovered = [](const Outcome& outcome) { return outcome.verdict == Verdict::not_covered; };
        const auto first = std::ranges::find_if(findings.outcomes, is_uncovered);
        if (first == findings.outcomes.end()) return;
        std::string reason = "its follow-up left the band of the SFTs. Give SFTs with a wider band.";
        try {
            std::ignore = Neighbourhood(space_, data_, 0, first->point);
        } catch (const Error& error) {
            reason = reason_in(error);
        }
        host_.log(printable(fmt::format("{} of the clusters could not be followed to the end. For candidate {}: {}",
                                        std::ranges::count_if(findings.outcomes, is_uncovered),
                                        first - findings.outcomes.begin() + 1, reason)));
    }

    const FollowUpSettings& settings_;
    std::string progress_header_;
    const RunSettings& run_;
    Resources& resources_;
    Host& host_;
    KnownLines lines_;
    Candidates candidates_;
    DataSet data_;
    std::optional<DataSet> other_;
    Space space_;
    std::vector<std::size_t> heads_;
    Identity identity_;
    std::mutex mutex_;
    Progress progress_;
};

}  // namespace

void follow_up(const SearchSettings& search, std::span<const Result> results, const FollowUpSettings& settings,
               const RunSettings& run, Resources& resources, Host& host,
               const std::function<void(const Findings&)>& take, const std::string& shard_header) {
    require_valid(settings, results, run);
    require_valid_data(search);
    RunSettings own = run;
    if (const std::optional<Assignment> assignment = host.assignment()) own.threads = std::max(assignment->threads, 1U);
    std::optional<FileLock> lock;
    if (!run.checkpoint.empty()) {
        require_writable(run.checkpoint);
        require_setting(!is_stream(run.checkpoint), "checkpoint", "name an ordinary file.");
        lock.emplace(run.checkpoint.string() + ".lock");
    }
    const auto resolve = [&](const std::filesystem::path& name) { return host.resolve(name); };
    const auto catalog = open_catalog(search, {.threads = own.threads, .resolve = resolve}, resources);
    const auto searched =
        resources.observation(*catalog, search.segments, resources.ephemeris(search.earth_file, search.sun_file),
                              search.precision, own.threads);
    Campaign campaign(search, catalog, *searched, results, settings, own, resources, host,
                      shard_header.empty() ? invocation_header({"follow-up in progress"}) : shard_header);
    campaign.follow_clusters();
    if (run.share.count > 1) return campaign.save();
    take(campaign.conclude());
    if (std::error_code absent; !run.checkpoint.empty()) std::filesystem::remove(run.checkpoint, absent);
}

}  // namespace cwsearch::following
