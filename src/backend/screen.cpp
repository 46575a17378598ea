#include "backend/screen.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

constexpr CwBound no_terms{0, 0, 0, {}, infinity};

/// Covers the rounding of both a bound's sum and the statistic's sums, relative to the size of their terms.
float rounding_slack(int segments) { return static_cast<float>(segments + 8) * 0x1p-22F; }

/// `share` of the rival odds is taken from lines in the detectors [first, end), and the rest from noise.
CwBound line_bound(int first, int end, float share, int segments) {
    CwBound bound = no_terms;
    bound.weight = 1 + rounding_slack(segments);
    for (int detector = first; detector < end; ++detector)
        bound.detector_weight[detector] = share / static_cast<float>(end - first);
    return bound;
}

}  // namespace

Sweep::Sweep(const Job& job, std::vector<int> lists)
    : ranking_(&job.ranking), segments_(job.segment_count()), lists_(std::move(lists)) {}

int Sweep::most_bounds(int channels) { return channels == 1 ? 2 : channels <= 4 ? 2 * channels - 1 : channels; }

std::vector<Sweep> Sweep::for_job(const Job& job, const Thresholds& thresholds) {
    std::vector<int> all(job.ranking.lists);
    std::iota(all.begin(), all.end(), 0);
    return for_lists(job, thresholds, all);
}

std::vector<Sweep> Sweep::for_lists(const Job& job, const Thresholds& thresholds, const std::vector<int>& lists) {
    const Ranking& ranking = job.ranking;
    const int segments = job.segment_count();
    if (job.exhaustive) return {Sweep(job, lists)};

    std::vector<Sweep> sweeps;
    Sweep robust(job, {});
    float hot = infinity;
    for (const int list : lists) {
        const CwRank& threshold = thresholds[list];
        Sweep own(job, {list});
        if (threshold.kind == CW_BY_TWO_F) {
            own.bounds_ = {line_bound(0, 0, 0, segments)};
        } else if (threshold.kind == CW_BY_COUNT) {
            // A template must count more segments than the threshold, or as many with as great a sum. Either way,
            // count + sum / (the threshold's sum) is at least the threshold's count + 1.
            own.bounds_ = {no_terms, no_terms};
            own.bounds_[0].count_weight = own.bounds_[1].count_weight = 1;
            own.bounds_[0].weight = threshold.sum > 1e-6F ? (1 + rounding_slack(segments)) / threshold.sum : 0;
        } else if (threshold.kind != CW_BY_BTSGLTL) {
            robust.lists_.push_back(list);
            continue;
        } else {
            // Noise passes 2F = 24 once in 12,000 bins. Such rare bins can be marked in another sweep for free.
            const float least_two_f =
                threshold.statistic - ranking.statistics.transient_odds + ranking.statistics.noise_odds;
            if (least_two_f > 24 && !robust.lists_.empty()) {
                robust.lists_.push_back(list);
                hot = threshold.statistic;
                continue;
            }
            // For any offset, the loudest 2F is at most offset + sum (2F - offset)+.
            own.bounds_ = {line_bound(0, ranking.channels - 1, 1, segments), no_terms};
            own.bounds_[0].offset = 9;
            own.bounds_[1].hot = threshold.statistic;
            if (least_two_f > 16) std::swap(own.bounds_[0], own.bounds_[1]);
        }
        sweeps.push_back(own);
    }
    if (!robust.lists_.empty()) {
        robust.add_robust_bounds(thresholds, hot);
        sweeps.push_back(robust);
    }
    for (Sweep& sweep : sweeps) sweep.choose_codes(thresholds);
    return sweeps;
}

/// The greatest of the rival odds is at least any weighted mean of them, and such a mean is a sum over segments.
void Sweep::add_robust_bounds(const Thresholds& thresholds, float hot) {
    const int detectors = ranking_->channels - 1;
    CwBound noise = line_bound(0, 0, 0, segments_);
    CwBound lines = line_bound(0, detectors, 1, segments_);
    const bool lines_are_stronger =
        strength_of(lines, limit_of(lines, thresholds)) > strength_of(noise, limit_of(noise, thresholds));
    bounds_ = {lines_are_stronger ? lines : noise};
    // A line adds about half as much to 2F as to its own detector's 2F_X, so the lesser share cancels it.
    for (const float share : {1.0F, 0.5F})
        for (int detector = 0; detector < detectors; ++detector)
            if (std::ssize(bounds_) < most_bounds(ranking_->channels))
                bounds_.push_back(line_bound(detector, detector + 1, share, segments_));
    for (CwBound& bound : bounds_) bound.hot = hot;
}

float Sweep::limit_of(const CwBound& bound, const Thresholds& thresholds) const {
    const CwStatistics& statistics = ranking_->statistics;
    // With no other terms, only a hot bin passes.
    if (bound.weight == 0 && bound.count_weight == 0) return 4.0F * static_cast<float>(segments_);
    double least = infinity;
    for (const int list : lists_) {
        const CwRank& threshold = thresholds[list];
        // Hot bins stand for this list, except in the bound that has an offset.
        if (threshold.kind == CW_BY_BTSGLTL && bound.offset == 0) continue;
        double limit = threshold.statistic;
        double size = std::abs(limit);
        const auto add = [&](double term) {
            limit += term;
            size += std::abs(term);
        };
        if (threshold.kind == CW_BY_COUNT) add(std::clamp(double{bound.weight} * threshold.sum, 0.0, 1.0));
        if (threshold.kind == CW_BY_BTSGLTL) add(-statistics.transient_odds - bound.offset);
        if (threshold.kind >= CW_BY_BSGL) {
            const float* priors =
                threshold.kind == CW_BY_BSGL ? statistics.line_prior : statistics.transient_line_prior;
            double noise_share = 1;
            for (int detector = 0; detector + 1 < ranking_->channels; ++detector) {
                if (bound.detector_weight[detector] > 0) add(bound.detector_weight[detector] * priors[detector]);
                noise_share -= bound.detector_weight[detector];
            }
            add(noise_share * statistics.noise_odds);
            size += std::abs(statistics.noise_odds);
        }
        least = std::min(least, std::isfinite(limit) ? limit - 4 * rounding_slack(segments_) * size : -infinity);
    }
    return static_cast<float>(least);
}

void Sweep::choose_codes(const Thresholds& thresholds) {
    const auto segments = static_cast<float>(segments_);
    for (CwBound& bound : bounds_) {
        // A term far below zero vetoes its templates. The floor keeps enough of that, and leaves the codes fine enough.
        if (std::ranges::max(bound.detector_weight) > 0) bound.floor = std::clamp(4000 / segments, 8.0F, 128.0F);
        const float usual_limit = bound.count_weight > 0 ? segments : 4 * segments + 100;
        // Half of the codes' range is left for the limit to rise into.
        const float range = std::max(limit_of(bound, thresholds), usual_limit) + segments * bound.floor;
        bound.scale = 0.5F * CW_GREATEST_CODE / std::min(range, 1e30F);
    }
    tighten(thresholds);
}

Sweep::NoiseTerm Sweep::noise_term(const CwBound& bound) const {
    const std::span weights(bound.detector_weight);
    const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
    const double squares = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
    const double weight = bound.offset > 0 || bound.count_weight > 0 ? 0 : bound.weight;
    const int detectors = std::max(ranking_->channels - 1, 1);
    return {4 * (weight - sum), std::sqrt(8 * std::max(weight * weight - 2 * weight * sum / detectors + squares, 0.0))};
}

double Sweep::strength_of(const CwBound& bound, double limit) const {
    const auto [mean, deviation] = noise_term(bound);
    return (limit - segments_ * mean) / (deviation * std::sqrt(segments_) + 1e-9);
}

std::optional<double> Sweep::strength(const CwBound& bound) const {
    if (bound.count_weight > 0 || bound.offset > 0) return std::nullopt;
    return strength_of(bound, bound.limit / double{bound.scale} - double{bound.floor} * segments_);
}

void Sweep::tighten(const Thresholds& thresholds) {
    for (CwBound& bound : bounds_) {
        const double code = (limit_of(bound, thresholds) + double{bound.floor} * segments_) * bound.scale;
        // Each code may be short by its own rounding, which is under 1/64.
        bound.limit = static_cast<int>(std::clamp<double>(code - segments_ / 64.0 - 1, 0, CW_GREATEST_CODE));
    }
}

void ScreenTuner::Work::operator+=(const Work& more) {
    bounding += more.bounding;
    pooling += more.pooling;
    trying += more.trying;
    trying_after_first_bound += more.trying_after_first_bound;
}

bool ScreenTuner::observe(const Work& work) {
    seen_ += work;
    const double fixed = seen_.bounding + seen_.pooling;
    // Judge on enough work to see rare passes.
    constexpr double enough = 2e5;
    if (fixed + seen_.trying < enough) return false;
    const std::size_t last_level = level_;
    const bool had_all_bounds = all_bounds_;
    all_bounds_ = seen_.trying_after_first_bound > seen_.bounding + 4 * seen_.pooling;
    // A level down adds about half to the bounding, and cuts the trying to a fifth.
    const bool raised = std::exchange(just_raised_, false);
    if (seen_.trying > 0.7 * seen_.bounding + 0.25 * seen_.pooling) {
        level_ -= std::min<std::size_t>(level_, seen_.trying > 20 * fixed && had_all_bounds ? 3 : 1);
        if (raised) wait_ = std::exchange(patience_, std::min(2 * patience_, 32));
    } else if (wait_ > 0) {
        --wait_;
    } else if (seen_.trying < 0.1 * seen_.bounding && seen_.bounding > seen_.pooling / 2) {
        level_ = std::min(level_ + (seen_.trying < 1e-3 * seen_.bounding ? 2 : 1), top_level_);
        just_raised_ = true;
        if (raised) patience_ = 2;
    }
    seen_ = {};
    return level_ != last_level || all_bounds_ != had_all_bounds;
}

std::size_t ScreenTuner::level(std::span<const CwLevel> ladder) {
    top_level_ = ladder.size() - 1;
    level_ = std::min(level_, top_level_);
    return level_;
}

}  // namespace cwsearch
