#include "formats/options/coherent_reader.hpp"

#include "data/simulate/noise_catalog.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/simulation_options.hpp"
#include "formats/options/timing_files.hpp"
#include "formats/options/transient_options.hpp"
#include "formats/results/coherent_table.hpp"
#include "formats/results/loudest_file.hpp"
#include "formats/results/search_table.hpp"
#include "physics/phase_metric.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

void require_seed(const Options& options) {
    if (options.given("injectSqrtSX") && options.real("randSeed") == 0)
        options.reject("randSeed", "Every run of this search must make the same noise. Give a seed other than 0.");
}

Sfts simulated_sfts(const Options& options, Host& host, const SftFiles& limits) {
    refuse_given(options, {"DataFiles"}, "Give either that or --injectSqrtSX.");
    if (options.given("shard")) require_seed(options);
    std::vector<SimulatedDetector> detectors = read_detectors(options);
    read_timestamps_files(options, host, detectors);
    const std::int64_t seed = read_noise(options, "injectSqrtSX", host, detectors);
    for (SimulatedDetector& site : detectors) {
        std::erase_if(site.starts,
                      [&](GpsTime start) { return start < limits.min_start || start >= limits.max_start; });
        if (site.starts.empty())
            options.reject("timestampsFiles",
                           fmt::format("No time of {} lies from --minStartTime to --maxStartTime. Widen that range.",
                                       name_of(site.detector)));
    }
    return endless_noise({.detectors = detectors, .sft_seconds = options.real("Tsft"), .seed = std::uint64_t(seed)});
}

void read_coherent_data(const Options& options, Host& host, SearchSettings& settings) {
    if (options.given("minStartTime")) settings.files.min_start = options.time("minStartTime");
    if (options.given("maxStartTime")) settings.files.max_start = options.time("maxStartTime");
    settings.method.noise.median_bins = static_cast<int>(options.integer("RngMedWindow", 1, most_median_bins));
    settings.method.noise.weighted = options.flag("UseNoiseWeights");
    const double mismatch = options.real("allowedMismatchFromSFTLength");
    if (mismatch != 0) settings.method.sft_mismatch = mismatch;
    read_data_options(options, host, settings);
    if (options.given("injectSqrtSX")) {
        settings.sfts = simulated_sfts(options, host, settings.files);
        return;
    }
    refuse_given(options, {"IFOs", "timestampsFiles", "Tsft"},
                 "It describes simulated noise. Give --injectSqrtSX, or drop it.");
    if (options.given("DataFiles")) settings.files.patterns = options.text("DataFiles");
}

bool frequency_by_steps(const Options& options) {
    return !options.given("FstatMethod") || !lower_case(options.text("FstatMethod")).starts_with("resamp");
}

SkyGridSettings read_coherent_sky(const Options& options, SkyGridType type) {
    SkyGridSettings sky{.type = type,
                        .file = options.path("gridFile"),
                        .alpha_step = options.right_ascension("dAlpha"),
                        .delta_step = options.declination("dDelta"),
                        .mismatch = options.real("metricMismatch")};
    options.integer("metricType", 0, 3);
    if (options.given("skyRegion")) {
        refuse_given(options, {"Alpha", "Delta"}, "Give either that or --skyRegion.");
        sky.region = SkyRegion(options.text("skyRegion"));
    } else if (type != SkyGridType::file) {
        if (!options.given("Alpha") || !options.given("Delta"))
            fail(ExitCode::usage, "say where to search: with --Alpha and --Delta, --skyRegion, or --gridFile.");
        sky.region = SkyRegion({options.right_ascension("Alpha"), options.declination("Delta")},
                               options.right_ascension("AlphaBand"), options.declination("DeltaBand"));
    }
    return sky;
}

/// ComputeFstatistic_v2's lattices of spin-downs, which take no notice of steps.
void read_lattice(const Options& options, bool by_age, GridSettings& grid) {
    // A cubic lattice's mean mismatch is a third of its greatest.
    const double mean = options.real("metricMismatch") / 3;
    if (mean < 2 * least_lattice_mismatch)
        options.reject("metricMismatch", "Give a loss of 0.001 or more, such as 0.2.");
    grid.mean_mismatch = std::min(1 - share_kept(mean), most_mean_mismatch);
    for (Range& range : grid.spins) range.step = 0;
    if (!by_age) return;
    options.require("spindownAge");
    grid.age = read_star_age(options);
}

void read_coherent_grid(const Options& options, Host& host, SearchSettings& settings) {
    constexpr std::int64_t template_list = 6, lattice = 8, lattice_by_age = 9;
    const std::int64_t type = options.integer("gridType", 0, most_int32);
    const bool is_lattice = type == lattice || type == lattice_by_age;
    if (type > 3 && type != template_list && !is_lattice)
        options.reject("gridType", "cwsearch has the types 0 to 3, 6, 8 and 9.");
    GridSettings& grid = settings.grid;
    grid.orbit = read_orbit_options(options);
    read_metric_bank_options(options, {"gridType", "gridFile", "metricMismatch"}, grid);
    if (options.given("gridFile") != (type >= 3 && !is_lattice))
        fail(ExitCode::usage,
             "--gridFile goes with --gridType=3 for a sky grid, or 6 for templates. Give both or neither.");
    grid.frequency_by_steps = frequency_by_steps(options);
    if (options.given("refTime")) grid.reference_time = options.time("refTime");
    if (type == template_list) {
        read_listed_templates(options, "gridFile", {"Alpha", "Delta", "skyRegion"}, settings);
        return;
    }
    grid.spins = read_spin_ranges(options);
    if (is_lattice) read_lattice(options, type == lattice_by_age, grid);
    settings.sky = read_coherent_sky(options, grid.mean_mismatch > 0 ? SkyGridType::metric : SkyGridType(type));
    if (grid.mean_mismatch > 0) return;
    if (settings.sky.type == SkyGridType::metric) {
        if (settings.sky.mismatch <= 0) options.reject("metricMismatch", "Give a loss above 0, such as 0.2.");
        grid.step_mismatch = settings.sky.mismatch;
        grid.project_metric = options.flag("projectMetric");
    }
    if (settings.sky.type == SkyGridType::file &&
        (options.given("skyRegion") || options.given("Alpha") || options.given("Delta")))
        host.log("The whole sky grid file is searched: as in LALPulsar, it ignores --skyRegion, --Alpha and --Delta.");
}

StatisticSettings read_coherent_statistics(const Options& options, Host& host) {
    StatisticSettings statistics;
    statistics.line_robust = options.flag("computeBSGL");
    statistics.per_detector = options.flag("outputSingleFstats");
    if (options.choice("RankingStatistic", {"F", "BSGL"}) == 1) statistics.lists = {Statistic::bsgl};
    statistics.transition_scale = options.real("Fstar0");
    if (options.given("oLGX")) statistics.line_odds = options.reals("oLGX");
    statistics.log_correction = options.flag("BSGLlogcorr");
    if (const double least = options.threshold("TwoFthreshold"); least > 0)
        statistics.least_two_f = std::min(least, 1e38);
    if (options.given("BSGLthreshold")) {
        const double least = std::min(options.threshold("BSGLthreshold"), 1e37);
        if (statistics.line_robust)
            statistics.least_log10_bsgl = least;
        else
            host.log("--BSGLthreshold has no effect without --computeBSGL.");
    }
    statistics.candidates = options.integer("NumCandidatesToKeep", 0, most_int32);
    if (options.given("FracCandidatesToKeep")) {
        refuse_given(options, {"NumCandidatesToKeep"}, "Give either that or --FracCandidatesToKeep.");
        statistics.candidate_share = above_zero(options, "FracCandidatesToKeep");
    }
    return statistics;
}

/// Reads which rows are wanted, and has the search keep them in the form that takes the least memory.
CoherentRows choose_rows(const Options& options, bool wanted, SearchSettings& settings) {
    StatisticSettings& statistics = settings.statistics;
    const CoherentRows rows{frequency_by_steps(options), statistics.candidates > 0 || statistics.candidate_share != 0,
                            static_cast<std::uint64_t>(options.integer("clusterOnScanline", 0, most_int32))};
    if (!rows.ranked || rows.neighbours > 0)
        refuse_given(options, {"toplist-band"},
                     "It needs --NumCandidatesToKeep, and cannot go with --clusterOnScanline.");
    const bool by_bsgl = statistics.least_log10_bsgl > -infinity;
    settings.method.noise.keep_gains = options.given("outputLoudest");
    statistics.loudest_list = options.given("outputLoudest") && (by_bsgl || statistics.least_two_f > 0);
    if (!wanted && statistics.candidate_share > 0 && statistics.candidate_share <= 1) statistics.candidate_share = 0;
    if (!wanted || !rows.ranked) statistics.candidates = 1;
    if (!wanted) return rows;

    // A candidate takes about as much memory as 20 plain values.
    const bool most_pass = !rows.ranked && !by_bsgl && share_above(statistics.least_two_f) > 1.0 / 20;
    settings.method.summary.every_value = most_pass || rows.neighbours > 0;
    statistics.all_above = !rows.ranked && !settings.method.summary.every_value;
    return rows;
}

Output rows_output(const std::string& name, const CoherentRows& rows, const TableMaker& table) {
    Output output = table_output(name, "", table);
    if (rows.neighbours > 0)
        output.part = nullptr;  // A row's neighbours may be in another shard
    else if (!rows.ranked)
        output.part = [table](Search& search, const Snapshot& snapshot) {
            return table_part("", table(search, snapshot), search.plan().bank().templates());
        };
    return output;
}

ShardPart loudest_part(Search& search, const Snapshot& snapshot) {
    const Plan& plan = search.plan();
    ShardPart part{{ShardPart::Kind::headed_text}};
    if (const std::optional<Candidate> loudest = highest_candidate(plan, snapshot, plan.ranking().lists - 1))
        part.add({plan.ranking().rank(plan.ranking().kinds[0], *loudest)},
                 loudest_text(plan, search.data_of(plan.slice_of_template(loudest->index)), *loudest));
    return part;
}

/// Gives the settings, and which rows they are for.
std::pair<SearchSettings, CoherentRows> coherent_settings(const Options& options, Host& host, bool rows_wanted) {
    SearchSettings settings{.coherent = true};
    read_coherent_data(options, host, settings);
    read_coherent_grid(options, host, settings);
    settings.statistics = read_coherent_statistics(options, host);
    const CoherentRows rows = choose_rows(options, rows_wanted, settings);
    if (options.given("outputFstatHist")) settings.method.summary.histogram_step = above_zero(options, "FstatHistBin");
    options.naming_options([&] { require_valid(settings); });
    return {std::move(settings), rows};
}

}  // namespace

SearchSettings read_coherent_settings(const Options& options, Host& host) {
    require_seed(options);
    return coherent_settings(options, host, true).first;
}

SearchCommand coherent_command(const Options& options, Host& host, Toplist toplist) {
    if (!options.given("injectSqrtSX") && !options.given("IFOs")) options.require("DataFiles");
    SearchCommand command{"coherent"};
    CoherentRows rows;
    std::tie(command.settings, rows) =
        coherent_settings(options, host, toplist == Toplist::in_memory || options.given("outputFstat"));
    command.toplists.emplace_back([rows](Search& search, const Snapshot& snapshot) {
        return coherent_table(search.plan(), snapshot, rows, search.report().threads);
    });
    if (options.given("outputFstat"))
        command.outputs.push_back(rows_output(options.text("outputFstat"), rows, command.toplists[0]));
    const auto add = [&](NamedOutput output, const decltype(Output::part)& part) {
        if (options.given(output.option))
            command.outputs.emplace_back(part_output({}, output.suffix, part)).name = options.text(output.option);
    };
    add_transients(command, options, host);
    add(loudest_output, loudest_part);
    add(histogram_output, [](Search& search, const Snapshot&) {
        return ShardPart{
            {.kind = ShardPart::Kind::histogram, .histogram_step = search.plan().settings().summary.histogram_step}};
    });
    add(log_output, [](Search&, const Snapshot&) { return ShardPart{{ShardPart::Kind::headed_text}}; });
    if (options.given("outputTiming"))
        command.timing_files.push_back({options.path("outputTiming"), append_coherent_timing});
    if (options.given("outputFstatTiming"))
        command.timing_files.push_back({options.path("outputFstatTiming"), append_timing_details});
    return command;
}

SearchCommand read_coherent_command(const Options& options, Host& host, Toplist toplist) {
    std::error_code missing;
    if (options.given("workingDir") && !equivalent(options.path("workingDir"), ".", missing))
        options.reject("workingDir",
                       "Only 'cwsearch coherent' changes folder. Change to it first, and drop the option.");
    require_seed(options);
    return coherent_command(options, host, toplist);
}

}  // namespace cwsearch
