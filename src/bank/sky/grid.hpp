// The sky positions of a search. docs/sky-grids.md describes the kinds.
#pragma once

#include "bank/sky/metric.hpp"
#include "bank/sky/region.hpp"

#include <filesystem>
#include <functional>
#include <optional>

namespace cwsearch {

/// The values are those of --gridType1 and --gridType.
enum class SkyGridType { flat = 0, isotropic = 1, metric = 2, file = 3 };

struct SkyGridSettings {
    SkyGridType type = SkyGridType::metric;
    SkyRegion region;                         ///< A file is taken whole, whatever the region, as in LALPulsar
    std::filesystem::path file;               ///< For SkyGridType::file
    double alpha_step = 0.001;                ///< [rad], for flat and isotropic grids
    double delta_step = 0.001;                ///< [rad]
    double mismatch = 0.3;                    ///< For the metric grid: the largest loss of SNR^2 to the sky offset
    std::int64_t partitions = 0;              ///< --numSkyPartitions; 0 keeps the whole grid
    std::int64_t partition_index = 0;         ///< --partitionIndex
    std::optional<std::int64_t> point_index;  ///< --skyPointIndex, counted within the partition
};

/// Grids with more points, before partitioning, are refused.
inline constexpr std::int64_t most_sky_points = 100'000'000;

/// Returns at least one point. `metric_input` is used for a metric grid alone.
/// Coordinates are as laid or read, as HierarchSearchGCT reports them; ComputeFstatistic_v2 reports them `normalised`.
/// `check_cancel` is called often, and throws to abandon the work.
std::vector<SkyPosition> sky_grid(
    const SkyGridSettings& settings, const SkyMetricInput& metric_input = {},
    const std::function<void()>& check_cancel = [] {});

}  // namespace cwsearch
