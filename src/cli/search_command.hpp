// What `search` and `coherent` do alike once their options are read.
#pragma once

#include "cli/options.hpp"
#include "cwsearch/error.hpp"
#include "results/result_file.hpp"
#include "search/search.hpp"

namespace cwsearch {

/// One file that a search writes.
struct Output {
    std::filesystem::path name;  ///< As the user gave it, before the host resolves it
    std::function<void(AtomicFile& file, Search& search, const Snapshot& snapshot, std::string_view header)> write;
};

struct SearchCommand {
    std::string verb;
    SearchSettings settings;
    /// The first one's name is also that of the checkpoint. They appear together, each of them whole.
    std::vector<Output> outputs;
};

ExitCode run_search_command(const SearchCommand& command, const Options& options, Host& host);

/// A few lines on the grid and the method.
std::vector<std::string> describe_plan(const Plan& plan);
/// What --dry-run prints.
std::string describe_needs(const Problem& problem, const RunSettings& run);
/// What --stats-json writes.
std::string stats_json(const Search& search, double output_seconds, double total_seconds);

}  // namespace cwsearch
