#pragma once

#include "backend/gpu/workspace.hpp"
#include "backend/screen.hpp"

namespace cwsearch {

/// Drives the kernels that turn the resident rows of 2F into candidates.
class GpuSelector {
public:
    explicit GpuSelector(Workspace& workspace) : workspace_(workspace) {}

    void begin(const Job& job);
    /// The rows of the cells [first_cell, end_cell) are on the device.
    void select(int first_cell, int end_cell, Toplists& toplists);

private:
    /// Cells, blocks and positions, each as [first, end).
    using Range = std::array<std::pair<int, int>, 3>;

    CwScreenArguments screen_for(const Sweep& sweep, const CwLevel& level, int bounds, int first_cell) const;
    /// Sweeps as many of the cells as there is room to pool, and returns the first that is left.
    int run(Sweep& sweep, int first_cell, int end_cell, Toplists& toplists);
    /// Returns its seconds.
    double launch(const Sweep& sweep, const CwScreenArguments& screen, const Range& range,
                  const Thresholds& thresholds);

    Workspace& workspace_;
    const Job* job_ = nullptr;
    std::vector<CwLevel> ladder_;
    int first_resident_cell_ = 0;
    std::array<ScreenTuner, CW_MAX_LISTS> tuners_;
    /// Blocks to bound in one launch. It follows the measured time, to keep a desktop responsive.
    double blocks_per_launch_ = 1 << 20;
};

}  // namespace cwsearch
