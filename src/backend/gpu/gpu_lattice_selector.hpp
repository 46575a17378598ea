#pragma once

#include "backend/gpu/launch_range.hpp"
#include "backend/gpu/launch_size.hpp"
#include "backend/gpu/survivor_store.hpp"
#include "backend/lattice_sweep.hpp"

namespace cwsearch {

/// Drives the kernels that turn a tile's rows of 2F into the candidates of a metric bank.
class GpuLatticeSelector {
public:
    explicit GpuLatticeSelector(Workspace& workspace) : workspace_(workspace), store_(workspace) {}

    /// The tile's rows are on the device, after those of `resident` others.
    void select(const Job& job, int cell, int resident, BandToplists& toplists);

private:
    /// Lines of bundles and positions, each as [first, end).
    using Range = LaunchRange<2>;

    CwTileArguments tile_for(const LatticeSweep& sweep) const;
    void encode(const LatticeSweep& sweep);
    void run(LatticeSweep& sweep);
    /// Returns false if the range must be searched again in parts.
    bool try_range(LatticeSweep& sweep, const Range& range);
    /// Returns how many frequencies share each set.
    int upload_thresholds();

    Workspace& workspace_;
    SurvivorStore store_;
    const Job* job_ = nullptr;
    /// Of the piece of a tile that is being searched.
    int bins_ = 0, skipped_values_ = 0;
    std::uint64_t first_index_ = 0;
    std::int64_t first_value_ = 0;
    BandRun bands_;
    BandToplists* toplists_ = nullptr;
    std::array<LatticeTuning, CW_MAX_LISTS> tunings_;
    LaunchSize launch_size_;
};

}  // namespace cwsearch
