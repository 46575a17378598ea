// The parts of the library that take the program's options.
#include "analysis/run_facts.hpp"
#include "cwsearch/search.hpp"
#include "formats/options/search_command.hpp"
#include "formats/options/search_options.hpp"
#include "library/table_result.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

SearchVerb verb_of(const std::vector<std::string>& arguments) {
    return search_verb_named(arguments.empty() ? "" : arguments[0]);
}

void refuse_named(const Options& options, std::initializer_list<std::string_view> names, std::string_view problem) {
    for (const auto& [name, value] : options.given_values())
        if (std::ranges::count(names, name) > 0) options.reject(name, problem);
}

Options options_of_a_search(const SearchVerb& verb, const std::vector<std::string>& arguments, Host& host) {
    Options options(verb.usage, std::span(arguments).subspan(1), resolver_of(host));
    refuse_named(options, {"dry-run", "countTemplates", "outputGrid"},
                 "That gives no toplists, so only the program takes it.");
    return options;
}

/// The arguments that made a result.
std::vector<std::string> recorded_arguments(const Result& result) {
    const std::string& program = result.program;
    const bool coherent = program.ends_with(" coherent") || program.find("ComputeFstatistic") != std::string::npos;
    const bool known =
        coherent || program.ends_with(" search") || program.find("HierarchSearchGCT") != std::string::npos;
    if (!known || result.options.empty())
        fail(ExitCode::input, "the result's header does not have the options of a search. Give its settings yourself.");
    std::vector<std::string> arguments{coherent ? "coherent" : "search"};
    for (const auto& [name, value] : result.options)
        arguments.push_back(name == "@" ? name + value
                                        : fmt::format("{}{}{}{}", name.size() == 1 ? "-" : "--", name,
                                                      value.empty() ? "" : "=", value));
    return arguments;
}

}  // namespace

SearchOptions read_options(const std::vector<std::string>& arguments, Host& host) {
    const SearchVerb verb = verb_of(arguments);
    const Options options = options_of_a_search(verb, arguments, host);
    refuse_named(options, {"clusterOnScanline", "workingDir"}, "No setting stands for it. Drop it, or use run_search.");
    SearchOptions read = options.naming_options([&] {
        return SearchOptions{verb.read_settings(options, host), read_run_options(options)};
    });
    read.run.checkpoint = options.path("fnameChkPoint");
    return read;
}

SearchSettings recorded_settings(const Result& result, const std::vector<std::string>& overrides, Host& host) {
    std::vector<std::string> arguments = recorded_arguments(result);
    const SearchVerb verb = verb_of(arguments);
    // An option file would yield to the header's options, so its values are spelled out.
    const Options replaced(verb.usage, overrides, resolver_of(host));
    for (const auto& [name, value] : replaced.given_values()) arguments.push_back(fmt::format("--{}={}", name, value));
    const Options options(verb.usage, std::span(arguments).subspan(1), resolver_of(host));
    SearchSettings settings = options.naming_options([&] { return verb.read_settings(options, host); });

    const RunFacts facts = facts_of(result, {});
    if (!settings.grid.reference_time && facts.reference_time > GpsTime{})
        settings.grid.reference_time = facts.reference_time;
    // The patterns may match more SFTs than the search had: later ones, or those that a SearchPlan's Sfts left out.
    const std::optional<double> sft_seconds = number_within(result.field("SFT length"), 0, 1e9);
    const bool same_data = std::ranges::none_of(replaced.given_values(), [&](const auto& option) {
        constexpr std::string_view of_times[] = {"minStartTime", "maxStartTime", "minStartTime1", "maxStartTime1",
                                                 "segmentList",  "tStack",       "nStacksMax"};
        return option.first == verb.sfts_option || std::ranges::count(of_times, option.first) > 0;
    });
    if (same_data && facts.start && facts.end && sft_seconds) {
        settings.files.min_start = *facts.start;
        settings.files.max_start = *facts.end + (1e-6 - *sft_seconds);
    }
    return settings;
}

void run_search(const std::vector<std::string>& arguments, Host& host) {
    const FileGuard guard;
    const SearchVerb verb = verb_of(arguments);
    const Options options = options_of_a_search(verb, arguments, host);
    options.naming_options([&] { run_search_command(verb.read(options, host, Toplist::in_file), options, host); });
}

struct SearchPlan::Parts {
    Options options;
    SearchCommand command;
    std::shared_ptr<FileGuard::Record> files = FileGuard::current();  ///< Those that the plan read
};

SearchPlan::SearchPlan(const Sfts& sfts, const std::vector<std::string>& arguments, Host& host) {
    const FileGuard guard;
    const SearchVerb verb = verb_of(arguments);
    std::vector<std::string> words = arguments;
    words.push_back(fmt::format("--{}={}", verb.sfts_option, sfts.origin()));  // For the results' header
    const Options options = options_of_a_search(verb, words, host);
    refuse_named(options, {"shard"}, "That gives no toplists, so only the program and run_search take it.");
    SearchCommand command = options.naming_options([&] { return verb.read(options, host, Toplist::in_memory); });
    if (command.settings.files.min_start != GpsTime{} || command.settings.files.max_start != end_of_time)
        fail(ExitCode::usage,
             "the range of the SFTs' times is not an option here. Give it to the constructor of Sfts.");
    command.settings.sfts = sfts;
    command.problem = options.naming_options(
        [&] { return Search(command.settings, read_run_options(options), host).shared_problem(); });
    for (const Output& output : command.outputs) note_output(host.resolve(output.name));
    for (const TimingFile& file : command.timing_files) note_output(file.path);
    for (const char* option : {"stats-json", "fnameChkPoint"}) note_output(options.path(option));
    parts_ = std::make_shared<const Parts>(Parts{options, std::move(command)});
}

std::uint64_t SearchPlan::templates() const { return parts_->command.problem->plan().bank().templates(); }
std::uint64_t SearchPlan::chunks() const { return parts_->command.problem->plan().chunks(); }

std::vector<Result> SearchPlan::run(Host& host) const {
    const FileGuard guard(parts_->files);
    const Options options = parts_->options.resolved_by(resolver_of(host));
    std::vector<Result> results;
    const auto keep = [&](Search& search, const Snapshot& snapshot, std::string_view header) {
        for (const TableMaker& table : parts_->command.toplists)
            results.push_back(table_result(header, table(search, snapshot), Digits::as_in_files));
    };
    options.naming_options([&] { run_search_command(parts_->command, options, host, keep); });
    return results;
}

std::vector<TwoF> two_f(const Sfts& sfts, std::span<const Template> templates, GpsTime reference_time,
                        const std::vector<std::string>& arguments, Host& host) {
    const Options options({.verb = "coherent", .groups = {data_options(), device_options()}}, arguments,
                          resolver_of(host));
    const Evaluation found = options.naming_options([&] {
        SearchSettings settings;
        settings.sfts = sfts;
        settings.coherent = true;
        read_data_options(options, host, settings);
        // A search takes at least 32 bins a side: the signal's own and 31 more.
        settings.method.least_terms = std::max(settings.method.least_terms, 31);
        return Context(read_device_options(options))
            .evaluate(settings, templates, reference_time, {.per_detector = true}, host);
    });
    std::vector<TwoF> values(templates.size());
    const auto detectors = std::ssize(found.detectors);
    for (auto own = found.detector_two_f.begin(); TwoF & value : values) {
        value = {found.two_f[&value - values.data()], {own, own + detectors}};
        own += detectors;
    }
    return values;
}

}  // namespace cwsearch
