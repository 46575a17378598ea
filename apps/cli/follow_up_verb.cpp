#include "cli/follow_up_verb.hpp"

#include "analysis/follow_up/follow_up.hpp"
#include "cwsearch/options.hpp"
#include "formats/options/search_command.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/search_reader.hpp"
#include "formats/options/sharding.hpp"
#include "formats/shard/launcher.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "support/text_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <set>

namespace cwsearch {

namespace {

constexpr std::string_view shard_verb = "follow-up shard";

/// The options of `search` that may replace those in a result's header.
OptionGroup replacing_options() {
    const std::set<std::string> names{"DataFiles1", "minStartTime1", "maxStartTime1", "segmentList", "tStack",
                                      "refTime",    "FreqBand",      "f1dotBand",     "f2dotBand",   "f3dotBand",
                                      "skyRegion",  "assumeSqrtSX",  "ephemEarth",    "ephemSun",    "skip-crc"};
    OptionGroup group{"In place of the search's own options"};
    for (const OptionGroup& of_search : search_usage().groups)
        for (OptionSpec option : of_search.options) {
            if (!names.contains(option.name)) continue;
            if (option.name.ends_with("Band"))
                option.help = "The band of " + option.name.substr(0, option.name.size() - 4);
            if (option.name == "refTime") option.help = "The time at which spins hold, if the result does not say";
            if (!option.value.empty()) option.fallback.clear();
            group.options.push_back(option);
        }
    return group;
}

/// A search of several bands may have its SFTs under several patterns.
SearchSettings settings_behind(std::span<const Result> results, const Options& options, Host& host) {
    std::optional<SearchSettings> first;
    std::set<std::string> patterns;
    for (const Result& result : results) {
        std::vector<std::string> overrides;
        for (const OptionSpec& option : replacing_options().options) {
            if (!options.given(option.name)) continue;
            std::string name = option.name;
            if (result.column("2F") && name.ends_with('1')) name.pop_back();  // As `coherent` spells it
            overrides.push_back(fmt::format("--{}={}", name, options.text(option.name)));
        }
        try {
            const SearchSettings own = recorded_settings(result, overrides, host);
            patterns.insert(own.files.patterns);
            if (!first) first = own;
        } catch (const Error& error) {
            fail(error.code(), "in the search that wrote '{}': {}", options.operands()[&result - results.data()],
                 error.what());
        }
    }
    first->files.patterns = fmt::to_string(fmt::join(patterns, ";"));
    if (first->files.patterns.empty()) fail(ExitCode::usage, "the result names no SFTs. Give them with --DataFiles1.");
    return *first;
}

FollowUpSettings read_follow_up_settings(const Options& options, Host& host) {
    FollowUpSettings settings{options.real("false-alarm"), options.real("false-dismissal")};
    if (options.given("lines"))
        for (const std::string& name : options.list("lines"))
            settings.lines.push_back(is_inline_text(name) ? std::filesystem::path(name) : host.resolve(unquoted(name)));
    if (options.given("confirm")) settings.confirmation.emplace(SftFiles{.patterns = options.text("confirm")}, host);
    settings.samples = options.integer("samples", 0, 1'000'000);
    settings.seed = options.integer("seed", 0, most_int32);
    return settings;
}

RunSettings read_follow_up_run(const Options& options, Host& host) {
    RunSettings run = read_device_options(options);
    run.checkpoint_interval = options.real("checkpoint-interval");
    read_shard_options(options, run);
    const std::string& output = options.text("output");
    if (run.share.count > 1)
        run.checkpoint =
            host.resolve(options.given("shard-file") ? options.text("shard-file") : output + shard_suffix(run.share));
    else if (!is_stream(options.path("output")))
        run.checkpoint = host.resolve(output + ".checkpoint");
    require_valid(run);
    return run;
}

void log_survivors(const following::Findings& findings, Host& host) {
    constexpr std::size_t most_listed_survivors = 10;
    const std::size_t count = findings.survivors.size();
    host.log(count == 0 ? "No candidate survives."
                        : fmt::format("{} of {} candidates {}:", count, findings.outcomes.size(),
                                      count == 1 ? "survives" : "survive"));
    for (const following::Survivor& survivor :
         std::span(findings.survivors).first(std::min(count, most_listed_survivors))) {
        const Template& point = survivor.point;
        host.log(fmt::format("  2F={:.1f} log10FAP={:.1f} Freq={:.9f} f1dot={:.6g} Alpha={:.5f} Delta={:.5f} h0={:.3g} "
                             "cosi={:.2f} psi={:.2f}",
                             survivor.two_f, survivor.log10_false_alarm, point.spins[0], point.spins[1],
                             point.sky.alpha, point.sky.delta, survivor.amplitudes.h0.value,
                             survivor.amplitudes.cosi.value, survivor.amplitudes.psi.value));
    }
}

/// The header lines from which `merge` repeats the command.
std::string shard_header(const Options& options, Share share) {
    auto values = search_values(options);
    for (const OptionSpec& option : device_options().options)
        std::erase_if(values, [&](const auto& value) { return value.first == option.name; });
    std::string header = invocation_header({std::string(shard_verb), values});
    header += fmt::format("%% shard: {}/{}\n", share.index, share.count);
    for (const std::string& name : options.operands()) header += fmt::format("%% result: {}\n", printable(name));
    return header;
}

void follow_up_results(const Options& options, std::vector<std::filesystem::path> shards, Host& host) {
    if (options.operands().empty())
        fail(ExitCode::usage, "name the results to follow up, as in: cwsearch follow-up toplist.dat -o signals.dat");
    options.require("output");
    std::vector<Result> results;
    for (const std::string& name : options.operands()) {
        const CandidateTable table(read_result(host.resolve(name), EditedRows::accept), name);
        results.push_back(table.result());
    }
    const SearchSettings search = settings_behind(results, options, host);
    FollowUpSettings settings = read_follow_up_settings(options, host);
    settings.shards = std::move(shards);
    const RunSettings run = read_follow_up_run(options, host);
    std::vector<std::filesystem::path> outputs{options.path("output")};
    if (!is_stream(outputs[0])) outputs.push_back(host.resolve(options.text("output") + ".dropped"));
    if (settings.samples > 0) {
        if (is_stream(outputs[0]))
            options.reject("samples", "They go beside the output, so make that an ordinary file.");
        outputs.push_back(host.resolve(options.text("output") + ".samples"));
    }
    require_outputs(outputs);

    Resources resources;
    const auto write = [&](const following::Findings& findings) {
        std::string header = findings_header({"follow-up", options.given_values()}, findings);
        for (std::size_t index = 0; index < results.size(); ++index)
            header +=
                fmt::format("%% result: {} rows of {}\n", results[index].rows(), printable(options.operands()[index]));
        constexpr std::array tables{following::survivors_table, following::dropped_table, following::samples_table};
        write_together(outputs, [&](std::size_t index, AtomicFile& file) {
            write_result(file, index == 0 ? header + survivors_header(findings) : header, tables[index](findings));
        });
        log_survivors(findings, host);
    };
    following::follow_up(search, results, settings, run, resources, host, write,
                         run.share.count > 1 ? shard_header(options, run.share) : "");
    const std::filesystem::path& written = run.share.count > 1 ? run.checkpoint : outputs[0];
    host.log(printable(fmt::format("Wrote '{}'.", written.string())));
}

ExitCode run_follow_up(const Options& options, Host& host) {
    follow_up_results(options, {}, host);
    return ExitCode::success;
}

}  // namespace

bool is_follow_up_shard(const std::filesystem::path& file) {
    std::array<char, 200> line{};
    if (std::error_code ignored; is_regular_file(file, ignored)) std::ifstream(file).getline(line.data(), line.size());
    return std::string_view(line.data()).ends_with(shard_verb);
}

void merge_follow_up(const std::vector<std::filesystem::path>& shards, const std::string& output, Host& host) {
    std::vector<std::string> arguments;
    std::set<std::uint64_t> present;
    std::optional<Share> first;
    for (const std::filesystem::path& file : shards) {
        const Result shard = read_result(file);
        const std::optional<Share> share = parse_share(shard.field("shard").value_or(""));
        if (!share || (first && share->count != first->count))
            fail(ExitCode::input, "'{}' is not a shard of the same follow-up as '{}'. Leave it out.", file.string(),
                 shards[0].string());
        present.insert(share->index);
        if (std::exchange(first, share)) continue;
        for (const auto& [name, value] : shard.options) arguments.push_back(fmt::format("--{}={}", name, value));
        for (const auto& [name, value] : shard.fields)
            if (name == "result") arguments.push_back(value);
    }
    for (std::uint64_t index = 0; index < first->count; ++index)
        if (!present.contains(index))
            fail(ExitCode::input, "shard {} of {} is missing. Run it, and name it too.", index, first->count);
    arguments.push_back("--output=" + output);
    const Options options(follow_up_verb().usage, arguments, resolver_of(host));
    options.naming_options([&] { follow_up_results(options, shards, host); });
}

Verb follow_up_verb() {
    return {
        {.verb = "follow-up",
         .summary = "Takes a search's candidates to one coherent segment, and keeps those that behave as signals. The "
                    "data and the set-up come from the result's header.",
         .operands = "RESULT...",
         .example = "cwsearch follow-up toplist.dat -o signals.dat",
         .groups =
             {{"Output",
               {{"output", "FILE", "The survivors. The other candidates go to this name with .dropped added", "", 'o'},
                {"samples", "N", "Write so many posterior samples of each survivor, to that name with .samples added",
                 "0"}}},
              {"Tests",
               {{"false-alarm", "P", "The greatest false-alarm probability of a survivor, for the whole search", "0.1"},
                {"false-dismissal", "P", "The share of signals that the tests may drop", "0.01"},
                {"lines", "FILE,...", "Known instrumental lines, as in 'cwsearch report'"},
                {"confirm", "PATTERNS", "Other SFTs, such as a later run's, which must show each survivor too"},
                {"seed", "N", "Of the random steps and the posterior samples", "1"}}},
              replacing_options(),
              device_options(),
              {"The run",
               {{"checkpoint-interval", "SECONDS", "Time between checkpoints", "60"},
                {"shard", "I/N|auto", "Follow part I of N, from 0, for 'cwsearch merge'"},
                {"shard-file", "FILE", "That part's file. By default, the output's name with .shard-I-of-N added"}}}}},
        run_follow_up};
}

}  // namespace cwsearch
