// Takes one candidate through longer and longer segments. docs/user/follow-up.md gives the rules.
#pragma once

#include "analysis/follow_up/peaks.hpp"
#include "cwsearch/follow_up.hpp"

namespace cwsearch::following {

/// Where a candidate ended, and why.
struct Outcome {
    Template point;
    Verdict verdict = Verdict::signal;
    std::size_t segments = 0;  ///< Of its last stage
    double two_f = 0;          ///< Summed over those
    /// What the test that dropped it found, and what that had to stay within.
    double value = 0, limit = 0;
};

/// A real signal may lose this share of its 2F to calibration, to the noise estimate and to timing noise.
inline constexpr double model_error = 0.1;

/// What a chi-squared variable exceeds with this probability, after Wilson and Hilferty.
double chi_squared_above(double degrees, double probability);

/// How often Gaussian noise has a peak of coherent 2F in a region: the chance for one template, times the number of
/// cells of the size that such a peak has.
struct NoisePeaks {
    Matrix region, metric;
    double noise_power;  ///< The mean whitened power

    double log_count(double two_f) const;
    double log10_false_alarm(double two_f) const;
    double two_f_at(double false_alarm) const;
};

class Ladder {
public:
    Ladder(const Space& space, DataSet& data, const FollowUpSettings& settings);

    /// Of the whole search, by the metric at one place.
    NoisePeaks noise_peaks(const Neighbourhood& near) const;
    /// A candidate that the SFTs do not cover gets a verdict, and is no error.
    Outcome follow(Pursuit& pursuit, unsigned thread) const;
    /// The highest coherent peak of a signal that is known to lie in `region`, around the pursuit's origin.
    Neighbourhood seek(const Matrix& region, Pursuit& pursuit) const;
    /// The other coherent peaks that the signal at the centre might be. Regular gaps in the data make some.
    std::vector<Peak> side_peaks(const Neighbourhood& near, Pursuit& pursuit) const;
    /// The region around a stage's peak that holds a signal's parameters.
    Matrix region_after(const Neighbourhood& near, const Stage& stage, double two_f) const;

private:
    /// Gives the least 2F with which a peak goes on from a stage.
    using Judge = std::function<double(const Stage& stage, const Template& peak, double two_f)>;

    Outcome attempt(Pursuit& pursuit, unsigned thread) const;
    Matrix first_region(const Neighbourhood& near) const;
    /// Takes each stage from `stage` on, until one falls short. If none does, it gives the highest coherent peaks, and
    /// `near` is at the highest.
    std::vector<Peak> ascend(Neighbourhood& near, std::size_t stage, Matrix region, Pursuit& pursuit, unsigned thread,
                             const Judge& judge) const;
    /// Refines each coherent peak with atoms of its own, and moves `near` to the highest.
    std::vector<Peak> summits(Neighbourhood& near, std::span<const Peak> peaks, Pursuit& pursuit,
                              unsigned thread) const;
    /// About so many of a stage's templates cover the region around one seed.
    double templates_in(const Neighbourhood& near, const Matrix& region, std::size_t stage) const;
    /// The cells of a stage that may go on to the next.
    std::size_t most_seeds(const Neighbourhood& near, const Matrix& region, std::size_t stage,
                           const Effort& effort) const;
    /// The last stage from `first` on that takes few templates, or else `first`.
    std::size_t affordable_stage(const Neighbourhood& near, const Matrix& region, std::size_t seeds,
                                 std::size_t first) const;

    const Space& space_;
    DataSet& data_;
    double false_alarm_;
    double dismissal_per_test_;
    double noise_power_;
    bool keeps_atoms_;  ///< Whether those of the first stage's peak serve the later stages
};

}  // namespace cwsearch::following
