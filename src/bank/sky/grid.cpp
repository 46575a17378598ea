#include "bank/sky/grid.hpp"

#include "bank/sky/layers.hpp"
#include "support/fail.hpp"

#include <algorithm>

namespace cwsearch {
namespace {

/// Points [first, end) of a whole grid.
struct PointRange {
    std::int64_t first, end;
};

PointRange selected_points(const SkyGridSettings& settings, std::int64_t total) {
    if (total == 0) {
        fail(ExitCode::usage,
             "no grid point lies in the sky region; check its corners, or lower `sky.alpha_step` and `sky.delta_step`");
    }
    if (settings.partitions > total) {
        fail(ExitCode::usage, "`sky.partitions` is {}, but the sky grid has only {} points; ask for fewer partitions",
             settings.partitions, total);
    }
    // The first partitions take one more point each, until the remainder is used up.
    const std::int64_t partitions = std::max<std::int64_t>(settings.partitions, 1);
    const auto start_of = [&](std::int64_t index) {
        return index * (total / partitions) + std::min(index, total % partitions);
    };
    const PointRange range{start_of(settings.partition_index), start_of(settings.partition_index + 1)};
    if (!settings.point_index) return range;
    if (*settings.point_index < 0 || *settings.point_index >= range.end - range.first) {
        fail(ExitCode::usage, "`sky.point_index` is {}; give an index from 0 to {}", *settings.point_index,
             range.end - range.first - 1);
    }
    return {range.first + *settings.point_index, range.first + *settings.point_index + 1};
}

void require_partition(const SkyGridSettings& settings) {
    if (settings.partitions < 0 || settings.partition_index < 0 ||
        settings.partition_index >= std::max<std::int64_t>(settings.partitions, 1)) {
        fail(ExitCode::usage,
             "`sky.partition_index` is {} and `sky.partitions` is {}; give an index from 0 to below the number",
             settings.partition_index, settings.partitions);
    }
}

}  // namespace

void require_few_enough(double points, std::string_view remedy) {
    if (points <= most_sky_points) return;
    fail(ExitCode::usage, "the sky grid would have about {:.2g} points, and the limit is {:.0e}; {}", points,
         static_cast<double>(most_sky_points), remedy);
}

std::vector<SkyPosition> sky_grid(const SkyGridSettings& settings, const SkyMetricInput& metric_input,
                                  const std::function<void()>& check_cancel) {
    require_partition(settings);
    std::vector<SkyPosition> listed;
    if (settings.type == SkyGridType::file) {
        listed = read_sky_grid(settings.file);
    } else if (settings.region.is_point()) {
        listed = settings.region.vertices();
    }
    const auto lay = [&](const SkyVisitor& visit) {
        if (!listed.empty()) {
            std::ranges::for_each(listed, visit);
        } else if (settings.type == SkyGridType::flat) {
            lay_flat_grid(settings, visit);
        } else if (settings.type == SkyGridType::isotropic) {
            lay_isotropic_grid(settings, visit);
        } else {
            lay_metric_grid(settings, metric_input, visit);
        }
    };

    std::int64_t total = 0;
    constexpr std::int64_t points_per_check = 1 << 14;
    lay([&](SkyPosition) {
        if (++total % points_per_check == 0) check_cancel();
    });
    const PointRange range = selected_points(settings, total);
    std::vector<SkyPosition> points;
    points.reserve(range.end - range.first);
    std::int64_t index = 0;
    lay([&](SkyPosition point) {
        if (index >= range.first && index < range.end) points.push_back(point);
        if (++index % points_per_check == 0) check_cancel();
    });
    return points;
}

}  // namespace cwsearch
