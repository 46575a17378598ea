// What a metric bank would cost and lose, without laying it. Times are rough nanoseconds on one core.
#pragma once

#include "backend/bundle_choice.hpp"
#include "bank/metric_bank.hpp"
#include "plan/chunking.hpp"

namespace cwsearch {

struct LatticeCosts {
    double nanoseconds = 0;
    double chunk_nanoseconds = 0;
    double chunk_bytes = 0;
    double templates = 0;
    double sky_boxes = 0;
    double loss = 0;  ///< The mean mismatch by the metric
    int dimensions = 0;
    /// Above 1 if a chunk breaks a limit other than that on memory, by this factor.
    double excess = 1;
    /// The steps of all the ranges in frequency, and along each axis of a box. No chunk can use more.
    double frequencies = 1;
    std::array<double, box_axes> steps{};
};

/// For one way of grouping the segments. It looks at a few of the groups, and at the highest band.
class LatticeCostModel {
public:
    LatticeCostModel(const MetricGeometry& geometry, const Observation& observation, const PlanSettings& settings,
                     const MotionLimits& motion, const SegmentGroups& groups);

    LatticeCosts of(const LatticeChoice& choice) const;

private:
    struct SampledGroup {
        GroupMetric group;
        GroupMetric segment;  ///< One of its own
        double count;         ///< Of the groups that it stands for
    };
    struct TileCosts;
    void add_group(const SampledGroup& sampled, const LatticeChoice& choice, const LatticeDesign& design,
                   TileCosts& tile) const;

    const MetricGeometry& geometry_;
    const Observation& observation_;
    const PlanSettings& settings_;
    Method direct_;
    double longest_span_ = 0;
    std::vector<SampledGroup> sampled_;
};

/// What the choice of bundles needs to know of `count` groups like this one.
PooledGroup pooled_group(const GroupMetric& group, const LatticeDesign& design, double count);

}  // namespace cwsearch
