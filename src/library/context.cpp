#include "cwsearch/context.hpp"

#include "analysis/follow_up/follow_up.hpp"
#include "formats/options/search_reader.hpp"
#include "formats/results/coherent_table.hpp"
#include "library/table_result.hpp"
#include "library/transients.hpp"
#include "platform/process_id.hpp"
#include "run/evaluator.hpp"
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

/// All that an Evaluator is made from. Resources gives the same catalog and observation while their files stay.
struct EvaluatorKey {
    std::shared_ptr<const SftCatalog> catalog;
    std::shared_ptr<const Observation> observation;
    std::vector<Injection> injections;
    NoiseSettings noise;
    int half_width = 0;
    double sft_mismatch = 0;

    bool operator==(const EvaluatorKey&) const = default;
};

struct Context::Parts {
    Parts(RunSettings settings, std::uint64_t kept_bytes) : run(std::move(settings)), resources(kept_bytes) {}

    Evaluator& evaluator_for(const SearchSettings& settings, unsigned threads, Host& host) {
        const auto resolve = [&](const std::filesystem::path& name) { return host.resolve(name); };
        const MethodSettings& method = settings.method;
        const auto catalog = open_catalog(settings, {.threads = threads, .resolve = resolve}, resources);
        const Ephemeris ephemeris = resources.ephemeris(settings.earth_file, settings.sun_file);
        EvaluatorKey wanted{catalog,
                            resources.observation(*catalog, settings.segments, ephemeris, settings.precision, threads),
                            settings.injections,
                            method.noise,
                            direct_half_width(method.least_terms),
                            method.sft_mismatch};
        if (!evaluator || wanted != key) {
            evaluator.emplace(EvaluationSettings{catalog, settings.earth_file, settings.sun_file, settings.precision,
                                                 settings.injections, settings.segments, method.noise,
                                                 wanted.half_width, method.sft_mismatch},
                              resources, threads);
            key = std::move(wanted);
        }
        return *evaluator;
    }

    RunSettings run;
    Resources resources;
    EvaluatorKey key;
    std::optional<Evaluator> evaluator;
    std::atomic<bool> busy = false;
    std::int64_t maker = process_id();
};

Context::Context(RunSettings run, std::uint64_t kept_bytes) {
    require_valid(run);
    if (run.threads == 0) run.threads = available_cores();
    parts_ = std::make_unique<Parts>(std::move(run), kept_bytes);
}

Context::~Context() {
    // The threads and driver processes are the parent's, so a forked child must not wait for them or end them.
    if (process_id() != parts_->maker) std::ignore = parts_.release();
}

std::vector<Result> Context::search(const SearchSettings& settings, Host& host) {
    const ContextTurn turn(parts_->busy, parts_->maker);
    const FileGuard guard;
    Search search(settings, parts_->run, host, &parts_->resources);
    if (!parts_->run.checkpoint.empty()) require_outputs({parts_->run.checkpoint});
    const Plan& plan = search.plan();
    const unsigned threads = search.report().threads;
    const CoherentRows rows{.orbits_fastest = settings.grid.frequency_by_steps,
                            .ranked = !settings.statistics.all_above && !settings.method.summary.every_value,
                            .shared_orbit_columns = true};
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

TransientStatistics Context::transients(const SearchSettings& settings, std::span<const Template> templates,
                                        GpsTime reference_time, const TransientWindows& windows, bool maps,
                                        Host& host) {
    const ContextTurn turn(parts_->busy, parts_->maker);
    require_valid_data(settings);
    require_valid(templates);
    Evaluator& evaluator = parts_->evaluator_for(settings, parts_->run.threads, host);
    return evaluate_transients(evaluator, *parts_->key.catalog, templates, reference_time, windows, maps, parts_->run,
                               parts_->resources, host);
}

FollowUp Context::follow_up(const SearchSettings& search, std::span<const Result> results,
                            const FollowUpSettings& settings, Host& host) {
    const ContextTurn turn(parts_->busy, parts_->maker);
    const FileGuard guard;
    FollowUp tables;
    following::follow_up(
        search, results, settings, parts_->run, parts_->resources, host, [&](const following::Findings& findings) {
            const std::string header = findings_header({"follow-up"}, findings);
            tables = {table_result(header + survivors_header(findings), survivors_table(findings)),
                      table_result(header, dropped_table(findings)), table_result(header, samples_table(findings))};
        });
    return tables;
}

Evaluation Context::evaluate(const SearchSettings& settings, std::span<const Template> templates,
                             GpsTime reference_time, Breakdown breakdown, Host& host) {
    const ContextTurn turn(parts_->busy, parts_->maker);
    require_valid_data(settings);
    require_valid(templates);
    Evaluator& evaluator = parts_->evaluator_for(settings, parts_->run.threads, host);
    const Observation& observation = evaluator.observation();
    if (const double count = double(templates.size()) * double(evaluator.segments() * evaluator.channels());
        count > most_kept_values)
        fail(ExitCode::usage, "that makes {:.3g} values of 2F, and the limit is {:.0e}. Give fewer templates at once.",
             count, most_kept_values);
    Ranking ranking;
    if (settings.statistics.line_robust) set_line_robust(ranking, settings.statistics, observation);
    return summed(evaluator.two_f(templates, reference_time, parts_->run, host), observation, ranking, breakdown);
}

}  // namespace cwsearch
