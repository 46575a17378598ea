// The ways to lay a grid. Each hands its points over one by one, so that a partition needs no room for the whole grid.
#pragma once

#include "bank/sky/grid.hpp"

#include <functional>

namespace cwsearch {

using SkyVisitor = std::function<void(SkyPosition)>;

void lay_flat_grid(const SkyGridSettings& settings, const SkyVisitor& visit);
void lay_isotropic_grid(const SkyGridSettings& settings, const SkyVisitor& visit);
void lay_metric_grid(const SkyGridSettings& settings, const SkyMetricInput& input, const SkyVisitor& visit);
std::vector<SkyPosition> read_sky_grid(const std::filesystem::path& file);

/// Fails if a grid of about this size is past the limit.
void require_few_enough(double points, std::string_view remedy);

}  // namespace cwsearch
