// The sky positions of a search. docs/user/sky-grids.md describes the kinds.
#pragma once

#include "bank/sky/metric.hpp"
#include "bank/sky/region.hpp"

#include <filesystem>
#include <functional>
#include <optional>

namespace cwsearch {

/// Grids with more points, before partitioning, are refused.
inline constexpr std::int64_t most_sky_points = 100'000'000;

/// Returns at least one point. `metric_input` is used for a metric grid alone.
/// Coordinates are as laid or read, as HierarchSearchGCT reports them; ComputeFstatistic_v2 reports them `normalised`.
/// `check_cancel` is called often, and throws to abandon the work.
std::vector<SkyPosition> sky_grid(
    const SkyGridSettings& settings, const SkyMetricInput& metric_input = {},
    const std::function<void()>& check_cancel = [] {});

}  // namespace cwsearch
