#include "run/problem.hpp"

#include "plan/grid_chunking.hpp"
#include "plan/list_chunking.hpp"
#include "plan/metric_chunking.hpp"
#include "plan/noise_share.hpp"
#include "support/fail.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// Raise it whenever a change gives a plan's chunks other templates or other numbers, so that no checkpoint mixes them.
constexpr int arithmetic_version = 3;

Grid with_sky(Grid grid, const SearchSettings& settings, const Observation& observation,
              const CancelCheck& check_cancel) {
    SkyMetricInput metric;
    if (settings.sky.type == SkyGridType::metric) {
        SpinBox box;
        for (std::size_t order = 0; order < grid.spins.size(); ++order) {
            box.least[order] = grid.spins[order].first;
            box.most[order] = grid.spins[order].last();
            if (order > 0) metric.spin_down_bands[order - 1] = box.most[order] - box.least[order];
        }
        metric.sft_seconds = observation.sft_seconds;
        for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) {
            metric.segments.emplace_back(observation.states.begin() + observation.first_sft(segment),
                                         observation.states.begin() + observation.first_sft(segment + 1));
            for (const GpsTime time : {observation.segments[segment].start, observation.segments[segment].end})
                metric.highest_frequency =
                    std::max(metric.highest_frequency, box.extrapolated(time - grid.time).most[0]);
        }
    }
    grid.sky = sky_grid(settings.sky, metric, check_cancel);
    if (settings.sky.type != SkyGridType::file && settings.sky.partitions <= 1 && !settings.sky.point_index)
        grid.region = settings.sky.region;
    if (settings.coherent)
        for (SkyPosition& position : grid.sky) position = normalised(position);
    return settings.coarse ? coarse_grid(std::move(grid), observation) : grid;
}

Ranking ranking_of(const StatisticSettings& settings, const Observation& observation, double templates) {
    const std::size_t detectors = observation.detectors.size();
    Ranking ranking;
    ranking.statistics.count_threshold = static_cast<float>(settings.count_threshold);
    ranking.channels = settings.per_detector ? 1 + static_cast<int>(detectors) : 1;
    ranking.lists = static_cast<int>(settings.lists.size());
    static_assert(int(Statistic::count) == CW_BY_COUNT && int(Statistic::btsgltl) == CW_BY_BTSGLTL);
    std::ranges::transform(settings.lists, ranking.kinds.begin(), [](Statistic kind) { return int(kind); });
    // With no count, that list ranks by its tie-breaker.
    if (settings.count_threshold == infinity) std::ranges::replace(ranking.kinds, CW_BY_COUNT, CW_BY_TWO_F);
    ranking.capacity = settings.candidate_share > 0
                           ? static_cast<std::uint64_t>(std::ceil(std::min(settings.candidate_share * templates, 9e18)))
                           : settings.candidates;
    if (settings.all_above || !settings.thresholds.empty()) ranking.capacity = static_cast<std::uint64_t>(most_listed);
    for (std::size_t list = 0; list < settings.thresholds.size(); ++list)
        ranking.least_statistics[list] = static_cast<float>(
            settings.thresholds[list] / reported_per_statistic(ranking.kinds[list], observation.segments.size()));
    if (settings.loudest_list) {
        ranking.loudest_list = ranking.lists++;
        ranking.kinds[ranking.loudest_list] = ranking.kinds[0];
    }
    ranking.least_sum = static_cast<float>(settings.least_two_f * static_cast<double>(observation.segments.size()));
    if (!settings.line_robust) return ranking;

    set_line_robust(ranking, settings, observation);
    ranking.least_bsgl = static_cast<float>(std::max(settings.least_log10_bsgl / log10_per_statistic, -1e38));
    if (ranking.least_bsgl <= -1e37F) ranking.least_bsgl = -infinity;
    return ranking;
}

void require_room_for_results(const StatisticSettings& statistics, const Plan& plan) {
    const double templates = plan.bank().size();
    const double values = templates * static_cast<double>(plan.observation().segments.size()) * plan.ranking().channels;
    if (plan.settings().summary.every_value && values > most_kept_values)
        fail(ExitCode::usage,
             "the output would need {:.3g} values of 2F, and the limit is {:.0e}. Keep only the loudest templates, or "
             "split the search.",
             values, most_kept_values);
    for (int list = 0; list < std::ssize(statistics.thresholds); ++list)
        if (const double passing = templates * noise_share(plan.ranking(), list, plan.shape().segments);
            passing > most_listed)
            fail(ExitCode::usage,
                 "`statistics.thresholds`: Noise alone would pass about {:.2g} of the {:.3g} templates at {:g}, and a "
                 "toplist holds {:.0e}. Raise the threshold, or split the search.",
                 passing, templates, statistics.thresholds[list], most_listed);
    const double candidates =
        statistics.all_above
            ? (plan.ranking().least_bsgl > -infinity ? 0 : templates * share_above(statistics.least_two_f))
            : std::min(templates,
                       static_cast<double>(plan.ranking().capacity) * static_cast<double>(plan.toplist_bands()));
    if (candidates > most_listed)
        fail(ExitCode::usage,
             "a toplist would hold about {:.3g} candidates, and the limit is {:.0e}. Keep fewer, or split the search.",
             candidates, most_listed);
}

PlanSettings plan_settings(const SearchSettings& settings, const Observation& observation, double templates) {
    PlanSettings plan{settings.method, ranking_of(settings.statistics, observation, templates)};
    assume_for_each_detector(plan.noise, observation);
    return plan;
}

/// It takes the observation.
template <class Bank>
Plan plan_of(Bank bank, double templates, Observation& observation, const SearchSettings& settings) {
    PlanSettings plan = plan_settings(settings, observation, templates);
    Plan made(std::move(observation), std::move(bank), std::move(plan));
    require_room_for_results(settings.statistics, made);
    return made;
}

Plan plan_by_ranges(const SearchSettings& settings, Observation& observation) {
    require_setting(!settings.method.summary.wanted() || observation.segments.size() == 1, "method.summary",
                    "Over several segments it needs a grid with steps, in place of `grid.mean_mismatch`.");
    const GpsTime usual = settings.coherent ? observation.span.start : observation.span.middle();
    MetricRanges ranges{settings.grid, settings.sky.region, settings.grid.reference_time.value_or(usual),
                        !settings.coherent};
    for (Range& range : ranges.grid.spins)
        if (range.band < 0) range = {range.first + range.band, -range.band};
    // A toplist may hold a share of the templates, whose number is known only once the bank is laid.
    constexpr double guessed_templates = 1e6;
    std::unique_ptr<Chunking> chunking =
        chunking_of(ranges, observation, plan_settings(settings, observation, guessed_templates));
    const double templates = chunking->bank().size();
    return plan_of(std::move(chunking), templates, observation, settings);
}

Plan make_plan(const SearchSettings& settings, Observation observation, const CancelCheck& check_cancel) {
    if (settings.grid.mean_mismatch > 0) return plan_by_ranges(settings, observation);
    Grid grid =
        settings.coherent ? coherent_grid(settings.grid, observation) : semicoherent_grid(settings.grid, observation);
    // A list's spins hold at the reference time.
    if (!settings.templates.empty()) {
        grid.time = grid.reference_time;
        ListedBank list(settings.templates, grid);
        const double templates = list.size();
        return plan_of(std::move(list), templates, observation, settings);
    }
    grid = with_sky(std::move(grid), settings, observation, check_cancel);
    const double templates = grid.size();
    return plan_of(std::move(grid), templates, observation, settings);
}

/// Numbers that come from a mathematical library are narrowed, since its last bits differ between machines.
std::uint64_t fingerprint_of(const SearchSettings& settings, const Plan& plan) {
    const Observation& observation = plan.observation();
    const Ranking& ranking = plan.ranking();
    const PlanSettings& chosen = plan.settings();
    Fingerprint print;
    print.add(arithmetic_version, observation.sft_seconds, observation.detectors, observation.first_sfts,
              settings.precision);
    for (const DetectorState& state : observation.states) print.add(state.time);
    print.add(std::llround(observation.earth.front().position[0] * 1e7));
    plan.hash(print);
    print.add(ranking.statistics, ranking.channels, ranking.lists, ranking.kinds, ranking.capacity, ranking.least_sum,
              ranking.least_bsgl, ranking.least_statistics, ranking.log_correction);
    print.add(chosen.noise.median_bins, chosen.noise.assumed, chosen.noise.weighted, chosen.summary.loudest,
              chosen.summary.histogram_step, chosen.summary.every_value, chosen.least_recalc_terms);
    if (chosen.noise.window) print.add(static_cast<float>(chosen.noise.window->mean_square()));
    for (const Injection& source : settings.injections)
        print.add(source.sky, source.reference_time, source.spins, source.orbit, static_cast<float>(source.a_plus),
                  static_cast<float>(source.a_cross), source.psi, source.phi0, source.transient.shape,
                  source.transient.start, source.transient.tau);
    return print.value();
}

}  // namespace

std::shared_ptr<const SftCatalog> open_catalog(const SearchSettings& settings, CatalogOptions reading,
                                               Resources& resources, Share share) {
    if (settings.sfts) return settings.sfts->catalog();
    reading.min_start = settings.files.min_start;
    reading.max_start = settings.files.max_start;
    reading.verify_crc = settings.files.verify_crc && share.count == 1;
    return resources.catalog(settings.files.patterns, reading);
}

void set_line_robust(Ranking& ranking, const StatisticSettings& settings, const Observation& observation) {
    const std::size_t detectors = observation.detectors.size();
    if (detectors < 2)
        fail(ExitCode::usage,
             "`statistics.line_robust` compares detectors, and the segments hold only {}. Add SFTs of another, or drop "
             "the option.",
             observation.detector_list());
    std::vector<double> odds = settings.line_odds;
    if (odds.empty()) odds.assign(detectors, 1.0 / static_cast<double>(detectors));
    if (odds.size() != detectors)
        fail(ExitCode::usage, "`statistics.line_odds` has {} values. Give one for each of {}.", odds.size(),
             observation.detector_list());
    set_line_priors(ranking.statistics, settings.transition_scale, odds, observation.segments.size());
    ranking.line_robust = true;
    ranking.channels = 1 + static_cast<int>(detectors);
    ranking.log_correction = settings.log_correction;
}

Problem::Problem(const SearchSettings& settings, const CatalogOptions& reading, Resources& resources, Share share)
    : catalog_(open_catalog(settings, reading, resources, share)),
      ephemeris_(resources.ephemeris(settings.earth_file, settings.sun_file)),
      plan_(make_plan(
          settings,
          *resources.observation(*catalog_, settings.segments, ephemeris_, settings.precision, reading.threads),
          reading.interruption_point)),
      loader_(*catalog_, plan_, signal_adder(settings.injections, ephemeris_, catalog_->sft_seconds()), share),
      fingerprint_(fingerprint_of(settings, plan_)) {
    if (share.count > 1 && !settings.sfts && settings.files.verify_crc) catalog_->verify(loader_.wanted(), reading);
}

}  // namespace cwsearch
