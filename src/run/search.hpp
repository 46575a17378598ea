#pragma once

#include "checkpoint/store.hpp"
#include "run/device_pool.hpp"
#include "run/problem.hpp"
#include "support/stopwatch.hpp"

#include <any>

namespace cwsearch {

/// What one run of a search did. Times are on the wall clock, but for the devices' own.
struct RunReport {
    std::vector<DeviceReport> devices;
    unsigned threads = 0;
    double plan_seconds = 0;
    double load_seconds = 0;
    double search_seconds = 0;
    double recalc_seconds = 0;
    double check_seconds = 0;
    double checkpoint_seconds = 0;
    /// From the start to the first data being ready.
    double start_seconds = 0;
    std::uint64_t resumed_chunks = 0;
    /// The cores that this process and its drivers used from the end of the first chunk to the end of the last.
    double own_cores = 0;
    double driver_cores = 0;
    StageWork work;
};

/// One search, from its settings to its toplists. Every member throws Error; ExitCode::interrupted if the host stops
/// it.
class Search {
public:
    /// Opens the SFTs and makes the plan. `resources`, if any, must outlive it.
    Search(const SearchSettings& settings, RunSettings run, Host& host, Resources* resources = nullptr);
    /// Another run of a problem that was planned for this share, or for all.
    Search(std::shared_ptr<const Problem> problem, RunSettings run, Host& host, Resources* resources = nullptr);

    const Problem& problem() const { return *problem_; }
    const std::shared_ptr<const Problem>& shared_problem() const { return problem_; }
    Host& host() const { return host_; }
    Resources& resources() const { return resources_; }
    const Plan& plan() const { return problem_->plan(); }
    Share share() const { return run_.share; }
    /// The chunks [first, end) of this shard.
    std::pair<std::uint64_t, std::uint64_t> chunks() const { return plan().chunks_of(run_.share); }
    /// Whether the SFTs are those that an earlier run of this plan had.
    bool has_data(const DataFingerprints& fingerprints);

    /// Searches, or resumes from the checkpoint, and hands the results to `deliver`. The checkpoint goes only once that
    /// has returned. A new checkpoint takes the permissions of `result_file`, if that exists.
    void run(const std::function<void(const Snapshot&)>& deliver, const std::filesystem::path& result_file = {});
    const RunReport& report() const { return report_; }
    /// The whitened data of a slice. The last one is kept.
    std::shared_ptr<const SftData> data_of(std::size_t slice);

    /// Kept for the caller, whose own work on the results may need state for each run.
    std::any further_results;

private:
    Snapshot starting_point();
    std::optional<std::string> objection_to(const Snapshot& snapshot);
    std::optional<std::string> objection_to(const DataFingerprints& fingerprints);
    void search_and_recalculate(Ledger& ledger);
    void work_through(Phase phase, Workplace& workplace, double& seconds);
    std::optional<std::string> describe_dead_data() const;
    void save(Ledger& ledger);
    void tick(Ledger& ledger);

    RunSettings run_;
    Resources own_resources_{0};
    Resources& resources_;
    Host& host_;
    std::optional<Assignment> assignment_;
    Supervisor supervisor_;
    CancelCheck check_cancel_;
    Stopwatch since_start_;
    std::shared_ptr<const Problem> problem_;
    std::optional<CheckpointStore> store_;
    std::size_t loaded_slice_ = 0;
    std::shared_ptr<const SftData> loaded_;
    DataFingerprints data_fingerprints_;
    std::map<std::size_t, DeadData> dead_data_;  ///< Of each slice that was loaded
    Stopwatch since_save_;
    std::uint64_t saved_revision_ = 0;
    bool save_failed_ = false;
    RunReport report_;
};

}  // namespace cwsearch
