#include "plan/lattice_search.hpp"

#include "support/portable_math.hpp"

#include <cmath>

namespace cwsearch {

namespace {

constexpr int box_knobs = box_axes, knobs = box_knobs + 9;
/// With its SFTs and FFTs, a chunk then fits in 96 MiB of a GPU.
constexpr double most_lattice_bytes = 64 << 20;
constexpr double clear_gain = 0.997;

/// Changes one free choice by some steps. False if it would leave its range, or grow beyond what the ranges can use.
bool turn_knob(LatticeChoice& choice, const LatticeCosts& costs, int knob, int steps) {
    const auto scale = [&](double& value, double factor, double least, double most) {
        const double before = value;
        value = std::clamp(std::min(value, most) * portable::pow(factor, steps), std::min(least, most), most);
        return value != before;
    };
    const auto add = [&](int& value, int most) { return (value += steps > 0 ? 1 : -1) >= 0 && value <= most; };
    // It leaves room for the steps to shrink.
    constexpr double ample = 1.5;
    if (knob < box_knobs)
        return costs.steps[knob] > 1 && scale(choice.box[knob], 1.25, 1, std::min(ample * costs.steps[knob], 1e5));
    switch (knob - box_knobs) {
    case 0:
        return scale(choice.tile_bins, 1.25, 200, std::clamp(ample * costs.frequencies, 200.0, 1e5));
    case 1:
        return scale(choice.tiles, 1.5, 1, std::clamp(ample * costs.frequencies / choice.tile_bins + 1, 1.0, 64.0));
    case 2:
        return scale(choice.row_share, 1.3, 0.01, 3);
    case 3:
        return scale(choice.node_share, 1.3, 0.01, 3);
    case 4:
        return add(choice.oversampling_bits, 2);
    case 5:
    case 6:
        return costs.steps[knob - box_knobs - 5] > 1 && add(choice.cell_bits[knob - box_knobs - 5], 3);
    case 7:
        choice.block_length = steps > 0 ? choice.block_length * 2 : choice.block_length / 2;
        return choice.block_length >= 256 && choice.block_length <= 8192;
    default:
        return scale(choice.longest_taper, 1.5, 0.01, 0.1);
    }
}

}  // namespace

LatticeSearch::LatticeSearch(std::shared_ptr<const LatticeCostModel> model, SegmentGroups groups, double wanted)
    : model_(std::move(model)), wanted_(wanted), choice_{.groups = std::move(groups),
                                                         .mismatch = wanted / 6,
                                                         .node_share = 0.5,
                                                         .cell_bits = {2, 1},
                                                         .box = {16, 8, 1, 2, 2, 2},
                                                         .tiles = 4} {
    settle(wanted);
}

void LatticeSearch::settle(double wanted) {
    wanted_ = wanted;
    costs_ = model_->of(choice_);
    constexpr int most_rounds = 40, rounds_upwards = 4;
    for (int round = 0; round < most_rounds; ++round) {
        const bool may_rise = round < rounds_upwards;
        if (costs_.loss <= 1.005 * wanted && (!may_rise || costs_.loss >= 0.99 * wanted)) break;
        // A dimension has no use for more than all of it.
        choice_.mismatch =
            std::min(choice_.mismatch * std::clamp(wanted / costs_.loss, 0.25, may_rise ? 4 : 0.98), wanted);
        costs_ = model_->of(choice_);
    }
    score_ = score_of(costs_);
}

/// What the bank would cost at the mismatch that is wanted. Long chunks leave cores idle and lose more to a stop.
double LatticeSearch::score_of(const LatticeCosts& costs) const {
    const double at_wanted = portable::pow(costs.loss / wanted_, std::max(costs.dimensions, 1) / 2.0);
    // Near-copies of a noise peak fill a toplist, and so raise its threshold. That costs as much as some mismatch.
    const double crowding = portable::pow(costs.templates, 0.1);
    const double too_large = std::max(costs.chunk_bytes / most_lattice_bytes, 1.0) * costs.excess;
    return (costs.nanoseconds + costs.chunk_nanoseconds / 8) * at_wanted * crowding * portable::pow(too_large, 4) *
           (1 + costs.chunk_nanoseconds / 4e10);
}

bool LatticeSearch::try_choice(LatticeChoice trial, double tolerated) {
    LatticeCosts costs = model_->of(trial);
    if (!(score_of(costs) < 1.3 * tolerated * score_)) return false;
    // The score's allowance for another mismatch is rough, and must not pass for a gain.
    if (std::abs(portable::log(costs.loss / wanted_)) > 0.03) {
        trial.mismatch = std::min(trial.mismatch * std::clamp(wanted_ / costs.loss, 0.5, 2.0), wanted_);
        costs = model_->of(trial);
    }
    const double score = score_of(costs);
    if (!(score < tolerated * score_)) return false;
    choice_ = std::move(trial);
    costs_ = costs;
    score_ = score;
    return true;
}

void LatticeSearch::descend() {
    const auto try_turn = [&](int knob, int steps) {
        LatticeChoice trial = choice_;
        return turn_knob(trial, costs_, knob, steps) && try_choice(std::move(trial), clear_gain);
    };
    // Long tiles would take the memory that large boxes need more, so they wait.
    for (const bool with_tiles : {false, true}) {
        constexpr int most_rounds = 30;
        double before = HUGE_VAL;
        for (int round = 0; round < most_rounds && score_ < 0.98 * before; ++round) {
            before = score_;
            for (int knob = 0; knob < knobs; ++knob)
                for (const int steps : {4, 2, -2, -4})
                    if ((!with_tiles && (knob == box_knobs || knob == box_knobs + 1)) || try_turn(knob, steps)) break;
        }
    }
}

void LatticeSearch::wander(int steps) {
    LatticeSearch best = *this;
    for (int step = 0; step < steps;) {
        LatticeChoice trial = choice_;
        for (std::uint64_t turns = 1 + random_() % 3; turns > 0;) {
            LatticeChoice turned = trial;
            const auto knob = static_cast<int>(random_() % knobs);
            if (!turn_knob(turned, costs_, knob, std::array{-3, -2, -1, 1, 2, 3}[random_() % 6])) continue;
            trial = std::move(turned);
            --turns;
        }
        try_choice(std::move(trial), 1.003 + 0.1 * (steps - ++step) / steps);
        if (score_ < clear_gain * best.score_) best = *this;
    }
    best.random_ = random_;
    *this = best;
}

void LatticeSearch::learn_from(const LatticeSearch& other) {
    LatticeSearch trial = *this;
    trial.choice_ = other.choice_;
    trial.choice_.groups = choice_.groups;
    trial.settle(wanted_);
    trial.descend();
    if (trial.score_ < clear_gain * score_) *this = trial;
}

LatticeSearch cheapest_of(std::vector<LatticeSearch>& searches) {
    const auto best = [&]() -> LatticeSearch& {
        return *std::ranges::min_element(searches, {}, &LatticeSearch::score);
    };
    for (LatticeSearch& search : searches) search.descend();
    // A step takes about ten microseconds, and all of them a few percent of the search at most.
    const auto steps = static_cast<int>(std::clamp(best().costs().nanoseconds / 1e7, 10.0, 1000.0));
    for (const auto& [within, length] : {std::pair(10.0, 1), std::pair(1.6, 2), std::pair(1.2, 4)}) {
        const LatticeSearch leader = best();
        for (LatticeSearch& search : searches) {
            if (search.score() > within * leader.score()) continue;
            search.learn_from(leader);
            if (search.score() < 2 * leader.score()) search.wander(length * steps);
        }
    }
    best().settle(best().wanted());
    return best();
}

}  // namespace cwsearch
