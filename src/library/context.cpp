#include "cwsearch/context.hpp"

#include "formats/options/search_reader.hpp"
#include "formats/results/coherent_table.hpp"
#include "formats/results/value_table.hpp"
#include "library/table_result.hpp"
#include "platform/process_id.hpp"
#include "run/search.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/parallel.hpp"

#include <atomic>

namespace cwsearch {

namespace {

/// Marks a Context as in use.
class ContextTurn {
public:
    ContextTurn(std::atomic<bool>& busy, std::int64_t maker) : busy_(busy) {
        if (process_id() != maker)
            fail(ExitCode::usage, "this process was forked after the Context was made. Make a new Context here.");
        if (busy.exchange(true))
            fail(ExitCode::usage, "the Context is busy with another call. Give each thread a Context of its own.");
    }
    ContextTurn(const ContextTurn&) = delete;
    ContextTurn& operator=(const ContextTurn&) = delete;
    ~ContextTurn() { busy_ = false; }

private:
    std::atomic<bool>& busy_;
};

/// `values` are by template, segment and channel.
Evaluation summed(std::span<const float> values, const Observation& observation, const Ranking& ranking,
                  Breakdown breakdown) {
    Evaluation found{.segments = observation.segments};
    for (const Detector detector : observation.detectors) found.detectors.emplace_back(name_of(detector));
    const std::size_t channels = 1 + observation.detectors.size();
    for (auto next = values.begin(); next != values.end();) {
        std::array<double, CW_MAX_CHANNELS> sums{};
        for (std::size_t segment = 0; segment < found.segments.size(); ++segment, next += std::ptrdiff_t(channels)) {
            const std::span<const float> own(next, channels);
            for (std::size_t channel = 0; channel < channels; ++channel) sums[channel] += own[channel];
            if (breakdown.per_segment) found.segment_two_f.push_back(own[0]);
            if (breakdown.per_segment && breakdown.per_detector)
                std::ranges::copy(own.subspan(1), std::back_inserter(found.segment_detector_two_f));
        }
        found.two_f.push_back(sums[0]);
        if (breakdown.per_detector)
            std::copy_n(sums.begin() + 1, channels - 1, std::back_inserter(found.detector_two_f));
        if (!ranking.line_robust) continue;
        Candidate candidate{};
        std::ranges::copy(sums, candidate.sum);
        found.log10_bsgl.push_back(ranking.rank(CW_BY_BSGL, candidate).statistic * log10_per_statistic);
    }
    return found;
}

}  // namespace

struct Context::Parts {
    RunSettings run;
    std::atomic<bool> busy = false;
    std::int64_t maker = process_id();
};

Context::Context(RunSettings run, std::uint64_t /*kept_bytes*/) {
    require_valid(run);
    if (run.threads == 0) run.threads = available_cores();
    parts_ = std::make_unique<Parts>();
    parts_->run = std::move(run);
}

Context::~Context() {
    // The threads and driver processes are the parent's, so a forked child must not wait for them or end them.
    if (process_id() != parts_->maker) std::ignore = parts_.release();
}

std::vector<Result> Context::search(const SearchSettings& settings, Host& host) {
    const ContextTurn turn(parts_->busy, parts_->maker);
    const FileGuard guard;
    Search search(settings, parts_->run, host);
    if (!parts_->run.checkpoint.empty()) require_outputs({parts_->run.checkpoint});
    const Plan& plan = search.plan();
    const unsigned threads = search.report().threads;
    const CoherentRows rows{settings.grid.frequency_by_steps,
                            !settings.statistics.all_above && !settings.method.summary.every_value};
    std::vector<Result> toplists;
    search.run([&](const Snapshot& snapshot) {
        const std::string header =
            plan_header({settings.coherent ? "coherent" : "search"}, plan, snapshot.plan_fingerprint) +
            run_header(snapshot.data_fingerprints, snapshot.notes);
        for (int list = 0; list < std::ssize(settings.statistics.lists); ++list)
            toplists.push_back(table_result(
                header, settings.coherent ? coherent_table(plan, snapshot, rows, threads)
                                          : search_table(plan, snapshot, list, search_columns(settings), threads)));
    });
    return toplists;
}

Evaluation Context::evaluate(const SearchSettings& settings, std::span<const Template> templates,
                             GpsTime reference_time, Breakdown breakdown, Host& host) {
    const ContextTurn turn(parts_->busy, parts_->maker);
    require_valid_data(settings);
    require_valid(templates);
    if (templates.empty()) return {};
    SearchSettings listed = settings;
    listed.coherent =
        settings.segments.list.empty() && settings.segments.spans.empty() && settings.segments.seconds == 0;
    listed.grid = {.reference_time = reference_time, .refinement = {1, 1}};
    listed.templates = {templates.begin(), templates.end()};
    listed.statistics = {.candidates = 1, .per_detector = true};
    listed.method.summary = {.every_value = true};
    listed.method.least_recalc_terms = 0;
    listed.method.toplist_band = 0;
    RunSettings run = parts_->run;
    run.checkpoint.clear();
    run.share = {};
    Search search(listed, run, host);
    const Observation& observation = search.plan().observation();
    std::vector<float> values;
    search.run([&](const Snapshot& snapshot) {
        const ValueTable table(search.plan(), snapshot.summary);
        for (std::size_t index = 0; index < templates.size(); ++index)
            std::copy_n(table[index], observation.segments.size() * (1 + observation.detectors.size()),
                        std::back_inserter(values));
    });
    Ranking ranking;
    if (settings.statistics.line_robust) set_line_robust(ranking, settings.statistics, observation);
    return summed(values, observation, ranking, breakdown);
}

}  // namespace cwsearch
