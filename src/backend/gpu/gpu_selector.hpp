#pragma once

#include "backend/gpu/launch_range.hpp"
#include "backend/gpu/launch_size.hpp"
#include "backend/gpu/survivor_store.hpp"

namespace cwsearch {

/// Drives the kernels that turn the resident rows of 2F into candidates.
///
/// It either waits for each launch, or defers: it queues several jobs and then collects for them all, which spares the
/// host most of its waking. It defers only as far as recent jobs had few survivors and left the tuners as they were.
class GpuSelector {
public:
    explicit GpuSelector(Workspace& workspace) : workspace_(workspace), store_(workspace) {}

    /// How many of the first jobs may be deferred until the next `catch_up`. It can be none.
    std::size_t deferrable_jobs(std::span<const Job> jobs, const BandToplists& toplists) const;
    /// Deferred jobs share their toplists.
    void begin(const Job& job, BandToplists& toplists, bool defer);
    /// The rows of the cells [first_cell, end_cell) are on the device.
    void select(int first_cell, int end_cell);
    /// Follows each job that is not deferred, or several that are. Returns false if their survivors overflowed; they
    /// have then at most raised the thresholds.
    bool catch_up();

private:
    /// Cells, bundles, positions and folds, each as [first, end).
    using Range = LaunchRange<4>;

    CwScreenArguments screen_for(const Sweep& sweep, const CwLevel& level, int bounds, int first_cell) const;
    /// Sweeps as many of the cells as there is room to pool, and returns the first that is left.
    int run(Sweep& sweep, int first_cell, int end_cell);
    /// Returns false if the range must be searched again in parts.
    bool try_range(const Sweep& sweep, const CwScreenArguments& screen, const Range& range);
    void launch(const Sweep& sweep, const CwScreenArguments& screen, const Range& range);
    void retune();
    /// Whether the range's templates in bands where a list of the sweep is open are too many to store.
    bool must_overflow(const Sweep& sweep, const Range& range, const CwLevel& level) const;
    void upload_thresholds();

    Workspace& workspace_;
    SurvivorStore store_;
    BandToplists* toplists_ = nullptr;
    bool deferring_ = false;
    const Job* job_ = nullptr;
    std::vector<Thresholds> uploaded_thresholds_;
    std::vector<CwLevel> ladder_;
    int first_resident_cell_ = 0;
    std::array<ScreenTuner, CW_MAX_LISTS> tuners_;
    /// What each tuner has yet to observe.
    std::array<ScreenTuner::Work, CW_MAX_LISTS> work_;
    LaunchSize launch_size_{first_bundles};
    std::size_t most_deferred_jobs_ = 0;
    /// Both since the last `catch_up`.
    int begun_jobs_ = 0;
    bool retuned_ = false;
};

}  // namespace cwsearch
