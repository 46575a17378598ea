#include "analysis/limits/prediction.hpp"

#include "analysis/limits/crossing.hpp"
#include "analysis/noise_facts.hpp"
#include "data/simulate/noise_catalog.hpp"
#include "formats/results/noise_header.hpp"
#include "support/parallel.hpp"

#include <numbers>
#include <numeric>

namespace cwsearch {

namespace {

/// The chance that a non-central chi-squared variable exceeds `value`, by Sankaran's normal approximation.
double noncentral_tail(double value, double degrees, double noncentrality) {
    const double mean = degrees + noncentrality, half_variance = degrees + 2 * noncentrality;
    const double h = 1 - 2 * mean * (degrees + 3 * noncentrality) / (3 * half_variance * half_variance);
    const double p = half_variance / (mean * mean), m = (h - 1) * (1 - 3 * h);
    const double centre = 1 + h * p * (h - 1 - (2 - h) * m * p / 2);
    return std::erfc((std::pow(value / mean, h) - centre) / (2 * h * std::sqrt(p) * (1 + m * p / 2))) / 2;
}

CatalogOptions reading_for(unsigned threads, Host& host, HostPoll& poll) {
    return {.threads = threads,
            .resolve = [&host](const std::filesystem::path& name) { return host.resolve(name); },
            .interruption_point = [&poll] { poll.check_cancel(); }};
}

SearchSettings valid_with_gains(SearchSettings search) {
    require_valid(search);
    search.method.noise.keep_gains = true;
    return search;
}

}  // namespace

void require_valid(const SensitivitySettings& settings) {
    require_setting(settings.confidence >= 0.5 && settings.confidence <= 0.999, "confidence",
                    "Give a share from 0.5 to 0.999.");
    require_setting(settings.band >= 0 && settings.band < 1e300, "band", "Give a width in Hz above 0.");
    require_setting(settings.false_alarm >= 1e-100 && settings.false_alarm <= 0.99, "false_alarm",
                    "Give a probability from 1e-100 to 0.99.");
    require_setting(!settings.threshold || (*settings.threshold > 0 && *settings.threshold < 1e30), "threshold",
                    "Give a mean 2F above 0.");
}

BandSensitivity above_noise(BandSensitivity found) {
    if (found.h0 == 0)
        fail(ExitCode::usage,
             "noise alone passes a mean 2F of {:.4g} that often. Raise the threshold, or the `confidence`.",
             found.threshold);
    return found;
}

unsigned threads_of(const RunSettings& run) {
    require_valid(run);
    return run.threads == 0 ? available_cores() : run.threads;
}

Predictor::Predictor(SearchSettings search, Resources& resources, unsigned threads, Host& host, HostPoll& poll)
    : search_(valid_with_gains(std::move(search))), threads_(threads), poll_(poll),
      problem_(search_, reading_for(threads, host, poll), resources), population_(search_, problem_.plan()),
      sampler_(problem_.catalog(), problem_.plan().observation(), search_.method.noise, threads,
               [&poll] { poll.check_cancel(); }),
      noise_{problem_.plan().shape().segments, median_bins_in(search_.method.noise),
             sharing_in(problem_.plan().observation(), problem_.plan().bank())},
      gain_(population_, threads, poll) {}

double Predictor::threshold_in(FrequencyRange band, const SensitivitySettings& settings) const {
    if (settings.threshold) return *settings.threshold;
    const FrequencyRange all = population_.frequencies();
    const double share = all.high > all.low ? (band.high - band.low) / (all.high - all.low) : 1;
    const Plan& plan = problem_.plan();
    Result header;
    for (const auto& [name, value] : plan.chunking().header(plan.observation())) header.fields.push_back({name, value});
    Trials trials = trials_of(header, share * plan.bank().size());
    // The first axis is the frequency.
    if (!trials.axes.empty()) trials.axes[0].values = std::max(share * trials.axes[0].values, 1.0);
    return NoiseDistribution(noise_).two_f_at_false_alarm(settings.false_alarm,
                                                          settings.per_template ? Trials{} : trials);
}

std::vector<TrackNoise> Predictor::noise_in(FrequencyRange band) const {
    constexpr double least_bins = 16, most_bins = 128, most_tracks = 4;
    const Plan& plan = problem_.plan();
    const double bins = noise_.median_bins == 0 ? 1 : (band.high - band.low) * plan.observation().sft_seconds;
    const double tracks = std::clamp(std::ceil(bins / most_bins), 1.0, most_tracks);
    std::vector<TrackNoise> noises;
    for (int track = 0; track < tracks; ++track) {
        const double frequency = std::lerp(band.low, band.high, (track + 0.5) / tracks);
        noises.push_back(sampler_.along(population_.draw({frequency, frequency}, 0, 0).point, plan.bank().time,
                                        static_cast<int>(std::clamp(bins / tracks, least_bins, most_bins))));
    }
    return noises;
}

void Predictor::weigh_population() {
    std::vector<double> weights(problem_.plan().observation().sfts());
    for (const TrackNoise& noise : noise_in(population_.frequencies()))
        for (std::size_t sft = 0; sft < weights.size(); ++sft)
            if (noise.variances[sft] > 0) weights[sft] += noise.gains[sft] * noise.gains[sft] / noise.variances[sft];
    population_.weigh(weights);
}

BandSensitivity Predictor::of(FrequencyRange band, const SensitivitySettings& settings) {
    // A budget's scan plans many searches that it does not predict.
    if (!population_.is_weighted()) weigh_population();
    constexpr std::size_t fewest_signals = 384, most_signals = 6144, inclinations = 16;
    const std::vector<TrackNoise> noises = noise_in(band);
    BandSensitivity found{.freq = band.low, .band = band.high - band.low, .threshold = threshold_in(band, settings)};
    const auto segments = static_cast<double>(noise_.segments);
    const double sum = found.threshold * segments / mean_whitened_power(noise_.median_bins);

    // Each signal's squared signal-to-noise ratios at h0 = 1, and the share of them that the search keeps.
    std::vector<double> snrs, shares;
    const auto chance = [&](std::size_t number, double h0) {
        double detected = 0;
        for (const double snr : std::span(snrs).subspan(number * inclinations, inclinations))
            detected += noncentral_tail(sum, 4 * segments, shares[number] * snr * h0 * h0);
        return detected / inclinations;
    };
    const auto crossing_of = [&](std::size_t signals) {
        const std::size_t first = shares.size();
        shares.resize(signals);
        snrs.resize(signals * inclinations);
        parallel_for(signals - first, threads_, [&](std::size_t more) {
            poll_.check_cancel();
            const std::size_t number = first + more;
            const AddedSignal signal = population_.draw(band, 0, number);
            shares[number] = population_.kept_by_bank(signal) * population_.kept_by_method(signal.point.spins[0]);
            const SnrForm form(problem_.plan().observation(), noises[number % noises.size()], signal.point.sky);
            for (std::size_t step = 0; step < inclinations; ++step) {
                const auto place = static_cast<double>(step);
                snrs[number * inclinations + step] =
                    form.of({(place + 0.5) / inclinations, signal.psi + place * std::numbers::phi});
            }
        });
        return Crossing(signals, chance, 1 / std::sqrt(std::ranges::max(snrs)), settings.confidence);
    };
    const Crossing rough = crossing_of(fewest_signals);
    const std::size_t needed = signals_needed(rough.errors, most_signals);
    found.h0 = needed > fewest_signals ? crossing_of(needed).h0 : rough.h0;
    if (!settings.per_template && found.h0 > 0)
        found.h0 *= gain_.amplitude_ratio(std::move(snrs), sum, settings.confidence);

    double inverse_density = 0;
    for (const TrackNoise& noise : noises)
        inverse_density += noise.inverse_density / static_cast<double>(noises.size());
    found.sqrt_s = inverse_density > 0 ? 1 / std::sqrt(inverse_density) : NAN;
    found.mismatch = 1 - std::accumulate(shares.begin(), shares.end(), 0.0) / static_cast<double>(shares.size());
    found.depth = found.sqrt_s / found.h0;
    return found;
}

std::vector<BandSensitivity> sensitivity(const SearchSettings& search, const SensitivitySettings& settings,
                                         const RunSettings& run, Host& host) {
    require_valid(settings);
    Resources resources(0);
    HostPoll poll(host, 1);
    Predictor predictor(search, resources, threads_of(run), host, poll);
    const std::vector<FrequencyRange> bands = predictor.population().bands(settings.band);
    std::vector<BandSensitivity> rows;
    for (const FrequencyRange band : bands) {
        rows.push_back(above_noise(predictor.of(band, settings)));
        poll.advance(1 / static_cast<double>(bands.size()));
    }
    poll.finish();
    return rows;
}

std::vector<PredictedTwoF> predict_two_f(const SearchSettings& search, std::span<const Injection> sources,
                                         const RunSettings& run, Host& host) {
    constexpr int bins_sampled = 16;
    require_valid_data(search);
    require_valid(sources);
    const unsigned threads = threads_of(run);
    Resources resources(0);
    HostPoll poll(host, static_cast<double>(sources.size()) + 1);
    const auto catalog = open_catalog(search, reading_for(threads, host, poll), resources);
    const auto observation = resources.observation(
        *catalog, search.segments, resources.ephemeris(search.earth_file, search.sun_file), search.precision, threads);
    const NoiseSampler sampler(*catalog, *observation, search.method.noise, threads, [&] { poll.check_cancel(); });
    const auto segments = static_cast<double>(observation->segments.size());
    std::vector<PredictedTwoF> predictions;
    for (const Injection& source : sources) {
        if (source.transient.shape != Transient::Shape::none)
            fail(ExitCode::usage, "2F is predicted only for a signal that lasts. Give the source no transient window.");
        const auto& spins = source.spins;
        const TrackNoise noise = sampler.along({source.sky, {spins[0], spins[1], spins[2], spins[3]}, source.orbit},
                                               source.reference_time, bins_sampled);
        if (noise.inverse_density == 0)
            fail(ExitCode::input, "the SFTs hold no noise near {:.4f} Hz. Give `method.noise.assumed`.", spins[0]);
        const double snr = SnrForm(*observation, noise, source.sky).of({source.a_plus, source.a_cross, source.psi});
        predictions.push_back({4 + snr / segments, std::sqrt(8 * segments + 4 * snr) / segments, std::sqrt(snr)});
        poll.advance(1);
    }
    poll.finish();
    return predictions;
}

Sfts planned_sfts(const Simulation& simulation) { return endless_noise(simulation); }

double ellipticity(double h0, double frequency, double kiloparsecs) {
    // h0 = 4 pi^2 G I epsilon f^2 / (c^4 d)
    constexpr double gravity = 6.67430e-11, light = 299792458, inertia = 1e38, kiloparsec = 3.0856775814913673e19;
    return h0 * std::pow(light, 4) * kiloparsecs * kiloparsec /
           (gravity * inertia * std::pow(2 * std::numbers::pi * frequency, 2));
}

}  // namespace cwsearch
