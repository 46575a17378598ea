#include "plan/lattice_planner.hpp"

#include "plan/lattice_search.hpp"
#include "plan/transforms.hpp"
#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

/// The mismatch by the metric at which `share_kept` loses this much.
double metric_mismatch(double loss) { return 5 * (std::sqrt(1 - 0.4 * portable::log1p(-loss)) - 1); }

/// Each takes the segments that end within `span` of its start, and at least one [s].
SegmentGroups groups_within(const Observation& observation, double span) {
    const std::vector<TimeSpan>& segments = observation.segments;
    SegmentGroups groups;
    for (std::size_t first = 0; first < segments.size(); first = groups.back().second) {
        std::size_t end = first + 1;
        while (end < segments.size() && segments[end].end - segments[first].start <= span) ++end;
        groups.emplace_back(first, end);
    }
    return groups;
}

/// A group's nodes grow in number as a power of its span, so the longest is made as short as it can be.
SegmentGroups groups_of(const Observation& observation, std::size_t most) {
    std::int64_t least_seconds = 0, enough_seconds = std::int64_t{1} << 32;
    while (least_seconds < enough_seconds) {
        const std::int64_t middle = (least_seconds + enough_seconds) / 2;
        if (groups_within(observation, static_cast<double>(middle)).size() <= most)
            enough_seconds = middle;
        else
            least_seconds = middle + 1;
    }
    return groups_within(observation, static_cast<double>(enough_seconds));
}

std::vector<SegmentGroups> groupings_of(const Observation& observation) {
    std::vector<SegmentGroups> groupings;
    for (const std::size_t most : {3, 4, 5, 6, 8, 11, 15, 22, CW_MAX_GROUPS})
        if (SegmentGroups groups = groups_of(observation, most);
            groupings.empty() || groups.size() > groupings.back().size())
            groupings.push_back(std::move(groups));
    return groupings;
}

void require_searchable(const LatticeCosts& costs) {
    constexpr double most_templates = 4e18, most_sky_boxes = 3e6, most_bytes = 4e9;
    if (costs.templates < most_templates && costs.sky_boxes < most_sky_boxes && costs.chunk_bytes < most_bytes &&
        costs.excess < 2)
        return;
    fail(ExitCode::usage,
         "the ranges need about {:.2g} templates and {:.2g} years of one core, which is too much. Raise the mismatch, "
         "shorten the segments, or narrow the ranges.",
         costs.templates, costs.nanoseconds / 1e9 / 3.156e7);
}

}  // namespace

double loss_of_method(const Observation& observation, const MotionLimits& motion, double frequency, int guard) {
    // The kernel's tails beyond the guard, and the mean over time of what a linear phase within an SFT loses.
    return 2 / (std::numbers::pi * std::numbers::pi * guard) +
           linear_time_loss(observation.sft_seconds, frequency, motion.acceleration) / 2;
}

LatticeCosts lay_lattice(MetricGeometry& geometry, const Observation& observation, const PlanSettings& settings,
                         const MotionLimits& motion) {
    const GridSettings& asked = geometry.model.settings();
    const double base = loss_of_method(observation, motion, asked.spins[0].first + asked.spins[0].band / 2,
                                       std::max(settings.least_terms, usual_guard));
    const double mean = std::max(1 - (1 - asked.mean_mismatch) / (1 - base), asked.mean_mismatch / 2);
    const double worst = std::min(2 * asked.mean_mismatch + 0.06 - base, 0.999);

    std::vector<LatticeSearch> searches;
    for (SegmentGroups& groups : groupings_of(observation))
        searches.emplace_back(std::make_shared<const LatticeCostModel>(geometry, observation, settings, motion, groups),
                              std::move(groups), metric_mismatch(mean));
    LatticeSearch best = cheapest_of(searches);

    // The metric overstates a large loss, and the best of several near templates loses less than the nearest.
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds; ++round) {
        require_searchable(best.costs());
        // With 512 the mean is good to 2% of itself. The first round only finds its size.
        const int signals = round == 0 ? 96 : 512;
        const Mismatch found =
            geometry.lattice.emplace(geometry.model, geometry.orbits, best.choice()).mismatch(signals);
        const double before = best.costs().loss;
        const auto room = [](double allowed, double lost) {
            return metric_mismatch(allowed) / metric_mismatch(std::clamp(lost, 1e-6, 0.999));
        };
        best.settle(before * std::min({room(mean, found.mean), room(worst, found.worst), 2.0}));
        const double change = best.costs().loss / before;
        geometry.mean_mismatch = 1 - (1 - base) * share_kept(metric_mismatch(found.mean) * change);
        // Other steps favour other choices, and larger ones may break a chunk's limits.
        const bool is_near = std::abs(portable::log(change)) < 0.15;
        const bool is_too_large = best.costs().excess > 1.2;
        if (is_too_large || (round == 0 && !is_near)) {
            best.descend();
            best.settle(best.wanted());
        } else if (is_near && round > 0) {
            break;
        }
    }
    require_searchable(best.costs());
    geometry.lattice.emplace(geometry.model, geometry.orbits, best.choice());
    return best.costs();
}

}  // namespace cwsearch
