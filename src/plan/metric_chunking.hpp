#pragma once

#include "plan/lattice_planner.hpp"

namespace cwsearch {

/// A search by ranges, with a mean mismatch in `grid` and no steps.
struct MetricRanges {
    GridSettings grid;
    SkyRegion region;
    GpsTime reference_time;
    /// Whether the bank may be laid at the middle of the data instead, if that is cheaper.
    bool may_be_moved = false;
};

/// Lays the bank and cuts it into chunks. Fails if the ranges are impossible, or would cost too much.
std::unique_ptr<Chunking> chunking_of(const MetricRanges& ranges, const Observation& observation,
                                      const PlanSettings& settings);

}  // namespace cwsearch
