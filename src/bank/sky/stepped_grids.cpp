// Flat and isotropic grids. Steps are added up, not multiplied, so that rounding picks the same points as in LALPulsar.
#include "bank/sky/layers.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

constexpr std::string_view stepped_remedy = "raise `sky.alpha_step` and `sky.delta_step`, or search a smaller region";

void require_steps(const SkyGridSettings& settings) {
    if (!(settings.alpha_step >= 1e-12 && settings.delta_step >= 1e-12)) {
        fail(ExitCode::usage,
             "`sky.alpha_step` is {:g} and `sky.delta_step` is {:g}; give steps of at least 1e-12 radians",
             settings.alpha_step, settings.delta_step);
    }
}

/// LALPulsar starts no further east than 2 pi, even if the region does.
SkyPosition first_corner(const SkyRegion& region) {
    return {std::min(region.lowest().alpha, 2 * std::numbers::pi), region.lowest().delta};
}

}  // namespace

void lay_flat_grid(const SkyGridSettings& settings, const SkyVisitor& visit) {
    require_steps(settings);
    const SkyPosition low = first_corner(settings.region), high = settings.region.highest();
    require_few_enough((1 + (high.alpha - low.alpha) / settings.alpha_step) *
                           (1 + (high.delta - low.delta) / settings.delta_step),
                       stepped_remedy);
    for (SkyPosition point = low; point.alpha <= high.alpha; point.alpha += settings.alpha_step) {
        for (point.delta = low.delta; point.delta <= high.delta; point.delta += settings.delta_step) {
            if (settings.region.contains(point)) visit(point);
        }
    }
}

void lay_isotropic_grid(const SkyGridSettings& settings, const SkyVisitor& visit) {
    require_steps(settings);
    const SkyPosition low = first_corner(settings.region), high = settings.region.highest();
    constexpr int samples = 64;
    double mean_cosine = 0;
    for (int i = 0; i < samples; ++i) {
        mean_cosine += std::abs(portable::cos(std::lerp(low.delta, high.delta, (i + 0.5) / samples))) / samples;
    }
    require_few_enough((1 + mean_cosine * (high.alpha - low.alpha) / settings.alpha_step) *
                           (1 + (high.delta - low.delta) / settings.delta_step),
                       stepped_remedy);
    for (SkyPosition point = low; point.delta <= high.delta; point.delta += settings.delta_step) {
        const double step = settings.alpha_step / std::abs(portable::cos(point.delta));
        for (point.alpha = low.alpha; point.alpha <= high.alpha; point.alpha += step) {
            if (settings.region.contains(point)) visit(point);
        }
    }
}

}  // namespace cwsearch
