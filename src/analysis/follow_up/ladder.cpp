#include "analysis/follow_up/ladder.hpp"

#include "cwsearch/error.hpp"
#include "physics/significance.hpp"

#include <gsl/gsl_cdf.h>

#include <algorithm>
#include <numbers>

namespace cwsearch::following {

namespace {

/// The mismatch in the search's own segments within which a candidate's signal is sought.
constexpr double first_mismatch = 2;
/// No later region is smaller.
constexpr double least_mismatch = 0.1;
/// Stages are skipped while a region takes fewer templates than this.
constexpr double few_templates = 2000;
/// A coherent peak that has this share of the 2F that it needs is looked at more closely.
constexpr double near_miss = 0.85;

double degrees_of(const Stage& stage) { return 4 * static_cast<double>(segments_in(stage)); }

}  // namespace

double chi_squared_above(double degrees, double probability) {
    if (degrees <= 0) return 0;
    const double variance = 2 / (9 * degrees);
    return degrees *
           std::pow(std::max(1 - variance + gsl_cdf_ugaussian_Qinv(probability) * std::sqrt(variance), 0.0), 3);
}

// A peak of height 2F falls as exp(-2F mismatch / 2), which makes 2F / 2 pi cells in each squared unit of the metric.
double NoisePeaks::log_count(double two_f) const {
    const double f = two_f / noise_power / 2;
    return std::log1p(f) - f + log_cells(region, metric, std::max(f, 1.0) / std::numbers::pi);
}

double NoisePeaks::log10_false_alarm(double two_f) const {
    const double count = log_count(two_f);
    return (count < -30 ? count : std::log(-std::expm1(-std::exp(count)))) / std::numbers::ln10;
}

double NoisePeaks::two_f_at(double false_alarm) const {
    if (false_alarm >= 1) return 0;
    double two_f = 50;
    for (int round = 0; round < 8; ++round)
        two_f = std::max(two_f + 2 * (log_count(two_f) - std::log(-std::log1p(-false_alarm))), 0.0);
    return two_f;
}

Ladder::Ladder(const Space& space, DataSet& data, const FollowUpSettings& settings)
    : space_(space), data_(data), false_alarm_(settings.false_alarm),
      // Half of the rate goes to the two tests of each stage, and half to those of the survivors.
      dismissal_per_test_(settings.false_dismissal / 4 / static_cast<double>(data.stages().size())),
      noise_power_(data.settings().noise.assumed.empty() ? mean_whitened_power(data.settings().noise.median_bins) : 1) {
}

NoisePeaks Ladder::noise_peaks(const Neighbourhood& near) const {
    return {space_.searched(), near.metric(data_.stages().back()), noise_power_};
}

// Noise moves a peak by a mismatch of (rho^2 + 4 N) / rho^4 in each dimension, for N segments.
Matrix Ladder::region_after(const Neighbourhood& near, const Stage& stage, double two_f, const Effort& effort) const {
    constexpr double missed_share = 1e-5;
    const double signal = std::max(two_f - degrees_of(stage), 1.0);
    const double mismatch =
        chi_squared_above(static_cast<double>(space_.size()), missed_share) * two_f / signal / signal;
    return plus_scaled(space_.prior(), 1 / std::clamp(mismatch, least_mismatch, effort.most_mismatch),
                       near.metric(stage));
}

std::size_t Ladder::affordable_stage(const Neighbourhood& near, const Matrix& region, std::size_t first) const {
    const std::vector<Stage>& stages = data_.stages();
    const double density = std::pow(box_side_per_semi_axis / quick_effort.spacing, 2);
    while (first + 1 < stages.size() &&
           log_cells(region, near.metric(stages[first + 1]), density) < std::log(few_templates))
        ++first;
    return first;
}

void Ladder::ascend(Neighbourhood& near, std::size_t stage, Matrix region, Pursuit& pursuit, unsigned thread,
                    const Judge& judge) const {
    std::vector<Peak> peaks{{near.centre(), 0}};
    const auto move_to_peak = [&](const Stage& segments, const Matrix& within) {
        pursuit.check_cancel();
        peaks = find_peaks(near, segments, within, peaks, pursuit);
        near = Neighbourhood(space_, data_, thread, peaks.front().point);
        return summed_two_f(near.atoms(), segments);
    };
    for (;; stage = affordable_stage(near, region, stage + 1)) {
        const Stage& segments = data_.stages()[stage];
        double two_f = move_to_peak(segments, region);
        if (segments_in(segments) == 1) {
            if (two_f < near_miss * judge(segments, two_f)) return;
            for (const double loss : {0.1 * two_f, 2.0}) {
                peaks.resize(1);
                const double mismatch = (loss + 1) / (two_f + 1);
                two_f = move_to_peak(segments, plus_scaled(space_.prior(), 1 / mismatch, near.metric(segments)));
            }
            judge(segments, two_f);
            return;
        }
        const double least = judge(segments, two_f);
        if (two_f < least) return;
        // The peaks' values are from merged atoms, and so compare only with each other.
        const double least_seed = peaks.front().two_f - std::min(pursuit.effort.seed_margin, two_f - least);
        std::erase_if(peaks, [&](const Peak& peak) { return peak.two_f < least_seed; });
        peaks.resize(std::min(peaks.size(), pursuit.effort.most_seeds));
        region = region_after(near, segments, two_f, pursuit.effort);
    }
}

Outcome Ladder::follow(Pursuit& pursuit, unsigned thread) const {
    const Outcome quick = attempt(pursuit, thread);
    // Gaps in the data give a signal side peaks. Noise seldom comes this far, so a closer look costs little.
    const bool hopeless = quick.verdict == Verdict::too_weak && quick.two_f < near_miss * quick.limit;
    if (quick.segments != 1 || hopeless || quick.verdict == Verdict::not_covered) return quick;
    pursuit.effort = thorough_effort;
    const Outcome thorough = attempt(pursuit, thread);
    return thorough.segments == 1 && thorough.two_f > quick.two_f ? thorough : quick;
}

// At a signal's parameters, the sum of 2F over N segments is the coherent 2F plus a chi-squared variable with
// 4 (N - 1) degrees of freedom, however loud the signal is. Both tests follow from that.
Outcome Ladder::attempt(Pursuit& pursuit, unsigned thread) const {
    Outcome outcome{pursuit.origin};
    try {
        Neighbourhood near(space_, data_, thread, pursuit.origin);
        const Stage& first = data_.stages().front();
        const double significant = noise_peaks(near).two_f_at(false_alarm_);
        const double most_noise =
            chi_squared_above(degrees_of(first) + 2 * static_cast<double>(space_.size()), dismissal_per_test_);
        std::optional<double> least_signal;
        const Judge judge = [&](const Stage& stage, double two_f) {
            if (!least_signal) least_signal = (1 - model_error) * (two_f - most_noise);
            const double grown = &stage == &first ? 0 : *least_signal + degrees_of(stage);
            const double hopeful = significant + chi_squared_above(degrees_of(stage) - 4, 1 - dismissal_per_test_);
            outcome = {near.centre(), Verdict::signal, segments_in(stage), two_f, two_f, std::max(grown, hopeful)};
            if (two_f < outcome.limit) outcome.verdict = grown > hopeful ? Verdict::no_growth : Verdict::too_weak;
            return outcome.limit;
        };
        ascend(near, 0, plus_scaled(space_.prior(), 1 / first_mismatch, near.metric(first)), pursuit, thread, judge);
    } catch (const Error& error) {
        if (error.code() != ExitCode::input && error.code() != ExitCode::usage) throw;
        outcome.verdict = Verdict::not_covered;
        outcome.value = outcome.limit = 0;
    }
    return outcome;
}

Neighbourhood Ladder::seek(const Matrix& region, Pursuit& pursuit) const {
    Neighbourhood near(space_, data_, 0, pursuit.origin);
    ascend(near, affordable_stage(near, region, 0), region, pursuit, 0, [](const Stage&, double) { return 0.0; });
    return near;
}

}  // namespace cwsearch::following
