// Exact screens: bounds on the toplists' statistics that discard whole bundles of templates.
#pragma once

#include "backend/bundle_ladder.hpp"

namespace cwsearch {

/// One sweep over the fine grid, which serves some of the toplists. A template can enter them only if it passes every
/// one of the bounds. The first discards most in clean noise, and the others help beside a line.
class Sweep {
public:
    /// The sweeps that serve all lists, each list once.
    static std::vector<Sweep> for_job(const Job& job, const Thresholds& thresholds);
    /// The same for some of the lists. Those of one sweep stay together when their thresholds rise.
    static std::vector<Sweep> for_lists(const Job& job, const Thresholds& thresholds, const std::vector<int>& lists);
    /// The most bounds that a sweep has.
    static int most_bounds(int channels);
    /// The most that a search makes room for. A metric bank's nodes are large, and with one channel one bound does
    /// well.
    static int held_bounds(const Shape& shape) {
        return shape.has_lattice() && shape.geometry.channels == 1 ? 1 : most_bounds(shape.geometry.channels);
    }

    /// Below CW_MAX_LISTS, and the same from job to job.
    int slot() const { return lists_.front(); }
    const std::vector<int>& lists() const { return lists_; }
    const std::vector<CwBound>& bounds() const { return bounds_; }
    struct NoiseTerm {
        double mean, deviation;
    };
    /// Of one segment's term in Gaussian noise. It leaves out counts, and the rare 2F above an offset.
    NoiseTerm noise_term(const CwBound& bound) const;
    /// How many standard deviations of Gaussian noise a bound's limit lies above its mean, if it sums 2F.
    std::optional<double> strength(const CwBound& bound) const;
    /// Raises the bounds' limits, and nothing else, to suit higher thresholds.
    void tighten(const Thresholds& thresholds);

private:
    Sweep(const Job& job, std::vector<int> lists);
    void add_robust_bounds(const Thresholds& thresholds, float hot);
    void choose_codes(const Thresholds& thresholds);
    double strength_of(const CwBound& bound, double limit) const;
    float limit_of(const CwBound& bound, const Thresholds& thresholds) const;

    const Ranking* ranking_;
    int segments_;
    std::vector<int> lists_;
    std::vector<CwBound> bounds_;
};

/// Chooses a sweep's level from the work that the last ones caused. No choice changes the candidates.
class ScreenTuner {
public:
    /// Costs in sums over the segments.
    struct Work {
        double bounding = 0;
        double pooling = 0;  ///< For one bound
        double trying = 0;
        double trying_after_first_bound = 0;  ///< Had that been the only one

        void operator+=(const Work& more);
    };

    std::size_t level(std::span<const CwLevel> ladder);
    std::size_t bounds(const Sweep& sweep) const {
        return all_bounds_ ? sweep.bounds().size() : std::min<std::size_t>(sweep.bounds().size(), 1);
    }
    /// Returns whether the level or the bounds have changed.
    bool observe(const Work& work);

private:
    std::size_t level_ = 0;
    std::size_t top_level_ = 0;
    bool all_bounds_ = false;
    Work seen_;
    bool just_raised_ = false;
    /// Judgements to wait before the level is raised, and how many the next failed raise will cost.
    int wait_ = 0;
    int patience_ = 2;
};

}  // namespace cwsearch
