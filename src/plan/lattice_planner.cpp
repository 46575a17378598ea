#include "plan/lattice_planner.hpp"

#include "plan/transforms.hpp"
#include "support/fail.hpp"

#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

/// The mismatch by the metric at which `share_kept` loses this much.
double metric_mismatch(double loss) { return 5 * (std::sqrt(1 - 0.4 * std::log1p(-loss)) - 1); }

/// Groups of up to `size` segments. One ends early at a gap that would make it unusually long.
SegmentGroups groups_of(const Observation& observation, std::size_t size) {
    const std::size_t count = observation.segments.size();
    const auto span_of = [&](std::size_t first, std::size_t end) {
        return observation.segments[end - 1].start - observation.segments[first].start;
    };
    std::vector<double> spans;
    for (std::size_t first = 0; first + size <= count; ++first) spans.push_back(span_of(first, first + size));
    std::ranges::sort(spans);
    SegmentGroups groups;
    for (std::size_t first = 0; first < count; first = groups.back().second) {
        std::size_t end = std::min(first + size, count);
        while (span_of(first, end) > 2 * spans[spans.size() / 2]) --end;
        groups.emplace_back(first, end);
    }
    return groups;
}

std::vector<SegmentGroups> groupings_of(const Observation& observation) {
    constexpr std::size_t fewest_groups = 4;
    const std::size_t count = observation.segments.size();
    std::vector<SegmentGroups> groupings;
    for (std::size_t size = (count - 1) / CW_MAX_GROUPS + 1;
         size <= count && (groupings.empty() || size * fewest_groups <= count); size = std::max(size + 1, size * 3 / 2))
        if (SegmentGroups groups = groups_of(observation, size); groups.size() <= CW_MAX_GROUPS)
            groupings.push_back(std::move(groups));
    if (groupings.empty()) groupings.push_back({{0, count}});
    return groupings;
}

/// Changes one free choice by a step in a direction. False if it would leave its range.
bool move(LatticeChoice& choice, int knob, int direction) {
    const auto scale = [&](double& value, double factor, double least, double most) {
        value *= direction > 0 ? factor : 1 / factor;
        return value >= least * 0.999 && value <= most;
    };
    const auto step = [&](int& value, int most) { return (value += direction) >= 0 && value <= most; };
    constexpr int box_knobs = box_axes;
    if (knob < box_knobs) return scale(choice.box[knob], 1.5, 1, 1e5);
    switch (knob - box_knobs) {
    case 0:
        return scale(choice.tile_bins, 1.5, 200, 1e5);
    case 1:
        return scale(choice.tiles, 2, 1, 64);
    case 2:
        return scale(choice.row_share, 1.6, 0.01, 2);
    case 3:
        return scale(choice.node_share, 1.6, 0.01, 2);
    case 4:
        return step(choice.oversampling_bits, 2);
    case 5:
    case 6:
        return step(choice.cell_bits[knob - box_knobs - 5], 3);
    case 7:
        choice.block_length = direction > 0 ? choice.block_length * 2 : choice.block_length / 2;
        return choice.block_length >= 256 && choice.block_length <= 8192;
    default:
        return scale(choice.longest_taper, 2, 0.01, 0.1);
    }
}
constexpr int knobs = box_axes + 9;

/// A descent through the free choices for one way of grouping the segments.
class Descent {
public:
    Descent(LatticeCostModel model, SegmentGroups groups, double wanted) : model_(std::move(model)), wanted_(wanted) {
        choice_ = {.groups = std::move(groups), .mismatch = wanted / 4, .cell_bits = {1, 1}, .box = {4, 4, 1, 2, 2, 2}};
        settle(wanted);
    }

    const LatticeChoice& choice() const { return choice_; }
    const LatticeCosts& costs() const { return costs_; }
    double score() const { return score_; }

    /// Scales all steps until the bank loses `wanted` by the metric, or a little less.
    void settle(double wanted) {
        wanted_ = wanted;
        costs_ = model_.of(choice_);
        constexpr int most_rounds = 40, rounds_upwards = 4;
        for (int round = 0; round < most_rounds &&
                            (costs_.loss > 1.005 * wanted || (round < rounds_upwards && costs_.loss < 0.99 * wanted));
             ++round) {
            // A dimension has no use for more than all of it.
            choice_.mismatch = std::min(
                choice_.mismatch * std::clamp(wanted / costs_.loss, 0.25, round < rounds_upwards ? 4 : 0.98), wanted);
            costs_ = model_.of(choice_);
        }
        score_ = score_of(costs_);
    }

    void descend_by_single_moves() {
        for (bool moved = true; std::exchange(moved, false);) {
            const double before = score_;
            for (int knob = 0; knob < knobs; ++knob)
                for (const int direction : {1, -1})
                    while (try_moves({{knob, direction}}) || try_moves({{knob, direction}, {knob, direction}}))
                        moved = true;
            settle(wanted_);
            moved &= score_ < 0.99 * before;
        }
    }

    /// At the limit on memory, one thing can only grow if another shrinks.
    void descend_by_pairs() {
        constexpr int most_rounds = 3;
        for (int round = 0; round < most_rounds; ++round) {
            const double before = score_;
            for (int first = 0; first < knobs; ++first)
                for (int second = 0; second < knobs; ++second)
                    for (const int direction : {1, -1})
                        if (first != second && (direction < 0 || first < second))
                            try_moves({{first, 1}, {second, direction}});
            descend_by_single_moves();
            if (score_ > 0.98 * before) break;
        }
    }

private:
    /// What the bank would cost at the mismatch that is wanted. Long chunks leave cores idle and lose more to a stop.
    double score_of(const LatticeCosts& costs) const {
        const double at_wanted = std::pow(costs.loss / wanted_, std::max(costs.dimensions, 1) / 2.0);
        const double too_large = std::max(costs.chunk_bytes / most_chunk_bytes, 1.0) * costs.excess;
        return (costs.nanoseconds + costs.chunk_nanoseconds / 8) * at_wanted * std::pow(too_large, 4) *
               (1 + costs.chunk_nanoseconds / 4e10);
    }

    bool try_moves(std::initializer_list<std::pair<int, int>> moves) {
        LatticeChoice trial = choice_;
        for (const auto& [knob, direction] : moves)
            if (!move(trial, knob, direction)) return false;
        const LatticeCosts costs = model_.of(trial);
        // A clear gain is needed, so that rounding on another machine makes no other choice.
        const double score = score_of(costs);
        if (!(score < 0.997 * score_)) return false;
        choice_ = std::move(trial);
        costs_ = costs;
        score_ = score;
        return true;
    }

    LatticeCostModel model_;
    double wanted_;
    LatticeChoice choice_;
    LatticeCosts costs_;
    double score_ = 0;
};

void require_searchable(const LatticeCosts& costs) {
    constexpr double most_templates = 4e18, most_sky_boxes = 3e6, most_bytes = 4e9;
    if (costs.templates < most_templates && costs.sky_boxes < most_sky_boxes && costs.chunk_bytes < most_bytes &&
        costs.excess < 2)
        return;
    fail(ExitCode::usage,
         "the ranges need about {:.2g} templates and {:.2g} years of one core, which is too much. Raise the mismatch, "
         "shorten "
         "the segments, or narrow the ranges.",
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

    std::vector<Descent> descents;
    for (SegmentGroups& groups : groupings_of(observation)) {
        LatticeCostModel model(geometry, observation, settings, motion, groups);
        descents.emplace_back(std::move(model), std::move(groups), metric_mismatch(mean)).descend_by_single_moves();
    }
    const double least = std::ranges::min_element(descents, {}, &Descent::score)->score();
    for (Descent& descent : descents)
        if (descent.score() < 1.4 * least) descent.descend_by_pairs();
    Descent& best = *std::ranges::min_element(descents, {}, &Descent::score);

    // The metric overstates a large loss, and the best of several near templates loses less than the nearest.
    constexpr int most_rounds = 3;
    for (int round = 0; round < most_rounds; ++round) {
        require_searchable(best.costs());
        const Mismatch found = geometry.lattice.emplace(geometry.model, geometry.orbits, best.choice()).mismatch();
        const double before = best.costs().loss;
        const auto room = [](double allowed, double lost) {
            return metric_mismatch(allowed) / metric_mismatch(std::clamp(lost, 1e-6, 0.999));
        };
        best.settle(before * std::min({room(mean, found.mean), room(worst, found.worst), 2.0}));
        // Larger steps make larger chunks.
        if (best.costs().excess > 1.2) best.descend_by_single_moves();
        const double change = best.costs().loss / before;
        geometry.mean_mismatch = 1 - (1 - base) * share_kept(metric_mismatch(found.mean) * change);
        if (std::abs(std::log(change)) < 0.2) break;
    }
    require_searchable(best.costs());
    geometry.lattice.emplace(geometry.model, geometry.orbits, best.choice());
    return best.costs();
}

}  // namespace cwsearch
