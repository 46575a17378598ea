#include "analysis/limits/limit_tables.hpp"
#include "cli/verb.hpp"
#include "cwsearch/options.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/sharding.hpp"
#include "formats/shard/launcher.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

UpperLimitSettings read_limit_settings(const Options& options) {
    UpperLimitSettings settings{.confidence = options.real("confidence"),
                                .band = options.given("band") ? above_zero(options, "band") : 0,
                                .precision = options.real("precision"),
                                .seed = static_cast<std::uint64_t>(options.integer("seed", 0, most_int32)),
                                .keep_signals = options.given("injections")};
    if (options.given("threshold")) settings.threshold = options.real("threshold");
    return settings;
}

struct SearchedRange {
    std::string name;
    Result result;
    SearchSettings settings;
};

/// In order of frequency.
std::vector<SearchedRange> read_searched_ranges(const Options& options, Host& host) {
    std::vector<SearchedRange> ranges;
    for (const std::string& name : options.operands()) {
        Result result = read_result(host.resolve(name));
        SearchSettings settings = recorded_settings(result, {}, host);
        if (options.given("DataFiles")) settings.files.patterns = options.text("DataFiles");
        if (options.given("skyRegion")) {
            if (settings.sky.type != SkyGridType::file)
                options.reject("skyRegion",
                               "The search took no sky grid from a file, so it has its own region. Drop it.");
            settings.sky.region = SkyRegion(options.text("skyRegion"));
        }
        ranges.push_back({name, std::move(result), std::move(settings)});
    }
    const auto frequencies = [](const SearchedRange& range) { return range.settings.grid.spins[0]; };
    std::ranges::sort(ranges, {}, [&](const SearchedRange& range) { return frequencies(range).first; });
    for (std::size_t next = 1; next < ranges.size(); ++next)
        if (const Range before = frequencies(ranges[next - 1]);
            frequencies(ranges[next]).first <= before.first + 0.99 * before.band)
            fail(ExitCode::usage,
                 "'{}' and '{}' cover the same frequencies, and a limit holds for one search and "
                 "statistic. Give each a run of its own.",
                 ranges[next - 1].name, ranges[next].name);
    return ranges;
}

/// Shows one result's progress as a part of the whole.
class ResultPartHost final : public Host {
public:
    ResultPartHost(Host& outer, double done, double parts) : outer_(outer), done_(done), parts_(parts) {}

    std::filesystem::path resolve(const std::filesystem::path& name) override { return outer_.resolve(name); }
    void log(std::string_view line) override { outer_.log(line); }
    void progress(double fraction, double seconds) override { outer_.progress((done_ + fraction) / parts_, seconds); }
    Request request() override { return outer_.request(); }
    bool checkpoint_due(bool interval_elapsed) override { return outer_.checkpoint_due(interval_elapsed); }
    void checkpoint_finished() override { outer_.checkpoint_finished(); }

private:
    Host& outer_;
    double done_, parts_;
};

std::string limits_summary(std::span<const UpperLimit> limits, double confidence) {
    const auto least =
        std::ranges::min_element(limits, {}, [](const UpperLimit& row) { return row.disturbed ? HUGE_VAL : row.h0; });
    const auto disturbed = std::ranges::count(limits, true, &UpperLimit::disturbed);
    std::string text = fmt::format("Bands: {}, of which {} too disturbed for a limit.", limits.size(), disturbed);
    if (disturbed < std::ssize(limits))
        text += fmt::format(" The lowest {:g}% limit is h0 = {:.3g} at {:.6g} Hz, a depth of {:.3g} / sqrt(Hz).",
                            100 * confidence, least->h0, least->freq, least->depth);
    return text;
}

/// Of all that the shards of one run must agree on.
std::uint64_t limits_identity(std::span<const SearchedRange> ranges, const UpperLimitSettings& settings,
                              double distance) {
    Fingerprint print;
    print.add(settings.confidence, settings.band, settings.threshold.value_or(HUGE_VAL), settings.precision,
              settings.seed, distance);
    for (const SearchedRange& range : ranges)
        print.add(range.result.field("plan fingerprint").value_or(""), range.result.values,
                  range.settings.sky.region.vertices());
    return print.value();
}

ExitCode run_upper_limits(const Options& options, Host& host) {
    if (options.operands().empty())
        fail(ExitCode::usage, "name a result, as in: cwsearch upper-limits toplist.dat -o limits.dat");
    const UpperLimitSettings settings = read_limit_settings(options);
    std::optional<double> distance;
    if (options.given("distance")) distance = above_zero(options, "distance");
    RunSettings run{
        .threads = options.given("threads") ? static_cast<unsigned>(options.integer("threads", 1, most_threads)) : 0,
        .checkpoint_interval = options.real("checkpoint-interval")};
    if (options.given("shard")) {
        const std::optional<Share> share = read_share(options);
        const Launch launch = share ? Launch{.share = *share} : launch_from_environment();
        run.share = launch.share;
        if (run.threads == 0) run.threads = launch.cores;
    }
    const std::string suffix = options.given("shard") ? shard_suffix(run.share) : "";
    std::vector<std::filesystem::path> outputs{host.resolve(options.text("output") + suffix)};
    if (!is_stream(outputs[0])) run.checkpoint = outputs[0].string() + ".checkpoint";
    if (settings.keep_signals) outputs.push_back(host.resolve(options.text("injections") + suffix));
    const std::vector<SearchedRange> ranges = read_searched_ranges(options, host);
    require_outputs(outputs);

    auto given = options.given_values();
    std::erase_if(given, [](const auto& option) { return option.first == "shard" || option.first == "threads"; });
    std::string header =
        invocation_header({"upper-limits", given}) + fmt::format("%% confidence: {}\n", settings.confidence);
    std::vector<UpperLimit> limits;
    for (double done = 0; const SearchedRange& range : ranges) {
        header += fmt::format("%% result: {}\n", printable(range.name));
        ResultPartHost part(host, done++, static_cast<double>(ranges.size()));
        std::ranges::move(upper_limits(range.settings, range.result, settings, run, part), std::back_inserter(limits));
    }
    write_together(outputs, [&](std::size_t index, AtomicFile& file) {
        const ResultTable table = index == 0 ? limit_table(limits, distance) : added_signal_table(limits);
        if (index > 0 || suffix.empty()) return write_result(file, header, table);
        file.write(encode(Shard{.share = run.share,
                                .plan_fingerprint = limits_identity(ranges, settings, distance.value_or(0)),
                                .plan_header = header,
                                .loudest = "The shards hold upper limits.",
                                .parts = {table_part("", table, ranges.size())}}));
    });
    std::error_code ignored;
    remove(run.checkpoint, ignored);
    host.log(limits_summary(limits, settings.confidence));
    host.log(printable(fmt::format("Wrote '{}'.", outputs[0].string())));
    return ExitCode::success;
}

}  // namespace

Verb upper_limits_verb() {
    return {
        {.verb = "upper-limits",
         .summary = "Finds the amplitudes that a search excludes, by adding simulated signals to its data. It takes "
                    "the SFTs and the set-up from each result's header.",
         .operands = "RESULT...",
         .example = "cwsearch upper-limits toplist.dat --confidence=0.9 --distance=3.3 -o limits.dat",
         .groups =
             {{"Limits",
               {{"confidence", "FRACTION", "The share of signals at the limit that would have been found", "0.9"},
                {"band", "HZ", "The width of each band. By default the toplist bands, or the whole range"},
                {"threshold", "X",
                 "The mean 2F, or log10 of a line-robust statistic, to beat in place of each band's loudest candidate"},
                {"precision", "FRACTION", "Add signals until a limit's standard error is this share of it", "0.02"},
                {"seed", "N", "Of the signals' parameters", "1"},
                {"DataFiles", "PATTERNS", "The search's SFTs, if they have moved"},
                {"skyRegion", "REGION", "The region that a sky grid from a file covers. By default the search's"}}},
              {"Output",
               {{"output", "FILE", "A row for each band", "", 'o'},
                {"distance", "KPC", "Of the source. It adds a column of ellipticities"},
                {"injections", "FILE", "Also write each signal, with the least h0 at which it is found"}}},
              {"The run",
               {{"threads", "N", "CPU threads. By default, the cores that this process may use"},
                {"checkpoint-interval", "SECONDS", "Time between checkpoints", "60"},
                {"shard", "I/N|auto",
                 "Do part I of N of the bands, from 0, for 'cwsearch merge'. auto takes them from mpiexec or "
                 "Slurm"}}}}},
        run_upper_limits};
}

}  // namespace cwsearch
