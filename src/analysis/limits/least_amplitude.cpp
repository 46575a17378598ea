#include "analysis/limits/least_amplitude.hpp"

#include "analysis/limits/signal_response.hpp"
#include "backend/cpu/direct_loops.hpp"
#include "data/noise/gain_bias.hpp"
#include "formats/results/noise_header.hpp"
#include "kernels/dirichlet.h"
#include "plan/direct_job.hpp"

#include <numbers>

namespace cwsearch {

namespace {

/// A signal that raises the noise estimate by more than this is beyond the model of that rise.
constexpr double most_median_rise = 1.25;

/// The factor by which a signal raises a running median, if its power in an SFT is `power` times the noise in a bin.
/// It lifts a bin that holds the share s of that power above the median with the chance 1 - exp(-power s ln 2).
double median_rise(double power, int median_bins) {
    using std::numbers::ln2, std::numbers::pi;
    if (median_bins == 0) return 1;
    constexpr int farthest = 64;
    const int reach = std::min(median_bins / 2, farthest);
    double lifted = 0;
    for (int bin = -reach; bin <= reach; ++bin)
        lifted -= std::expm1(-power * ln2 / (2 * std::pow(pi * (bin - 0.25), 2)));
    return lifted < 0.4 * median_bins ? -std::log1p(-0.5 * median_bins / (median_bins - lifted)) / ln2 : infinity;
}

bool are_equal(const Template& one, const Template& other) {
    return one.spins == other.spins && one.sky == other.sky && one.orbit == other.orbit;
}

/// A signal of h0 = 1 in a run of SFTs.
struct SignalRun {
    template <class Value> using Column = std::array<Value, Receptions::most>;

    Column<double> cycles, bins;
    Column<float> re, im;  ///< Of the weighted filter at its own parameters
};

/// One template's filters in one segment and channel.
struct FilterPair {
    cpu::Filters noise{};
    std::complex<double> fa, fb;  ///< Of the signal

    void add(const FilterPair& more) {
        noise = {cw_add_scaled(noise.fa, 1, more.noise.fa), cw_add_scaled(noise.fb, 1, more.noise.fb),
                 cw_add_antenna(noise.antenna, more.noise.antenna)};
        fa += more.fa;
        fb += more.fb;
    }
};

/// 2F = baseline + constant + linear x + square x^2, for the amplitude x in units of the trial's own.
struct TwoFCurve {
    float baseline, constant, linear, square;
};

class Trial {
public:
    Trial(const Plan& plan, const Population& population, const SftData& data, const AddedSignal& signal)
        : plan_(plan), observation_(plan.observation()), data_(data),
          median_bins_(median_bins_in(plan.settings().noise)), channels_(1 + observation_.detectors.size()),
          source_(job_of({&signal.point, 1})), wave_(signal.cosi, signal.psi) {
        const long double to_middle = observation_.span.middle() - plan.bank().time;
        const auto cycles = static_cast<double>(std::fmod(cycles_in(signal.point.spins, to_middle), 1.0L));
        // The gains of an estimated noise level leave out a bias, which the whitened bins have.
        const double size = observation_.sft_seconds / 2 * std::sqrt(population.kept_by_method(signal.point.spins[0])) *
                            (median_bins_ > 0 ? gain_bias(median_bins_) : 1);
        const std::complex<double> factor = std::polar(size, signal.phi0 + 2 * std::numbers::pi * cycles);
        wave_.by_a *= factor;
        wave_.by_b *= factor;
    }

    void filter(std::span<const NearTemplate> templates);
    double least_amplitude(Hurdle hurdle) const;

private:
    DirectJob job_of(std::span<const Template> points) const {
        return make_direct_job(observation_, points, plan_.bank().time, direct_half_width(plan_.method().guard - 1), 0);
    }
    double gain_at(int sft, double bin) const;
    void find_signal(int first, int count, Receptions& receptions, SignalRun& run);
    std::optional<FilterPair> filters_of(const DirectJob& job, const Spins& spins, const Receptions& receptions,
                                         const SignalRun& run, int first, int count) const;
    void add_curves(std::span<FilterPair> filters);
    bool passes(double amplitude, Hurdle hurdle) const;

    const Plan& plan_;
    const Observation& observation_;
    const SftData& data_;
    int median_bins_;
    std::size_t channels_;
    DirectJob source_;
    Polarisation wave_;
    double summed_power_ = 0, live_sfts_ = 0;
    double unit_ = 0;                ///< The h0 whose mean power in an SFT is that of the noise in a bin
    std::vector<TwoFCurve> curves_;  ///< By template, segment and channel
};

/// The mean over the nearest bins, by their shares of the signal.
double Trial::gain_at(int sft, double bin) const {
    constexpr int reach = 8;
    const double place = std::clamp<double>(bin - data_.first_bins[sft], reach, data_.bins_per_sft - reach - 1);
    const auto below = static_cast<int>(place);
    const auto offset = static_cast<float>(place - below);
    const float* gains = &data_.gains[std::size_t(sft) * data_.bins_per_sft + below];
    float sum = 0, shares = 0;
#pragma omp simd reduction(+ : sum, shares)
    for (int other = 1 - reach; other <= reach; ++other) {
        const float distance = offset - static_cast<float>(other);
        const float share = 1e-4F / (distance * distance + 1e-4F);
        sum += share * gains[other];
        shares += share;
    }
    return sum / shares;
}

void Trial::find_signal(int first, int count, Receptions& receptions, SignalRun& run) {
    const Spins& spins = source_.templates[0].spins;
    source_.states->receive(source_.locations[0], first, count, receptions);
    for (int index = 0; index < count; ++index) {
        const int sft = first + index;
        const double time = receptions.time[index];
        run.cycles[index] = cycles_in(spins, time);
        run.bins[index] = extrapolated(spins, time)[0] * source_.sft_seconds * (1 + receptions.rate[index]);
        const std::complex<double> filter = gain_at(sft, run.bins[index]) * (wave_.by_a * double{receptions.a[index]} +
                                                                             wave_.by_b * double{receptions.b[index]});
        run.re[index] = data_.weights[sft] * static_cast<float>(filter.real());
        run.im[index] = data_.weights[sft] * static_cast<float>(filter.imag());
        if (data_.weights[sft] == 0) continue;
        const auto place = static_cast<int>(
            std::clamp<double>(run.bins[index] + 0.5 - data_.first_bins[sft], 0, data_.bins_per_sft - 1));
        summed_power_ += norm(filter) / cw_variance(data_.variances[std::size_t(sft) * data_.bins_per_sft + place]);
        ++live_sfts_;
    }
}

/// Absent if the template needs bins that the slice lacks.
std::optional<FilterPair> Trial::filters_of(const DirectJob& job, const Spins& spins, const Receptions& receptions,
                                            const SignalRun& run, int first, int count) const {
    const double seconds = job.sft_seconds;
    const int* first_bins = &data_.first_bins[first];
    SignalRun::Column<float> turns, offsets;
    double lowest = infinity, highest = -infinity;
    for (int index = 0; index < count; ++index) {
        const double time = receptions.time[index];
        const double frequency = spins[0] + time * (spins[1] + time * (spins[2] / 2 + time * (spins[3] / 6)));
        const double cycles =
            time * (spins[0] + time * (spins[1] / 2 + time * (spins[2] / 6 + time * (spins[3] / 24))));
        const double bin = frequency * seconds * (1 + receptions.rate[index]);
        turns[index] = static_cast<float>(run.cycles[index] - cycles - cw_wide_round(run.cycles[index] - cycles));
        offsets[index] = static_cast<float>(std::abs(run.bins[index] - bin)) + 1e-6F;
        lowest = std::min(lowest, bin - first_bins[index]);
        highest = std::max(highest, bin - first_bins[index]);
    }
    const auto chirp = static_cast<float>(extrapolated(spins, receptions.time[0])[1] * seconds * seconds / 2);
    const int reach = 1 + std::max(job.half_width, cw_dirichlet_at(0, 0, 0, 1.1F * chirp).chirp_width);
    if (lowest < reach || highest > data_.bins_per_sft - reach) return std::nullopt;

    float a_re = 0, a_im = 0, b_re = 0, b_im = 0;
#pragma omp simd reduction(+ : a_re, a_im, b_re, b_im)
    for (int index = 0; index < count; ++index) {
        const CwComplex factor = cw_dirichlet_factor(offsets[index], -turns[index]);
        const float re = (run.re[index] * factor.x - run.im[index] * factor.y) / offsets[index];
        const float im = (run.re[index] * factor.y + run.im[index] * factor.x) / offsets[index];
        a_re += receptions.a[index] * re;
        a_im += receptions.a[index] * im;
        b_re += receptions.b[index] * re;
        b_im += receptions.b[index] * im;
    }
    return FilterPair{
        cpu::direct_filters(job, spins, receptions, data_, first, count, nullptr), {a_re, a_im}, {b_re, b_im}};
}

void Trial::filter(std::span<const NearTemplate> templates) {
    const std::size_t row = observation_.segments.size() * channels_;
    std::vector<std::vector<Template>> taken;
    std::vector<DirectJob> jobs;
    for (const NearTemplate& near : templates)
        jobs.push_back(job_of(taken.emplace_back(plan_.chunking().taken_by(near.index, observation_))));
    std::vector<FilterPair> filters(jobs.size() * row);
    std::vector<bool> whole(jobs.size(), true);
    std::vector<std::optional<FilterPair>> of_run(jobs.size());
    Receptions receptions;
    SignalRun run;
    for_each_sft_run(observation_, [&](std::size_t segment, std::size_t detector, int first, int count) {
        find_signal(first, count, receptions, run);
        for (std::size_t number = 0; number < jobs.size(); ++number) {
            // Neighbours often take the same 2F from a segment.
            std::size_t same = 0;
            while (!are_equal(taken[same][segment], taken[number][segment])) ++same;
            if (same == number) {
                const auto& [spins, location] = jobs[number].templates[segment];
                jobs[number].states->receive(jobs[number].locations[location], first, count, receptions);
                of_run[number] = filters_of(jobs[number], spins, receptions, run, first, count);
            }
            whole[number] = whole[number] && of_run[same];
            if (of_run[same]) filters[number * row + segment * channels_ + 1 + detector].add(*of_run[same]);
        }
    });
    if (summed_power_ == 0) return;
    unit_ = std::sqrt(live_sfts_ / summed_power_);
    for (std::size_t number = 0; number < jobs.size(); ++number)
        if (whole[number]) add_curves(std::span(filters).subspan(number * row, row));
}

void Trial::add_curves(std::span<FilterPair> filters) {
    const auto narrow = [&](std::complex<double> filter) {
        return CwComplex{static_cast<float>(unit_ * filter.real()), static_cast<float>(unit_ * filter.imag())};
    };
    for (std::size_t segment = 0; segment < observation_.segments.size(); ++segment) {
        const std::span<FilterPair> own = filters.subspan(segment * channels_, channels_);
        for (const FilterPair& detector : own.subspan(1)) own[0].add(detector);
        for (int channel = 0; channel < plan_.ranking().channels; ++channel) {
            const cpu::Filters& noise = own[channel].noise;
            const CwResponse response =
                cw_response(noise.antenna, channel == 0 || observation_.first_sft(segment, channel - 1) <
                                                               observation_.first_sft(segment, channel));
            const CwComplex fa = narrow(own[channel].fa), fb = narrow(own[channel].fb);
            const float constant = cw_power(response, noise.fa, noise.fb), square = cw_power(response, fa, fb);
            const float both = cw_power(response, cw_add_scaled(noise.fa, 1, fa), cw_add_scaled(noise.fb, 1, fb));
            curves_.push_back({response.baseline, constant, both - constant - square, square});
        }
    }
}

bool Trial::passes(double amplitude, Hurdle hurdle) const {
    const Ranking& ranking = plan_.ranking();
    const std::size_t segments = observation_.segments.size();
    const auto x = static_cast<float>(amplitude);
    const auto kept = static_cast<float>(1 / median_rise(amplitude * amplitude, median_bins_));
    for (auto curve = curves_.begin(); curve != curves_.end();) {
        std::array<CwGathered, CW_MAX_CHANNELS> sums{};
        for (int segment = 0; segment < static_cast<int>(segments); ++segment)
            for (int channel = 0; channel < ranking.channels; ++channel, ++curve)
                sums[channel] = cw_gather_segment(
                    sums[channel], segment,
                    curve->baseline + kept * (curve->constant + x * (curve->linear + x * curve->square)), infinity);
        Candidate candidate{};
        for (int channel = 0; channel < ranking.channels; ++channel)
            cw_store_gathered(&candidate, channel, sums[channel]);
        if (ranking.rank(hurdle.kind, candidate).statistic * reported_per_statistic(hurdle.kind, segments) >
            hurdle.value)
            return true;
    }
    return false;
}

// A statistic need not rise all the way with the amplitude, so this comes down from the loudest.
double Trial::least_amplitude(Hurdle hurdle) const {
    constexpr double loudest = 1e4, faintest = 1e-5, step = 1.4, resolution = 1.001;
    double high = median_bins_ > 0 ? median_bins_ : loudest;
    while (median_rise(high * high, median_bins_) > most_median_rise) high /= step;
    if (!passes(high, hurdle)) return infinity;
    double low = high / step;
    for (; passes(low, hurdle); low /= step) {
        if (low < faintest) return 0;
        high = low;
    }
    while (high > resolution * low) (passes(std::sqrt(low * high), hurdle) ? high : low) = std::sqrt(low * high);
    return unit_ * high;
}

}  // namespace

double least_amplitude(const Plan& plan, const Population& population, const SftData& data, const AddedSignal& signal,
                       std::span<const NearTemplate> templates, Hurdle hurdle) {
    Trial trial(plan, population, data, signal);
    trial.filter(templates);
    return trial.least_amplitude(hurdle);
}

}  // namespace cwsearch
