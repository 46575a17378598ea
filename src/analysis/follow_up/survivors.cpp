#include "analysis/follow_up/survivors.hpp"

#include "physics/spins.hpp"

#include <gsl/gsl_cdf.h>

#include <algorithm>
#include <numeric>

namespace cwsearch::following {

namespace {

MatchedFilters filters_at(DataSet& data, const Template& point, GpsTime epoch) {
    return data.evaluator(0).matched_filters(point, epoch, {.threads = 1}, silent_host());
}

/// In proportion to the 2F that a signal gives.
double sensitivity_of(const MatchedFilters& filters) {
    return filters.time_over_noise * (filters.antenna.aa + filters.antenna.bb);
}

}  // namespace

// Four tests can drop a signal by chance, and they share half of the rate.
Examiner::Examiner(const Space& space, DataSet& data, DataSet* other, const FollowUpSettings& settings,
                   const KnownLines& lines, GpsTime reference_time, Resources& resources, unsigned threads)
    : space_(space), data_(data), other_(other), settings_(settings), reference_time_(reference_time),
      dismissal_per_test_(settings.false_dismissal / 8), ladder_(space, data, settings),
      line_tests_(data, lines, dismissal_per_test_, resources, threads) {}

std::optional<Survivor> Examiner::examine(Outcome& outcome, Pursuit& pursuit) {
    const auto drop = [&](const Objection& objection) {
        outcome.verdict = objection.verdict;
        outcome.value = objection.value;
        outcome.limit = objection.limit;
        return std::nullopt;
    };
    const Neighbourhood near(space_, data_, 0, outcome.point);
    const NoisePeaks noise = ladder_.noise_peaks(near);
    Survivor survivor{.two_f = sum_of(near.atoms()).two_f()};
    survivor.log10_false_alarm = noise.log10_false_alarm(survivor.two_f);

    const double significant = noise.two_f_at(settings_.false_alarm);
    if (survivor.two_f < significant) return drop({Verdict::too_weak, survivor.two_f, significant});
    const double own = two_f_without(near, louder_), least_own = std::max(survivor.two_f / 2, significant);
    if (own < least_own) return drop({Verdict::side_effect, own, least_own});
    const MatchedFilters filters = filters_at(data_, near.centre(), space_.epoch());
    std::optional<Objection> objection = line_tests_(near);
    if (!objection && other_ != nullptr) objection = confirm(near, filters, survivor, pursuit);

    // An impostor has side peaks too, which may be too weak to fail its test. The limit keeps the time linear.
    constexpr std::size_t most_impostors = 256;
    if (!objection || ++impostors_ <= most_impostors) louder_.emplace_back(near);
    if (objection) return drop(*objection);
    measure(near, filters, survivor, pursuit);
    return survivor;
}

std::optional<Objection> Examiner::confirm(const Neighbourhood& near, const MatchedFilters& filters, Survivor& survivor,
                                           Pursuit& pursuit) const {
    const Ladder ladder(space_, *other_, settings_);
    const Matrix region = ladder_.region_after(near, data_.stages().back(), survivor.two_f);
    Pursuit again{near.centre(), pursuit.random, pursuit.check_cancel, thorough_effort};
    const Neighbourhood found = ladder.seek(region, again);
    const double two_f = sum_of(found.atoms()).two_f();
    NoisePeaks noise = ladder.noise_peaks(found);
    noise.region = plus_scaled({region.size}, std::pow(box_side_per_semi_axis, -2), region);
    survivor.confirmation = {two_f, noise.log10_false_alarm(two_f)};

    // The root of 2F scatters by 1 in each data set.
    const double ratio = sensitivity_of(filters_at(*other_, found.centre(), space_.epoch())) / sensitivity_of(filters);
    const double expected = (1 - model_error) * std::sqrt(ratio * std::max(survivor.two_f - 4, 0.0));
    const double least =
        std::pow(std::max(expected - gsl_cdf_ugaussian_Qinv(dismissal_per_test_) * std::sqrt(1 + ratio), 0.0), 2);
    if (two_f < least) return Objection{Verdict::unconfirmed, two_f, least};
    return std::nullopt;
}

// Peaks of about equal height are about equally wide, so each holds a share of the posterior in proportion to exp(F).
void Examiner::sample(const Neighbourhood& near, Survivor& survivor, Pursuit& pursuit) const {
    constexpr std::size_t samples_for_errors = 2048;
    const auto draw = [&](const Neighbourhood& peak, std::size_t count) {
        std::vector<Template> samples = sample_posterior(peak, count, pursuit);
        for (Template& own : samples) own.spins = extrapolated(own.spins, reference_time_ - space_.epoch());
        return samples;
    };
    pursuit.effort = thorough_effort;
    const std::vector<Peak> sides = ladder_.side_peaks(near, pursuit);
    const double highest = std::accumulate(sides.begin(), sides.end(), survivor.two_f,
                                           [](double most, const Peak& side) { return std::max(most, side.two_f); });
    const auto odds_of = [&](double two_f) { return std::exp((two_f - highest) / 2); };
    double total = odds_of(survivor.two_f);
    for (const Peak& side : sides) total += odds_of(side.two_f);
    survivor.side_share = 1 - odds_of(survivor.two_f) / total;

    // The errors come from samples of their own, so that they do not depend on how many are kept.
    std::vector<Template> for_errors = draw(near, samples_for_errors);
    survivor.covariance = covariance_of(for_errors, survivor.point);
    const auto mix_in_sides = [&](std::vector<Template>& samples) {
        auto next = samples.begin();
        for (const Peak& side : sides)
            if (const auto own = static_cast<std::size_t>(odds_of(side.two_f) / total * double(samples.size()));
                own > 0)
                next = std::ranges::copy(draw(Neighbourhood(space_, data_, 0, side.point), own), next).out;
    };
    mix_in_sides(for_errors);
    survivor.errors = errors_of(for_errors, survivor.point);
    if (settings_.samples == 0) return;
    survivor.samples = draw(near, settings_.samples);
    mix_in_sides(survivor.samples);
    for (std::size_t index = 1; index < survivor.samples.size(); ++index)
        std::swap(survivor.samples[index], survivor.samples[pursuit.random.below(index + 1)]);
}

void Examiner::measure(const Neighbourhood& near, const MatchedFilters& filters, Survivor& survivor,
                       Pursuit& pursuit) const {
    constexpr std::size_t times = 32;
    const double to_reference = reference_time_ - space_.epoch();
    survivor.point = near.centre();
    survivor.point.spins = extrapolated(survivor.point.spins, to_reference);
    survivor.detector_two_f = detector_two_f(near);
    survivor.amplitudes = estimate_amplitudes(filters, cycles_in(survivor.point.spins, -to_reference));

    sample(near, survivor, pursuit);
    for (const Stage& stage : data_.stages()) survivor.by_stage.push_back(summed_two_f(near.atoms(), stage));
    for (const std::size_t end : equal_parts(near, times)) {
        if (end == 0) continue;
        survivor.by_time.push_back(data_.observation().states[data_.order()[end - 1]].time.seconds());
        survivor.by_time.push_back(sum_of(std::span(near.atoms()).first(end)).two_f());
    }
}

}  // namespace cwsearch::following
