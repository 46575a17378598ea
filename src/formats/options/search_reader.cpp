#include "formats/options/search_reader.hpp"

#include "formats/options/search_options.hpp"
#include "formats/options/timing_files.hpp"
#include "formats/results/search_table.hpp"
#include "formats/results/segment_rows.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cwsearch {

Usage search_usage() {
    return {
        .verb = "search",
        .summary = "Sums the F-statistic over segments and keeps the loudest templates. It takes the options of "
                   "lalpulsar_HierarchSearchGCT.",
        .example = "cwsearch search --DataFiles1='*.sft' --tStack=86400 --skyRegion='(1,0.5)' \\\n"
                   "--Freq=99.99 --FreqBand=0.02 --dFreq=5e-6 --f1dot=-1e-9 --f1dotBand=1e-9 --df1dot=1e-10 \\\n"
                   "--nCand1=1000 --fnameout=toplist.dat",
        .groups =
            {
                {"Data and segments",
                 {
                     {"DataFiles1", "PATTERNS", "The SFTs, as 'a*.sft;b*.sft' or list:FILE"},
                     {"minStartTime1", "GPS", "Use only SFTs that start at this time or later"},
                     {"maxStartTime1", "GPS", "Use only SFTs that start before this time"},
                     {"segmentList", "FILE",
                      "The segments, as rows of GPS start and end, and optionally the number of SFTs last"},
                     {"tStack", "SECONDS", "Or the length of each segment", "", 'T'},
                     {"nStacksMax", "N", "The most segments of that length. By default, all that the data hold"},
                     {"blocksRngMed", "BINS", "Width of the running median that estimates the noise", "101"},
                 }},
                {"Frequency and spin-downs",
                 {
                     {"refTime", "GPS", "The time at which they hold. By default, the middle of the data"},
                     {"Freq", "HZ", "Lowest frequency", "100", 'f'},
                     {"FreqBand", "HZ", "Its band", "0", 'b'},
                     {"dFreq", "HZ", "Its step"},
                     {"f1dot", "HZ/S", "Lowest first spin-down", "0"},
                     {"f1dotBand", "HZ/S", "Its band", "0"},
                     {"df1dot", "HZ/S", "Its coarse step"},
                     {"gammaRefine", "N", "Fine values in that step. By default it follows from the segments' times",
                      "", 'g'},
                     {"f2dot", "HZ/S^2", "Lowest second spin-down", "0"},
                     {"f2dotBand", "HZ/S^2", "Its band", "0"},
                     {"df2dot", "HZ/S^2", "Its coarse step"},
                     {"gamma2Refine", "N", "Fine values in that step, with the same default. -1 takes --gammaRefine",
                      "", 'G'},
                     {"f3dot", "HZ/S^3", "Lowest third spin-down. Giving it adds its column", "0"},
                     {"f3dotBand", "HZ/S^3", "Its band", "0"},
                     {"df3dot", "HZ/S^3", "Its step"},
                 }},
                {"Sky",
                 {
                     {"gridType1", "N",
                      "0 flat, 1 isotropic, 2 metric, 3 from a file. By default 2, or 3 with --skyGridFile"},
                     {"skyGridFile", "FILE", "Rows of right ascension and declination in radians"},
                     {"skyRegion", "REGION", "allsky, a point '(alpha,delta)', or a polygon of points", "allsky"},
                     {"dAlpha", "RAD", "Step of a flat or isotropic grid in right ascension", "0.001"},
                     {"dDelta", "RAD", "Step of such a grid in declination", "0.001"},
                     {"mismatch1", "FRACTION", "The greatest loss of signal power in a metric grid", "0.3", 'm'},
                     {"metricType1", "N", "1 to 3, as in LALPulsar. All give the exact metric of the data", "1"},
                     {"numSkyPartitions", "N", "Divide the sky grid into this many parts", "0"},
                     {"partitionIndex", "N", "The part to search, from 0", "0"},
                     {"skyPointIndex", "N", "Search only this sky point, from 0"},
                     {"template-list", "FILE",
                      "In place of a grid: a result, or rows of freq alpha delta f1dot f2dot f3dot"},
                 }},
                orbit_options(),
                metric_bank_options(),
                {"Statistics",
                 {
                     {"nCand1", "N", "Candidates in each toplist", "10", 'n'},
                     {"threshold", "X,...",
                      "In place of --nCand1, keep all candidates that reach this mean 2F, or log10 of a line-robust "
                      "statistic. One value for each toplist"},
                     {"SortToplist", "N",
                      "What they rank by: 0 2F, 1 number count, 2 BSGL, 3 2F and BSGL, 4 BSGLtL, 5 BtSGLtL, 6 BSGL, "
                      "BSGLtL and "
                      "BtSGLtL, 7 2F, BSGLtL and BtSGLtL",
                      "0"},
                     {"peakThrF", "F", "The number count is of segments with 2F above twice this", "2.6"},
                     {"computeBSGL", "", "Compute each detector's 2F and the line-robust statistic BSGL", "false"},
                     {"Fstar0sc", "F", "BSGL's transition scale, summed over the segments", "0"},
                     {"oLGX", "ODDS,...", "Each detector's prior odds of a line. By default 1 / detectors"},
                     {"BSGLlogcorr", "", "BSGL sums the rival odds, in place of taking their greatest", "false"},
                     {"getMaxFperSeg", "", "Find the loudest segment, and with --computeBSGL also BSGLtL and BtSGLtL",
                      "false"},
                     {"recalcToplistStats", "", "Recompute the candidates at their own parameters", "false"},
                     {"loudestSegOutput", "", "Add the loudest segment of that recomputation", "false"},
                     {"FstatMethodRecalc", "NAME", "Any of LALPulsar's names. The direct method is used"},
                     {"DtermsRecalc", "N", "The least SFT bins to use on each side of a signal there", "8"},
                 }},
                {"Output",
                 {
                     {"fnameout", "FILE", "The first toplist. Others add -BSGL, -BSGLtL or -BtSGLtL to its name",
                      "./HS_GCT.out", 'o'},
                     {"printCand1", "", "Has no effect, as in LALPulsar: toplists are always written", "false"},
                     {"semiCohToplist", "", "False leaves the toplists empty", "true"},
                     {"loudestTwoFPerSeg", "",
                      "Write each segment's greatest 2F to the output's name with _loudestTwoFPerSeg added", "false"},
                     {"printFstat1", "",
                      "Write every 2F of every segment to the output's name with _fstatVec1.dat added", "false"},
                     {"outputTiming", "FILE", "Add a row with the seconds for each template, by stage"},
                     {"outputTimingDetails", "FILE", "Add a row for each segment with the seconds for each 2F"},
                     {"log", "", "Write the options to the output's name with .log added", "false"},
                 }},
                data_options(),
                device_options(),
                run_options(),
            },
        .replaces_lalpulsar = true};
}

namespace {

void read_segments(const Options& options, SearchSettings& settings) {
    if (options.given("DataFiles1")) settings.files.patterns = options.text("DataFiles1");
    if (options.given("minStartTime1")) settings.files.min_start = options.time("minStartTime1");
    if (options.given("maxStartTime1")) settings.files.max_start = options.time("maxStartTime1");
    settings.method.noise.median_bins = static_cast<int>(options.integer("blocksRngMed", 1, most_median_bins));
    if (options.given("segmentList") == options.given("tStack") ||
        (options.given("segmentList") && options.given("nStacksMax")))
        fail(ExitCode::usage,
             "give the segments either with --segmentList, or with --tStack and perhaps --nStacksMax.");
    settings.segments.list = options.path("segmentList");
    settings.segments.most = options.given("nStacksMax") ? options.integer("nStacksMax", 1, most_int32) : most_int32;
    if (options.given("tStack")) settings.segments.seconds = options.real("tStack");
    if (settings.segments.list.empty() && settings.segments.seconds <= 0)
        options.reject(options.given("tStack") ? "tStack" : "segmentList",
                       "Give a segment list, or a length in seconds above 0.");
}

GridSettings read_grid(const Options& options) {
    GridSettings grid{.spins = read_spin_ranges(options), .orbit = read_orbit_options(options)};
    // HierarchSearchGCT takes a band from either end.
    for (Range& range : grid.spins)
        if (range.band < 0) range = {range.first + range.band, -range.band, range.step};
    if (options.given("refTime") && options.time("refTime") > GpsTime{}) grid.reference_time = options.time("refTime");
    read_metric_bank_options(options, {"gridType1", "skyGridFile", "mismatch1", "template-list"}, grid);
    for (const char* name : {"printFstat1", "loudestTwoFPerSeg"})
        if (grid.mean_mismatch > 0 && options.flag(name))
            options.reject(name, "It needs a grid with steps, in place of --mean-mismatch.");
    if (grid.mean_mismatch == 0)
        refuse_given(options, {"spindownAge", "minBraking", "maxBraking"},
                     "It needs --mean-mismatch, in place of steps.");
    if (options.given("gammaRefine")) grid.refinement[0] = options.integer("gammaRefine", 0, most_int32);
    if (options.given("gamma2Refine")) grid.refinement[1] = options.integer("gamma2Refine", -most_int32, most_int32);
    return grid;
}

SkyGridSettings read_sky(const Options& options) {
    SkyGridSettings sky;
    sky.file = options.path("skyGridFile");
    // LALPulsar's type 4 differs from 3 only in steps that HierarchSearchGCT does not use.
    sky.type = options.given("gridType1") ? SkyGridType(std::min<std::int64_t>(options.integer("gridType1", 0, 4), 3))
               : sky.file.empty()         ? SkyGridType::metric
                                          : SkyGridType::file;
    if (sky.file.empty() && sky.type == SkyGridType::file)
        options.reject("gridType1", "That type reads the sky grid from a file. Give --skyGridFile.");
    sky.region = SkyRegion(options.text("skyRegion"));
    sky.alpha_step = options.real("dAlpha");
    sky.delta_step = options.real("dDelta");
    sky.mismatch = options.real("mismatch1");
    options.integer("metricType1", 0, 3);
    sky.partitions = options.integer("numSkyPartitions", 0, most_int32);
    sky.partition_index = options.integer("partitionIndex", 0, most_int32);
    if (options.given("skyPointIndex")) sky.point_index = options.integer("skyPointIndex", 0, most_int32);
    return sky;
}

StatisticSettings read_statistics(const Options& options) {
    const std::vector<std::vector<Statistic>> by_mode{{Statistic::two_f},
                                                      {Statistic::count},
                                                      {Statistic::bsgl},
                                                      {Statistic::two_f, Statistic::bsgl},
                                                      {Statistic::bsgltl},
                                                      {Statistic::btsgltl},
                                                      {Statistic::bsgl, Statistic::bsgltl, Statistic::btsgltl},
                                                      {Statistic::two_f, Statistic::bsgltl, Statistic::btsgltl}};
    StatisticSettings statistics{by_mode[options.integer("SortToplist", 0, 7)]};
    statistics.candidates = options.integer("nCand1", 1, most_int32);
    if (options.given("threshold")) {
        if (options.given("nCand1")) options.reject("threshold", "Give either that or --nCand1.");
        statistics.thresholds = options.reals("threshold");
    }
    if (!options.flag("semiCohToplist")) statistics.least_two_f = 1e30;
    statistics.per_detector = options.flag("getMaxFperSeg");
    if (const double least = options.real("peakThrF"); !statistics.per_detector || least < 0)
        statistics.count_threshold = 2 * least;
    statistics.line_robust = options.flag("computeBSGL");
    statistics.transition_scale = options.real("Fstar0sc");
    if (options.given("oLGX")) statistics.line_odds = options.reals("oLGX");
    statistics.log_correction = options.flag("BSGLlogcorr");
    return statistics;
}

/// A search keeps no segment's 2F, so a second one, of the coarse grid, does. It is planned now, to refuse too many
/// early.
Output segment_rows_output(const std::string& name, SearchSettings settings, const Options& options, Host& host) {
    settings.coarse = true;
    settings.statistics = {.candidates = 1};
    settings.method.summary = {.every_value = true};
    settings.method.least_recalc_terms = 0;
    return {name,
            [problem = Search(settings, read_device_options(options), host).shared_problem(),
             run = read_device_options(options)](AtomicFile& file, Search& fine, const Snapshot&, std::string_view) {
                Search coarse(problem, run, fine.host());
                coarse.run([&](const Snapshot& snapshot) {
                    write_segment_rows(file, coarse.plan(), snapshot.summary, coarse.report().threads);
                });
            }};
}

void read_search_bank(const Options& options, Host& host, SearchSettings& settings) {
    settings.grid = read_grid(options);
    if (options.given("template-list")) {
        read_listed_templates(options, "template-list",
                              {"skyRegion", "skyGridFile", "gridType1", "numSkyPartitions", "skyPointIndex",
                               "gammaRefine", "gamma2Refine", "printFstat1"},
                              settings);
        return;
    }
    settings.sky = read_sky(options);
    if (settings.sky.type == SkyGridType::file && !settings.sky.region.is_whole_sky())
        host.log("The whole sky grid file is searched: as in LALPulsar, it ignores --skyRegion.");
    if (settings.sky.type != SkyGridType::file && !settings.sky.file.empty())
        host.log("--skyGridFile is not searched: as in LALPulsar, only --gridType1=3 reads it.");
}

}  // namespace

SearchSettings read_search_settings(const Options& options, Host& host) {
    SearchSettings settings;
    read_segments(options, settings);
    read_search_bank(options, host, settings);
    read_data_options(options, host, settings);
    settings.statistics = read_statistics(options);
    check_method_name(options, "FstatMethodRecalc");
    if (options.flag("recalcToplistStats"))
        settings.method.least_recalc_terms = static_cast<int>(options.integer("DtermsRecalc", 1, most_terms));
    settings.method.summary.loudest = options.flag("loudestTwoFPerSeg");
    options.naming_options([&] { require_valid(settings); });
    return settings;
}

SearchCommand read_search_command(const Options& options, Host& host, Toplist toplist) {
    options.require("DataFiles1");
    SearchCommand command{"search", read_search_settings(options, host)};
    const SearchSettings& settings = command.settings;
    SearchColumns columns = search_columns(settings);
    columns.f3dot = columns.f3dot || options.given("f3dot");
    columns.loudest_recalculated = options.flag("loudestSegOutput");

    const std::string name = options.text("fnameout");
    for (int list = 0; list < std::ssize(settings.statistics.lists); ++list) {
        command.toplists.emplace_back([=](Search& search, const Snapshot& snapshot) {
            return search_table(search.plan(), snapshot, list, columns, search.report().threads);
        });
        const std::string suffix =
            list == 0 ? "" : fmt::format("-{}", statistic_name(int(settings.statistics.lists[list])));
        if (toplist == Toplist::in_file || options.given("fnameout"))
            command.outputs.push_back(table_output(name, suffix, command.toplists.back()));
    }
    if (settings.method.summary.loudest)
        command.outputs.push_back(part_output(name, "_loudestTwoFPerSeg", [](Search&, const Snapshot&) {
            return ShardPart{{ShardPart::Kind::loudest_segments}};
        }));
    if (options.flag("printFstat1"))
        command.outputs.push_back(segment_rows_output(name + "_fstatVec1.dat", settings, options, host));
    if (options.given("outputTiming")) command.timing_files.push_back({options.path("outputTiming"), append_timing});
    if (options.given("outputTimingDetails"))
        command.timing_files.push_back({options.path("outputTimingDetails"), append_timing_details});
    if (options.flag("log")) {
        std::string text = "# cwsearch " CWSEARCH_VERSION " search\n";
        for (const auto& [option, value] : search_values(options))
            text += fmt::format("{} = \"{}\"\n", option, printable(value));
        command.outputs.push_back(part_output(name, ".log", [text](Search& search, const Snapshot&) {
            ShardPart part{{ShardPart::Kind::text}};
            // That of the first shard ranks highest.
            part.add({{.index = search.share().index}}, text);
            return part;
        }));
    }
    return command;
}

SearchColumns search_columns(const SearchSettings& settings) {
    const Range& third = settings.grid.spins[3];
    const bool f3dot =
        third.first != 0 || third.band > 0 ||
        std::ranges::any_of(settings.templates, [](const Template& point) { return point.spins[3] != 0; });
    const StatisticSettings& statistics = settings.statistics;
    return {f3dot, statistics.line_robust, statistics.per_detector, settings.method.least_recalc_terms > 0,
            statistics.per_detector};
}

}  // namespace cwsearch
