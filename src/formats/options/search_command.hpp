// What `search` and `coherent` do alike once their options are read.
#pragma once

#include "cwsearch/error.hpp"
#include "formats/options/options.hpp"
#include "formats/results/result_file.hpp"
#include "formats/shard/shard.hpp"
#include "run/search.hpp"

namespace cwsearch {

/// One file that a search writes.
struct Output {
    std::filesystem::path name;  ///< As the user gave it, before the host resolves it
    std::function<void(AtomicFile& file, Search& search, const Snapshot& snapshot, std::string_view header)> write;
    /// The same, in the form that `merge` takes. An output without it cannot be sharded.
    std::function<ShardPart(Search& search, const Snapshot& snapshot)> part;
};

using TableMaker = std::function<ResultTable(Search& search, const Snapshot& snapshot)>;

/// A result file named `name` + `suffix`, whose rows have their keys.
Output table_output(const std::string& name, const std::string& suffix, const TableMaker& table);
/// A file named `name` + `suffix`, whose part is all that it takes to write it.
Output part_output(const std::string& name, const std::string& suffix,
                   const std::function<ShardPart(Search& search, const Snapshot& snapshot)>& part);

/// A file that each run adds its timing to.
struct TimingFile {
    std::filesystem::path path;
    void (*append)(const std::filesystem::path& path, const Search& search, double total_seconds);
};

/// Work that follows the search and precedes its files. It keeps what it has in `Search::further_results`.
struct FurtherWork {
    /// Called before the search, so that bad settings fail at once.
    std::function<void(Search& search)> prepare;
    std::function<void(Search& search, const RunSettings& run, const Snapshot& snapshot, std::string_view header)> run;
    /// Where it keeps its progress, given the search's checkpoint. That file goes once the outputs are written.
    std::filesystem::path (*checkpoint)(const std::filesystem::path& search_checkpoint);
};

struct SearchCommand {
    std::string verb;
    SearchSettings settings;
    /// The first one's name is also that of the checkpoint. They appear together, each of them whole.
    std::vector<Output> outputs;
    std::vector<TimingFile> timing_files;
    std::vector<TableMaker> toplists;
    /// If set, it is the plan of `settings`, which is not made again.
    std::shared_ptr<const Problem> problem;
    std::optional<FurtherWork> further_work;
};

/// Where the caller wants the toplists. Those in memory go to files too if an option names them.
enum class Toplist { in_file, in_memory };

/// `search` or `coherent`.
struct SearchVerb {
    Usage usage;
    SearchSettings (*read_settings)(const Options& options, Host& host);
    SearchCommand (*read)(const Options& options, Host& host, Toplist toplist);
    std::string sfts_option;
    std::string result_option;  ///< It names the toplist
};

SearchVerb search_verb_named(std::string_view name);

/// Sees the finished search before its files are written.
using SearchObserver = std::function<void(Search& search, const Snapshot& snapshot, std::string_view header)>;

RunSettings read_run_options(const Options& options);
void run_search_command(const SearchCommand& command, const Options& options, Host& host,
                        const SearchObserver& observe = {});

/// The given options, without those that say which shard this is.
std::vector<std::pair<std::string, std::string>> search_values(const Options& options);

/// Fails now if an output could not be written at the end, or if two outputs are one file.
void require_outputs(const std::vector<std::filesystem::path>& paths);
/// Calls `write` on each file. They appear together, each of them whole.
void write_together(const std::vector<std::filesystem::path>& paths,
                    const std::function<void(std::size_t index, AtomicFile& file)>& write);

/// A few lines on the grid and the method.
std::vector<std::string> describe_plan(const Plan& plan);
/// What --dry-run prints.
std::string describe_needs(const Problem& problem, const RunSettings& run);
/// What this process took to read a search's inputs and plan it, as every run of that search will. It is measured, so
/// it covers sky grids, template lists, SFT headers and whatever else grows with the input.
struct PlanningMemory {
    double held_bytes = static_cast<double>(resident_bytes());
    double peak_bytes = static_cast<double>(peak_resident_bytes());
};
/// The most host memory that a share of a search takes, with this many threads computing on the CPU.
double host_bytes(const Plan& plan, Share share, unsigned threads, const PlanningMemory& planning);
/// The most rows that a share's toplists hold together.
double most_candidates(const Plan& plan, Share share);
/// What --stats-json writes.
std::string stats_json(const Search& search, double output_seconds, double total_seconds);

}  // namespace cwsearch
