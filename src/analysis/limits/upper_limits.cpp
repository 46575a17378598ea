// A band's limit is a quantile of its signals' least amplitudes.
#include "analysis/limits/band_hurdles.hpp"
#include "analysis/limits/limit_checkpoint.hpp"
#include "analysis/limits/prediction.hpp"
#include "support/parallel.hpp"

namespace cwsearch {

namespace {

/// Raise it whenever a change gives a signal another least amplitude, so that no checkpoint mixes them.
constexpr int limits_version = 3;
constexpr double most_signals = 1e6;

/// A quantile, and the values whose ranks lie two standard deviations below and above its own.
struct Quantile {
    Quantile(std::vector<double> values, double share) {
        std::ranges::sort(values);
        const auto count = static_cast<double>(values.size());
        const auto at = [&](double rank) { return values[static_cast<std::size_t>(std::clamp(rank, 0.0, count - 1))]; };
        const double spread = 2 * std::sqrt(count * share * (1 - share));
        low = at(share * count - spread);
        value = at(share * count);
        high = at(share * count + spread);
    }

    double low, value, high;
};

/// The least amplitudes of a band's signals, in the checkpoint. Those not yet found are not numbers.
struct LeastAmplitudes {
    std::vector<double>& bounds;  ///< By the nearest templates. More templates can only lower them
    std::vector<double>& exact;

    std::vector<double> best_known(std::size_t count) const {
        std::vector<double> values(count);
        for (std::size_t number = 0; number < count; ++number)
            values[number] = std::fmin(bounds[number], exact[number]);
        return values;
    }
};

class LimitFinder {
public:
    LimitFinder(const SearchSettings& search, const Result& result, const UpperLimitSettings& settings,
                const RunSettings& run, Host& host)
        : settings_(settings), threads_(threads_of(run)), poll_(host, 1),
          predictor_(search, resources_, threads_, host, poll_), plan_(predictor_.problem().plan()),
          population_(predictor_.population()), hurdles_(result, plan_), checkpoint_(run, host) {}

    std::vector<UpperLimit> limits(Share share) {
        const std::vector<FrequencyRange> bands = population_.bands(settings_.band);
        const std::size_t first = bands.size() * share.index / share.count;
        const std::size_t end = bands.size() * (share.index + 1) / share.count;
        std::vector<UpperLimit> found;
        try {
            for (std::size_t band = first; band < end; ++band) {
                band_progress_ = progress_left_ = 1 / static_cast<double>(end - first);
                // Templates just beyond the range count in the outermost bands.
                const FrequencyRange listed{band == 0 ? -infinity : bands[band].low,
                                            band + 1 == bands.size() ? infinity : bands[band].high};
                found.push_back(limit_in(bands[band], hurdles_.loudest_in(listed)));
                poll_.advance(progress_left_);
            }
        } catch (const Error&) {
            checkpoint_.save();
            throw;
        }
        checkpoint_.save();
        poll_.finish();
        return found;
    }

private:
    UpperLimit limit_in(FrequencyRange band, std::optional<double> loudest) {
        UpperLimit limit{.freq = band.low, .band = band.high - band.low, .time = plan_.bank().time};
        limit.stand_in = !settings_.threshold && !loudest;
        limit.threshold = limit.stand_in        ? hurdles_.stand_in(band)
                          : settings_.threshold ? *settings_.threshold
                                                : *loudest;
        SensitivitySettings expected{.confidence = settings_.confidence};
        if (hurdles_.kind() == CW_BY_TWO_F) expected.threshold = settings_.threshold;
        const BandSensitivity predicted = predictor_.of(band, expected);
        limit.sqrt_s = predicted.sqrt_s;
        limit.predicted_h0 = predicted.h0;

        // The noise level stands for the SFTs' bins.
        Fingerprint print;
        print.add(limits_version, predictor_.problem().fingerprint(), band, limit.sqrt_s, hurdles_.kind(),
                  limit.threshold, settings_.seed, population_.draw(band, 0, 0).point.sky);
        std::vector<double>& bounds = checkpoint_.amplitudes(print.value());
        print.add(Reach::wide);
        const LeastAmplitudes amplitudes{bounds, checkpoint_.amplitudes(print.value())};
        for (double count = std::max(256.0, std::ceil(25 / (1 - settings_.confidence)));;) {
            limit.injections = static_cast<std::uint64_t>(count);
            const Quantile found = quantile_in(band, {hurdles_.kind(), limit.threshold}, amplitudes, limit.injections);
            limit.h0 = found.value;
            limit.h0_error = (found.high - found.low) / 4;
            const double excess = limit.h0_error / (settings_.precision * limit.h0);
            if (!std::isfinite(limit.h0) || limit.h0_error <= settings_.precision * limit.h0 || count >= most_signals)
                break;
            // The error may be infinite only because the signals are few.
            if (!std::isfinite(excess) && count > 400 / (1 - settings_.confidence)) break;
            count = std::min(std::ceil(count * std::clamp(1.1 * excess * excess, 1.25, 4.0)), most_signals);
        }
        limit.disturbed = !std::isfinite(limit.h0_error);
        if (limit.disturbed) limit.h0 = limit.h0_error = NAN;
        if (limit.h0 == 0)
            fail(ExitCode::usage, "noise alone passes {:g} near {:.4f} Hz that often. Raise the `threshold`.",
                 limit.threshold, band.low);
        limit.depth = limit.sqrt_s / limit.h0;
        if (settings_.keep_signals)
            for (const double h0 : amplitudes.best_known(limit.injections))
                limit.signals.emplace_back(population_.draw(band, settings_.seed, limit.signals.size())).h0 = h0;
        return limit;
    }

    /// Of the first `count` signals. One whose bound lies below the quantile's ranks cannot change them, so it is
    /// searched widely only if it is to be kept.
    Quantile quantile_in(FrequencyRange band, Hurdle hurdle, LeastAmplitudes amplitudes, std::size_t count) {
        // The wide search lowers the ranks by a few per cent. Allowing for that saves passes over the slices.
        constexpr double usual_fall = 0.96;
        for (std::vector<double>* values : {&amplitudes.bounds, &amplitudes.exact})
            values->resize(std::max(values->size(), count), NAN);
        const auto missing_from = [&](const std::vector<double>& values, double least_bound) {
            std::vector<std::size_t> numbers;
            for (std::size_t number = 0; number < count; ++number)
                if (std::isnan(values[number]) && !(amplitudes.bounds[number] < least_bound)) numbers.push_back(number);
            return numbers;
        };
        find_amplitudes(band, hurdle, Reach::nearest, missing_from(amplitudes.bounds, 0), amplitudes.bounds);
        for (;;) {
            const Quantile found(amplitudes.best_known(count), settings_.confidence);
            const double least_bound = settings_.keep_signals ? 0 : found.low;
            if (missing_from(amplitudes.exact, least_bound).empty()) return found;
            find_amplitudes(band, hurdle, Reach::wide, missing_from(amplitudes.exact, usual_fall * least_bound),
                            amplitudes.exact);
        }
    }

    /// Of the signals with these numbers, slice by slice.
    void find_amplitudes(FrequencyRange band, Hurdle hurdle, Reach reach, std::span<const std::size_t> wanted,
                         std::span<double> amplitudes) {
        constexpr std::size_t signals_per_thread = 64;
        // A signal's list of templates takes up to 10 kB.
        constexpr std::size_t most_listed = 8192;
        for (; wanted.size() > most_listed; wanted = wanted.subspan(most_listed))
            find_amplitudes(band, hurdle, reach, wanted.first(most_listed), amplitudes);
        std::vector<std::vector<NearTemplate>> near(amplitudes.size());
        parallel_for(wanted.size(), threads_, [&](std::size_t place) {
            poll_.check_cancel();
            const std::size_t number = wanted[place];
            near[number] = population_.near(population_.draw(band, settings_.seed, number), reach);
            if (near[number].empty()) amplitudes[number] = infinity;
        });
        std::map<std::size_t, std::vector<std::size_t>> by_slice;
        for (const std::size_t number : wanted)
            if (!near[number].empty()) by_slice[plan_.slice_of_template(near[number].front().index)].push_back(number);

        for (const auto& [slice, numbers] : by_slice) {
            const std::shared_ptr<const SftData> data = resources_.load(
                predictor_.problem().loader(), plan_.slices()[slice], threads_, [&] { poll_.check_cancel(); });
            for (std::span<const std::size_t> rest = numbers; !rest.empty();) {
                const auto batch = rest.first(std::min(rest.size(), signals_per_thread * threads_));
                parallel_for(batch.size(), threads_, [&](std::size_t place) {
                    poll_.check_cancel();
                    const std::size_t number = batch[place];
                    amplitudes[number] =
                        least_amplitude(plan_, population_, *data, population_.draw(band, settings_.seed, number),
                                        near[number], hurdle);
                });
                rest = rest.subspan(batch.size());
                advance(batch.size());
                checkpoint_.save_if_due();
            }
        }
    }

    /// A band's number of signals is not known beforehand, so this goes by what Gaussian noise needs.
    void advance(std::size_t signals) {
        const double expected = std::pow(0.6 / settings_.precision, 2);
        const double step = std::min(band_progress_ * static_cast<double>(signals) / expected, progress_left_ / 2);
        progress_left_ -= step;
        poll_.advance(step);
    }

    const UpperLimitSettings& settings_;
    unsigned threads_;
    HostPoll poll_;
    Resources resources_;
    Predictor predictor_;
    const Plan& plan_;
    const Population& population_;
    BandHurdles hurdles_;
    LimitCheckpoint checkpoint_;
    double band_progress_ = 0, progress_left_ = 0;  ///< Shares of the whole run
};

}  // namespace

std::vector<UpperLimit> upper_limits(const SearchSettings& search, const Result& result,
                                     const UpperLimitSettings& settings, const RunSettings& run, Host& host) {
    require_valid(SensitivitySettings{.confidence = settings.confidence, .band = settings.band});
    require_setting(settings.precision >= 0.001 && settings.precision <= 0.5, "precision",
                    "Give a share from 0.001 to 0.5.");
    require_setting(std::abs(settings.threshold.value_or(0)) < 1e30, "threshold", "Give a finite number.");
    return LimitFinder(search, result, settings, run, host).limits(run.share);
}

}  // namespace cwsearch
