#include "analysis/follow_up/ladder.hpp"

#include "cwsearch/error.hpp"
#include "physics/significance.hpp"

#include <gsl/gsl_cdf.h>

#include <algorithm>
#include <numbers>
#include <numeric>

namespace cwsearch::following {

namespace {

/// The mismatch in the search's own segments within which a candidate's signal is sought.
constexpr double first_mismatch = 2;
/// Stages are skipped while the next takes fewer templates than this.
constexpr double few_templates = 10000;
/// A ball with so many times a lattice's mean mismatch, around each of its points, leaves only small holes.
constexpr double cell_mismatches = 2;
/// A candidate is followed to the end if it may reach this share of the coherent 2F that it needs.
constexpr double near_miss = 0.85;

constexpr std::array<Vector, 1> at_centre{};

double degrees_of(const Stage& stage) { return 4 * static_cast<double>(segments_in(stage)); }

double keep_all(const Stage& /*stage*/, const Template& /*peak*/, double /*two_f*/) { return 0; }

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
      noise_power_(data.settings().noise.assumed.empty() ? mean_whitened_power(data.settings().noise.median_bins) : 1),
      // Within a mismatch of 2 in segments of 24 SFTs, atoms lose under 0.4%.
      keeps_atoms_(data.order().size() >=
                   24 * data.observation().detectors.size() * segments_in(data.stages().front())) {}

NoisePeaks Ladder::noise_peaks(const Neighbourhood& near) const {
    return {space_.searched(), near.metric(data_.stages().back()), noise_power_};
}

Matrix Ladder::first_region(const Neighbourhood& near) const {
    return plus_scaled(space_.prior(), 1 / first_mismatch, near.metric(data_.stages().front()));
}

// Noise moves a peak by a mismatch of (rho^2 + 4 N) / rho^4 in each dimension, for N segments.
Matrix Ladder::region_after(const Neighbourhood& near, const Stage& stage, double two_f) const {
    constexpr double missed_share = 1e-5, least_mismatch = 0.1, most_mismatch = 0.7;
    const double signal = std::max(two_f - degrees_of(stage), 1.0);
    const double mismatch =
        chi_squared_above(static_cast<double>(space_.size()), missed_share) * two_f / signal / signal;
    return plus_scaled(space_.prior(), 1 / std::clamp(mismatch, least_mismatch, most_mismatch), near.metric(stage));
}

double Ladder::templates_in(const Neighbourhood& near, const Matrix& region, std::size_t stage) const {
    const double density = std::pow(box_side_per_semi_axis / quick_effort.spacing, 2);
    return std::exp(log_cells(region, near.metric(data_.stages()[stage]), density));
}

// With few segments a signal stands out from the noise, and is among the very highest cells.
std::size_t Ladder::most_seeds(const Neighbourhood& near, const Matrix& region, std::size_t stage,
                               const Effort& effort) const {
    constexpr double many_segments = 16, most = 2000;
    const double doubt = std::pow(std::min(double(segments_in(data_.stages()[stage])) / many_segments, 1.0), 2);
    const double affordable = std::min(doubt * effort.templates / templates_in(near, region, stage + 1), most);
    return std::max(static_cast<std::size_t>(affordable), effort.least_seeds);
}

std::size_t Ladder::affordable_stage(const Neighbourhood& near, const Matrix& region, std::size_t seeds,
                                     std::size_t first) const {
    while (first + 1 < data_.stages().size() && double(seeds) * templates_in(near, region, first + 1) < few_templates)
        ++first;
    return first;
}

std::vector<Peak> Ladder::summits(Neighbourhood& near, std::span<const Peak> peaks, Pursuit& pursuit,
                                  unsigned thread) const {
    const Stage& whole = data_.stages().back();
    const Matrix metric = near.metric(whole);
    std::vector<Peak> found;
    for (Peak peak : peaks) {
        for (const double loss : {0.1 * peak.two_f, 2.0}) {
            pursuit.check_cancel();
            const Matrix region = plus_scaled(space_.prior(), (peak.two_f + 1) / (loss + 1), metric);
            peak =
                Survey(Neighbourhood(space_, data_, thread, peak.point), whole, region, at_centre, pursuit).peaks()[0];
        }
        Neighbourhood own(space_, data_, thread, peak.point);
        peak.two_f = sum_of(own.atoms()).two_f();
        if (std::ranges::all_of(found, [&](const Peak& other) { return other.two_f < peak.two_f; }))
            near = std::move(own);
        found.push_back(peak);
    }
    return found;
}

std::vector<Peak> Ladder::ascend(Neighbourhood& near, std::size_t stage, Matrix region, Pursuit& pursuit,
                                 unsigned thread, const Judge& judge) const {
    std::vector<Vector> seeds(1);
    for (;; stage = affordable_stage(near, region, seeds.size(), stage + 1)) {
        const Stage& segments = data_.stages()[stage];
        const bool coherent = segments_in(segments) == 1;
        pursuit.check_cancel();
        const Survey survey(near, segments, region, seeds, pursuit);
        std::vector<Peak> peaks = survey.peaks();
        // Merged atoms give too little, so a candidate that passes with them needs no new ones.
        double two_f = peaks.front().two_f, least = 0;
        std::optional<Neighbourhood> moved;
        if (pursuit.effort.recentres || !keeps_atoms_ || stage == 0 || coherent ||
            two_f < (least = judge(segments, peaks.front().point, two_f))) {
            two_f = summed_two_f(moved.emplace(space_, data_, thread, peaks.front().point).atoms(), segments);
            least = judge(segments, moved->centre(), two_f) * (coherent ? near_miss : 1);
        }
        if (two_f < least) return {};

        // The posterior goes as exp(F signal / two_f). The survey's values are from merged atoms, and so compare only
        // with each other. Its points miss a signal by their mismatch.
        const double signal = std::max(two_f - degrees_of(segments), 1.0);
        const double margin = chi_squared_above(double(space_.size()), pursuit.effort.missed_share) * two_f / signal;
        const double lowest = peaks.front().two_f - std::min(margin, two_f - least);
        if (coherent) {
            std::erase_if(peaks, [&](const Peak& peak) { return peak.two_f < lowest - merging_loss * signal; });
            peaks = summits(near, peaks, pursuit, thread);
            judge(segments, near.centre(), sum_of(near.atoms()).two_f());
            return peaks;
        }
        region = plus_scaled(space_.prior(), 1 / (cell_mismatches * survey.mean_mismatch()),
                             (moved ? *moved : near).metric(segments));
        seeds = survey.cells_above(lowest - signal * survey.mean_mismatch(),
                                   most_seeds(moved ? *moved : near, region, stage, pursuit.effort));
        seeds.push_back(near.offset_of(peaks.front().point));
        if (!moved) continue;
        for (Vector& seed : seeds) seed = moved->offset_of(near.at(seed));
        near = std::move(*moved);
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
        const Judge judge = [&](const Stage& stage, const Template& peak, double two_f) {
            if (!least_signal) least_signal = (1 - model_error) * (two_f - most_noise);
            const double grown = &stage == &first ? 0 : *least_signal + degrees_of(stage);
            const double hopeful = (segments_in(stage) == 1 ? 1 : near_miss) * significant +
                                   chi_squared_above(degrees_of(stage) - 4, 1 - dismissal_per_test_);
            outcome = {peak, Verdict::signal, segments_in(stage), two_f, two_f, std::max(grown, hopeful)};
            if (two_f < outcome.limit) outcome.verdict = grown > hopeful ? Verdict::no_growth : Verdict::too_weak;
            return outcome.limit;
        };
        ascend(near, 0, first_region(near), pursuit, thread, judge);
    } catch (const Error& error) {
        if (error.code() != ExitCode::input && error.code() != ExitCode::usage) throw;
        outcome.verdict = Verdict::not_covered;
        outcome.value = outcome.limit = 0;
    }
    return outcome;
}

Neighbourhood Ladder::seek(const Matrix& region, Pursuit& pursuit) const {
    Neighbourhood near(space_, data_, 0, pursuit.origin);
    ascend(near, affordable_stage(near, region, 1, 0), region, pursuit, 0, keep_all);
    return near;
}

std::vector<Peak> Ladder::side_peaks(const Neighbourhood& near, Pursuit& pursuit) const {
    constexpr double same_peak = 0.25;
    const Matrix metric = near.metric(data_.stages().back());
    Neighbourhood moving = near;
    std::vector<Peak> distinct{{near.centre()}};
    for (const Peak& peak : ascend(moving, 0, first_region(near), pursuit, 0, keep_all)) {
        const auto is_same = [&](const Peak& other) {
            Vector apart = near.offset_of(peak.point);
            std::ranges::transform(apart, near.offset_of(other.point), apart.begin(), std::minus());
            return std::inner_product(apart.begin(), apart.end(), (metric * apart).begin(), 0.0) < same_peak;
        };
        if (std::ranges::none_of(distinct, is_same)) distinct.push_back(peak);
    }
    distinct.erase(distinct.begin());
    return distinct;
}

}  // namespace cwsearch::following
