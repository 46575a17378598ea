// A search as a folder of jobs, one for each shard, that a batch system can take. docs/user/clusters.md describes it.
#pragma once

#include "run/problem.hpp"

namespace cwsearch {

/// What to request for each job, margins included.
struct JobNeeds {
    unsigned threads = 1;
    bool gpu = false;
    double core_seconds = 0;  ///< The plan's estimate for one CPU core, with no margin
    double host_bytes = 0;
    double shard_bytes = 0;
    double merge_bytes = 0;  ///< Host memory of the merge

    /// The shard, and three checkpoints while one is being written.
    double written_bytes() const { return 4 * shard_bytes; }
};

struct Campaign {
    std::filesystem::path folder;   ///< Absolute
    std::string name;               ///< Letters, digits, '-' and '_'
    std::filesystem::path program;  ///< cwsearch, as the jobs find it
    std::string verb;
    std::string backend;  ///< The search's, by name
    std::uint64_t jobs = 1;
    JobNeeds needs;

    /// Where the user's relative names start.
    std::filesystem::path working_folder;
    /// The options of the merge, which name the results.
    std::vector<std::string> merge_options;

    void write(const std::filesystem::path& file, std::string_view text) const;
    void write_script(const std::filesystem::path& file, std::string_view text) const;
    /// A shell command that succeeds if the machine has a GPU that the jobs can use.
    std::string gpu_test() const;
    /// A script that merges the files in shards/. `place` is a shell word for the campaign's folder.
    std::string merge_script(std::string_view directives = {},
                             std::string_view place = R"sh("$(dirname "$0")")sh") const;
};

/// For jobs that do not see this file system: an option file, search.cfg, and the files that it names but for SFTs.
using JobInputs = std::map<std::string, std::string>;

/// Jobs read the user's files in place, with `options`.
void write_slurm_campaign(const Campaign& campaign, std::span<const std::string> options);
/// A job stops after `checkpoint_seconds` so that HTCondor can fetch its checkpoint.
void write_htcondor_campaign(const Campaign& campaign, const Problem& problem, const JobInputs& files,
                             std::int64_t checkpoint_seconds);
void write_boinc_campaign(const Campaign& campaign, const Problem& problem, const JobInputs& files);

/// One word for a POSIX shell, whatever it holds.
std::string shell_word(std::string_view text);
/// Each word after a blank, on a line of its own.
std::string shell_words(std::span<const std::string> words);

inline std::int64_t whole_mebibytes(double bytes) { return static_cast<std::int64_t>(bytes / (1 << 20)) + 1; }

}  // namespace cwsearch
