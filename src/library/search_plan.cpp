#include "cli/search_command.hpp"
#include "cwsearch/search.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"

namespace cwsearch {

namespace {

/// Adds the option that names the SFTs.
std::vector<std::string> naming(const Sfts& sfts, const Usage& usage, std::vector<std::string> words) {
    for (const OptionGroup& group : usage.groups)
        for (const OptionSpec& spec : group.options)
            if (spec.value == "PATTERNS") words.push_back(fmt::format("--{}={}", spec.name, sfts.origin()));
    return words;
}

constexpr std::string_view options_without_toplists[] = {"shard", "dry-run", "countTemplates", "outputGrid"};

}  // namespace

struct SearchPlan::Parts {
    Options options;
    SearchCommand command;  ///< With only the outputs that are to be written
    std::vector<Output> toplists;
    std::uint64_t templates = 0;
    std::uint64_t chunks = 0;
};

SearchPlan::SearchPlan(const Sfts& sfts, const std::vector<std::string>& arguments) {
    static Host silent;
    const FileGuard guard;
    const SearchVerb verb = search_verb_named(arguments.empty() ? "" : arguments[0]);
    std::vector<std::string> words = naming(sfts, verb.usage, {arguments.begin() + 1, arguments.end()});
    const bool to_files = Options(verb.usage, words).given(verb.result_option);
    if (!to_files) words.push_back(fmt::format("--{}=toplist", verb.result_option));
    auto parts = std::make_shared<Parts>(Parts{{verb.usage, words}});
    const Options& options = parts->options;
    for (const auto& [name, value] : options.given_values())
        if (std::ranges::count(options_without_toplists, name) > 0)
            options.reject(name, "That gives no toplists, so only the program takes it.");
    SearchCommand& command = parts->command = verb.read(options, silent);
    const SftFiles& catalog = command.settings.files;
    if (catalog.min_start != CatalogOptions().min_start || catalog.max_start != CatalogOptions().max_start)
        fail(ExitCode::usage,
             "the range of the SFTs' times is not an option here. Give it to the constructor of Sfts.");
    command.settings.sfts = sfts;

    Search search(command.settings, read_run_options(options), silent);
    parts->templates = search.plan().bank().templates();
    parts->chunks = search.plan().chunks();
    for (const Output& output : std::exchange(command.outputs, {})) {
        const bool is_table = output.part && output.part(search, {}).layout.kind == ShardPart::Kind::table;
        if (is_table) parts->toplists.push_back(output);
        if (!is_table || to_files) command.outputs.push_back(output);
    }
    if (parts->toplists.empty())
        fail(ExitCode::usage, "only the program gives the rows of --clusterOnScanline. Drop the option.");
    for (const Output& output : command.outputs) note_output(output.name);
    for (const TimingFile& file : command.timing_files) note_output(file.path);
    for (const char* option : {"stats-json", "fnameChkPoint"}) note_output(options.path(option));
    parts_ = std::move(parts);
}

std::uint64_t SearchPlan::templates() const { return parts_->templates; }
std::uint64_t SearchPlan::chunks() const { return parts_->chunks; }

std::vector<Result> SearchPlan::run(Host& host) const {
    std::vector<Result> results;
    run_search_command(parts_->command, parts_->options, host,
                       [&](Search& search, const Snapshot& snapshot, std::string_view header) {
                           for (const Output& output : parts_->toplists)
                               results.push_back(output.part(search, snapshot).result(header, output.name.string()));
                       });
    return results;
}

std::vector<Result> SearchPlan::run() const {
    Host silent;
    return run(silent);
}

}  // namespace cwsearch
