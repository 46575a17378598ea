#include "analysis/limits/limit_tables.hpp"
#include "bench/record.hpp"
#include "bench/workloads.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/search_reader.hpp"
#include "formats/options/simulation_options.hpp"
#include "platform/temporary_folder.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <fmt/ranges.h>

#include <numeric>
#include <utility>

namespace cwsearch {

namespace {

using GivenValues = std::vector<std::pair<std::string, std::string>>;

Usage sensitivity_usage() {
    Usage usage{
        .verb = "sensitivity",
        .summary = "Predicts how weak a signal a search can find, or picks the deepest search for a budget of time. It "
                   "takes the options of search, and passes over those that only a run needs.",
        .example = "cwsearch sensitivity @search.cfg --band=0.5\n"
                   "cwsearch sensitivity @ranges.cfg --budget=8h -o search.cfg",
        .groups = {
            {"Prediction",
             {{"confidence", "FRACTION", "The share of signals to be found", "0.9"},
              {"band", "HZ", "The width of each row's band. By default the toplist bands, or the whole range"},
              {"false-alarm", "P",
               "The chance that noise passes the threshold in a band. By default --threshold holds, or else 0.5, which "
               "stands for the loudest candidate"},
              {"per-template", "", "That chance is for one template", "false"},
              {"source", "SOURCE,...", "Predict the 2F of these signals instead, given as in 'cwsearch simulate'"},
              {"output", "FILE", "The table, in place of standard output. With --budget, the option file", "", 'o'}}},
            {"Budget",
             {{"budget", "TIME", "Pick the segments and the mismatch for this time, as in 90s, 20min, 8h or 30d"},
              {"bench", "FILE",
               "For the fastest device in this file of 'cwsearch bench --json', in place of this machine's"},
              {"speed", "CORES", "Or for a device as fast as so many of the cores that --dry-run's times are for"}}},
            {"A planned run, in place of --DataFiles1. It needs --assumeSqrtSX",
             {{"IFOs", "NAME,...", "The detectors, as in H1,L1"},
              {"startTime", "GPS", "Start of the first SFT"},
              {"duration", "SECONDS", "Time to cover from --startTime"},
              {"timestampsFiles", "FILE,...", "Or the SFTs' starts, for each detector or for all"},
              {"Tsft", "SECONDS", "Length of an SFT", "1800"}}}}};
    for (OptionGroup group : search_usage().groups) {
        for (OptionSpec& option : group.options)
            if (option.letter == 'o') option.letter = 0;
        usage.groups.push_back(std::move(group));
    }
    return usage;
}

/// Those of the given options that `search` takes.
GivenValues search_part(const Options& options) {
    GivenValues values;
    const GivenValues given = options.given_values();
    for (const OptionGroup& group : search_usage().groups)
        for (const OptionSpec& spec : group.options)
            if (const auto found = std::ranges::find(given, spec.name, &GivenValues::value_type::first);
                found != given.end())
                values.push_back(*found);
    return values;
}

Sfts read_planned_run(const Options& options, Host& host) {
    refuse_given(options, {"DataFiles1", "minStartTime1", "maxStartTime1"},
                 "A planned run has no SFT files. Drop it, or --IFOs.");
    options.require("assumeSqrtSX");
    Simulation run{.detectors = read_detectors(options), .sft_seconds = options.real("Tsft")};
    if (options.given("timestampsFiles")) {
        refuse_given(options, {"startTime", "duration"}, "--timestampsFiles gives the times. Drop one of them.");
        read_timestamps_files(options, host, run.detectors);
    } else {
        for (SimulatedDetector& detector : run.detectors)
            detector.starts = regular_starts(options.time("startTime"), options.real("duration"), run.sft_seconds);
    }
    return planned_sfts(run);
}

/// `defaults` stand in for what the verb is to choose or does not need. The given options override them.
SearchSettings read_predicted_search(const Options& options, std::vector<std::string> defaults, Host& host) {
    for (const auto& [name, value] : search_part(options)) defaults.push_back(fmt::format("--{}={}", name, value));
    SearchSettings settings = read_search_settings(Options(search_usage(), defaults, resolver_of(host)), host);
    if (!options.given("IFOs")) {
        refuse_given(options, {"startTime", "duration", "timestampsFiles", "Tsft"},
                     "That is for a planned run. Give --IFOs too.");
        options.require("DataFiles1");
        return settings;
    }
    settings.sfts = read_planned_run(options, host);
    // The levels are in the order of --IFOs, and the settings' in that of the SFTs.
    std::vector<double>& levels = settings.method.noise.assumed;
    const std::vector<SimulatedDetector> named = read_detectors(options);
    if (levels.size() != named.size()) return settings;
    const std::vector<double> given = std::exchange(levels, {});
    for (const std::string& detector : settings.sfts->detectors())
        for (std::size_t place = 0; place < named.size(); ++place)
            if (name_of(named[place].detector) == detector) levels.push_back(given[place]);
    return settings;
}

SensitivitySettings read_sensitivity_settings(const Options& options, const StatisticSettings& statistics) {
    SensitivitySettings settings{.confidence = options.real("confidence"),
                                 .band = options.given("band") ? above_zero(options, "band") : 0,
                                 .per_template = options.flag("per-template")};
    if (settings.per_template) options.require("false-alarm");
    if (options.given("false-alarm"))
        settings.false_alarm = options.real("false-alarm");
    else if (!statistics.thresholds.empty() && statistics.lists[0] == Statistic::two_f)
        settings.threshold = statistics.thresholds[0];
    return settings;
}

double read_budget_seconds(const Options& options) {
    const std::string text = lower_case(options.text("budget"));
    const std::size_t end = text.find_last_of("0123456789.") + 1;
    const std::map<std::string_view, double> units{{"", 1},     {"s", 1},    {"m", 60},
                                                   {"min", 60}, {"h", 3600}, {"d", 86400}};
    const auto unit = units.find(trim(std::string_view(text).substr(end)));
    const std::optional<double> count = parse_real(text.substr(0, end));
    if (!count || unit == units.end()) options.reject("budget", "Give a time, as in 90s, 20min, 8h or 30d.");
    return *count * unit->second;
}

/// The planner's seconds for each template of one of `bench`'s searches.
double planned_seconds_per_template(const bench::Workload& workload) {
    struct FolderHost final : Host {
        TemporaryFolder folder;
        std::filesystem::path resolve(const std::filesystem::path& name) override { return folder.path() / name; }
    } host;
    bench::write_workload(workload, host.folder.path());
    const std::vector<std::string> arguments{"@search.cfg", "--IFOs=H1,L1", "--assumeSqrtSX=1",
                                             "--timestampsFiles=H1.timestamps,L1.timestamps"};
    const Options options(sensitivity_usage(), arguments, resolver_of(host));
    Simulation run{.detectors = read_detectors(options)};
    read_timestamps_files(options, host, run.detectors);
    SearchSettings settings = read_search_settings(options, host);
    settings.sfts = planned_sfts(run);
    const Search search(settings, {}, host);
    return (search.plan().method().seconds + search.plan().recalc_seconds()) / search.plan().bank().size();
}

/// By device, from the searches by ranges or from those of grids.
std::map<std::string, std::vector<double>> log_speeds_in(std::span<const bench::StoredTiming> timings, bool by_ranges) {
    std::map<std::string, std::vector<double>> log_speeds;
    for (const bench::Size size : {bench::Size::quick, bench::Size::medium, bench::Size::full})
        for (const bench::Workload& workload : bench::workloads(size)) {
            if (by_ranges != (workload.search.find("mean-mismatch") != std::string::npos)) continue;
            std::optional<double> seconds;
            for (const bench::StoredTiming& timing : timings) {
                if (workload.verb != "search" || timing.workload != workload.name + ", " + bench::size_names[int(size)])
                    continue;
                if (!seconds) seconds = planned_seconds_per_template(workload);
                // Tasks that shared a device count as one search of all their templates.
                log_speeds[timing.backend + ", " + timing.device].push_back(
                    std::log(*seconds * timing.templates_per_second * timing.seconds / timing.search_seconds));
            }
        }
    return log_speeds;
}

double speed_in_bench_file(const Options& options, Host& host) {
    const std::vector<bench::StoredTiming> timings = bench::read_record(options.path("bench"));
    auto log_speeds = log_speeds_in(timings, true);
    if (log_speeds.empty()) {
        log_speeds = log_speeds_in(timings, false);
        host.log("The file times no search by ranges, so the time may be out by a factor of 3.");
    }
    std::pair<double, std::string> fastest;
    for (const auto& [device, logs] : log_speeds)
        fastest =
            std::max(fastest, {std::exp(std::accumulate(logs.begin(), logs.end(), 0.0) / double(logs.size())), device});
    if (log_speeds.empty())
        options.reject("bench", "It times no semi-coherent search. Run 'cwsearch bench' with all workloads.");
    host.log(fmt::format("Planning for {}, as fast as {:.3g} cores.", fastest.second, fastest.first));
    return fastest.first;
}

std::string setup_option_file(const Options& options, const Setup& setup, const std::string& segment_list) {
    GivenValues values = search_part(options);
    if (options.given("IFOs")) std::erase_if(values, [](const auto& value) { return value.first == "assumeSqrtSX"; });
    values.insert(values.end(),
                  {{"segmentList", segment_list}, {"mean-mismatch", fmt::to_string(setup.mean_mismatch)}});
    std::string text = fmt::format("# cwsearch {} sensitivity: about {:.3g} s, for a depth of {:.3g} / sqrt(Hz)\n",
                                   CWSEARCH_VERSION, setup.seconds, setup.depth);
    for (const auto& [name, value] : values) {
        const char quote = value.find('"') == std::string::npos ? '"' : '\'';
        if (value.find_first_of({quote, '\n', '\r'}) != std::string::npos)
            options.reject(name == "segmentList" ? "output" : name,
                           "An option file cannot hold a line end or both kinds of quote. Change the value.");
        text += fmt::format("{0} = {1}{2}{1}\n", name, quote, value);
    }
    return text;
}

void write_setup(const Options& options, Host& host) {
    refuse_given(options, {"segmentList", "tStack", "nStacksMax", "mean-mismatch", "band", "source"},
                 "--budget picks the segments and the mismatch, for the whole range. Drop one of them.");
    if (options.given("bench")) refuse_given(options, {"speed"}, "Give either that or --bench.");
    Budget budget{read_budget_seconds(options), options.given("speed") ? above_zero(options, "speed") : 0};
    const std::string segment_list = options.text("output") + ".segments";
    const std::vector<std::filesystem::path> outputs{options.path("output"), host.resolve(segment_list)};
    const SearchSettings search = read_predicted_search(options, {"--tStack=1e9", "--mean-mismatch=0.3"}, host);
    require_outputs(outputs);
    setup_option_file(options, {}, segment_list);
    if (options.given("bench")) budget.speed = speed_in_bench_file(options, host);
    const Setup setup = choose_setup(search, budget, read_sensitivity_settings(options, search.statistics),
                                     read_device_options(options), host);
    std::string segments;
    double longest = 0;
    for (const TimeSpan& span : setup.segments) {
        segments += fmt::format("{} {}\n", to_string(span.start), to_string(span.end));
        longest = std::max(longest, span.seconds());
    }
    write_together(outputs, [&](std::size_t index, AtomicFile& file) {
        file.write(index == 0 ? setup_option_file(options, setup, segment_list) : segments);
    });
    host.log(fmt::format(
        "{} segment(s) of up to {:.3g} days, at a mean mismatch of {:g}, reach a depth of {:.3g} / sqrt(Hz) "
        "in about {:.3g} s, at the speed of {:.3g} cores.",
        setup.segments.size(), longest / 86400, setup.mean_mismatch, setup.depth, setup.seconds, setup.speed));
    host.log(printable(fmt::format("Wrote '{}' and '{}'.", outputs[0].string(), outputs[1].string())));
}

ResultTable predicted_table(const Options& options, Host& host) {
    const RunSettings run = read_device_options(options);
    if (!options.given("source")) {
        const SearchSettings search = read_predicted_search(options, {}, host);
        return sensitivity_table(sensitivity(search, read_sensitivity_settings(options, search.statistics), run, host));
    }
    refuse_given(options, {"confidence", "band", "false-alarm", "per-template"},
                 "--source predicts 2F alone. Drop one of them.");
    std::vector<std::string> one_segment;
    if (!options.given("segmentList")) one_segment.emplace_back("--tStack=4e9");
    const SearchSettings search = read_predicted_search(options, one_segment, host);
    const std::vector<Injection> sources =
        parse_injections(options.list("source"), search.grid.reference_time, resolver_of(host));
    return two_f_table(predict_two_f(search, sources, run, host));
}

ExitCode run_sensitivity(const Options& options, Host& host) {
    if (options.given("budget")) {
        write_setup(options, host);
        return ExitCode::success;
    }
    refuse_given(options, {"bench", "speed"}, "It needs --budget.");
    if (options.given("output")) require_outputs({options.path("output")});
    const ResultTable table = predicted_table(options, host);
    if (options.given("output")) {
        AtomicFile file(options.path("output"));
        write_result(file, invocation_header({"sensitivity", options.given_values()}), table);
        file.commit();
        return ExitCode::success;
    }
    std::string text = fmt::format("%% {}\n", fmt::join(table.columns, " "));
    table.format(0, table.rows, text);
    print_output(text);
    return ExitCode::success;
}

}  // namespace

Verb sensitivity_verb() { return {sensitivity_usage(), run_sensitivity}; }

}  // namespace cwsearch
