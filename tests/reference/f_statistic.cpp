#include "reference/f_statistic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>

namespace cwsearch::reference {
namespace {

using std::numbers::pi;

/// The mean power around each bin whose running median lies inside the data.
std::vector<double> running_mean_power(std::span<const std::complex<float>> bins, int median_bins) {
    if (std::ssize(bins) < median_bins) throw std::out_of_range("the band is narrower than the running median");
    // The k-th smallest of n unit exponentials has the mean 1/n + 1/(n-1) + ... + 1/(n-k+1).
    const auto expected = [&](int rank) {
        double sum = 0;
        for (int i = 0; i <= rank; ++i) sum += 1.0 / (median_bins - i);
        return sum;
    };
    const int lower = (median_bins - 1) / 2, upper = median_bins / 2;
    const double bias = expected(lower) + expected(upper);
    const auto power = [&](std::size_t bin) { return std::norm(std::complex<double>(bins[bin])); };

    std::vector<double> sorted, means;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        sorted.insert(std::ranges::lower_bound(sorted, power(bin)), power(bin));
        if (std::ssize(sorted) < median_bins) continue;
        means.push_back((sorted[lower] + sorted[upper]) / bias);
        sorted.erase(std::ranges::lower_bound(sorted, power(bin + 1 - median_bins)));
    }
    return means;
}

/// The matched filters and the antenna-pattern matrix, summed over SFTs.
struct Sums {
    std::complex<double> fa, fb;
    double aa = 0, bb = 0, ab = 0;

    void add(double a, double b, std::complex<double> demodulated) {
        fa += a * demodulated;
        fb += b * demodulated;
        aa += a * a;
        bb += b * b;
        ab += a * b;
    }

    double two_f() const {
        const double spread = std::hypot(aa - bb, 2 * ab);
        if (aa + bb + spread >= 1e4 * (aa + bb - spread)) return 4;  // Ill-conditioned
        return 2 * (bb * std::norm(fa) + aa * std::norm(fb) - 2 * ab * std::real(fa * std::conj(fb))) /
               (aa * bb - ab * ab);
    }
};

Reception reception_of(const DetectorState& state, SkyPosition sky, const Orbit& orbit) {
    Reception reception{};
    receive({&state, 1}, sky, orbit, {&reception, 1});
    return reception;
}

}  // namespace

FStatistic::FStatistic(double sft_seconds, NoiseModel noise, TimingPrecision precision)
    : sft_seconds_(sft_seconds), noise_(std::move(noise)), precision_(precision) {}

void FStatistic::add(Detector detector, GpsTime start, std::int64_t first_bin,
                     std::span<const std::complex<float>> bins) {
    // In noise of the one-sided density S, a bin has the mean power T S / 2.
    const auto assumed = noise_.sqrt_sx.find(detector);
    const std::vector<double> powers = assumed == noise_.sqrt_sx.end()
                                           ? running_mean_power(bins, noise_.median_bins)
                                           : std::vector{sft_seconds_ * assumed->second * assumed->second / 2};
    const double mean_power = std::reduce(powers.begin(), powers.end()) / static_cast<double>(powers.size());
    if (mean_power == 0) return;  // An all-zero SFT holds no data.

    const GpsTime midpoint = start + sft_seconds_ / 2;
    WhiteSft sft{detector,  start, detector_states(ephemeris_, detector, {&midpoint, 1}, precision_)[0],
                 first_bin, {},    sft_seconds_ * sft_seconds_ / (2 * mean_power)};
    for (std::ptrdiff_t bin = 0; bin < std::ssize(bins); ++bin) {
        const auto place = std::clamp<std::ptrdiff_t>(bin - noise_.median_bins / 2, 0, std::ssize(powers) - 1);
        sft.bins.push_back(std::complex<double>(bins[bin]) / std::sqrt(powers[place]));
    }
    sfts_.push_back(std::move(sft));
}

TwoF FStatistic::two_f(const Template& source, GpsTime reference_time, int bins_a_side, TimeRange range) const {
    Sums all;
    std::map<Detector, Sums> single;
    for (const WhiteSft& sft : sfts_) {
        if (sft.start < range.start || sft.start >= range.end) continue;
        const Reception reception = reception_of(sft.midpoint, source.sky, source.orbit);
        const double tau = (sft.midpoint.time - reference_time) + reception.delay;
        const auto [f0, f1, f2, f3] = source.spins;
        const double cycles = tau * (f0 + tau * (f1 / 2 + tau * (f2 / 6 + tau * f3 / 24)));
        const double signal_bin =
            (f0 + tau * (f1 + tau * (f2 / 2 + tau * f3 / 6))) * (1 + reception.rate) * sft_seconds_;

        // A sinusoid with the phase p at the SFT's midpoint gives bin k the value exp(i p) (-1)^k sinc(signal_bin - k).
        std::complex<double> demodulated;
        const auto below = static_cast<std::int64_t>(std::floor(signal_bin));
        for (std::int64_t k = below - bins_a_side + 1; k <= below + bins_a_side; ++k) {
            const double x = pi * (signal_bin - static_cast<double>(k));
            demodulated += sft.bins.at(k - sft.first_bin) * (k % 2 == 0 ? 1.0 : -1.0) * (x == 0 ? 1 : std::sin(x) / x);
        }
        demodulated *= std::polar(1.0, -2 * pi * std::fmod(cycles, 1));
        for (Sums* sums : {&all, &single[sft.detector]}) {
            sums->add(std::sqrt(sft.weight) * reception.a, std::sqrt(sft.weight) * reception.b, demodulated);
        }
    }
    TwoF result{all.two_f()};
    for (const auto& [detector, sums] : single) result.single[detector] = sums.two_f();
    return result;
}

TwoF FStatistic::predicted_two_f(SkyPosition sky, Amplitude amplitude, TimeRange range) const {
    const double plus = amplitude.h0 * (1 + amplitude.cosi * amplitude.cosi) / 2, cross = amplitude.h0 * amplitude.cosi;
    const double cosine = std::cos(2 * amplitude.psi), sine = std::sin(2 * amplitude.psi);
    TwoF result{4};
    for (const WhiteSft& sft : sfts_) {
        if (sft.start < range.start || sft.start >= range.end) continue;
        const Reception reception = reception_of(sft.midpoint, sky, {});
        const double snr_squared = sft.weight * (std::pow(plus * (reception.a * cosine + reception.b * sine), 2) +
                                                 std::pow(cross * (reception.b * cosine - reception.a * sine), 2));
        result.all += snr_squared;
        result.single.try_emplace(sft.detector, 4).first->second += snr_squared;
    }
    return result;
}

FStatistic::FStatistic(const SftCatalog& catalog, BinRange bins, NoiseModel noise, TimingPrecision precision)
    : FStatistic(catalog.sft_seconds(), std::move(noise), precision) {
    SftCatalog::Reader reader(catalog);
    std::vector<std::complex<float>> values(bins.size());
    for (std::size_t index = 0; index < catalog.entries().size(); ++index) {
        reader.read(index, bins.first, values);
        add(catalog.entries()[index].detector, catalog.entries()[index].start, bins.first, values);
    }
}

}  // namespace cwsearch::reference
