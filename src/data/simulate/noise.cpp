#include "data/simulate/noise.hpp"

#include "data/simulate/transform.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace cwsearch {

namespace {

/// A band is made in parts whose series fit in the cache. Neighbouring parts are independent, and fade into each other
/// at constant power, so slowly that neighbouring bins keep their correlation to 2e-5.
constexpr std::size_t longest_series = 8192;
constexpr std::size_t fade_bins = 256;
/// Unused bins keep the window from correlating the two ends of a part.
constexpr std::size_t spare_bins = 64;

/// Value number `index` of the SplitMix64 sequence `key` (Steele, Lea and Flood, OOPSLA 2014).
std::uint64_t random_bits(std::uint64_t key, std::uint64_t index) {
    std::uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/// A complex Gaussian of mean square 1, by the Box-Muller transform: 40 bits for its power and 24 for its phase.
/// The phase is the product of two tabulated turns, which is several times faster than a sine and cosine.
class ComplexGaussian {
public:
    ComplexGaussian() {
        for (std::size_t step = 0; step < size; ++step) {
            coarse_[step] = turn(double(step) / size);
            fine_[step] = turn(double(step) / size / size);
        }
    }

    std::complex<float> operator()(std::uint64_t bits) const {
        const float uniform = float(std::int64_t(bits >> 24) + 1) * 0x1p-40F;
        return std::sqrt(-std::log(uniform)) * (coarse_[bits % size] * fine_[bits / size % size]);
    }

private:
    static constexpr std::size_t size = 1 << 12;
    std::array<std::complex<float>, size> coarse_, fine_;
};

const ComplexGaussian& complex_gaussian() {
    static const ComplexGaussian instance;
    return instance;
}

/// The least length from `least` on that is a power of two times a small odd number, which FFTW does fast.
std::size_t series_length(std::size_t least) {
    std::size_t best = std::bit_ceil(least);
    for (const std::size_t odd : {3, 5, 7, 9, 15}) best = std::min(best, odd * std::bit_ceil((least + odd - 1) / odd));
    return best;
}

}  // namespace

NoiseSource::NoiseSource(const SftHeader& layout, const Window& window, std::span<const GpsTime> starts, double sqrt_sx,
                         std::uint64_t seed)
    : layout_(layout), rms_(sqrt_sx * std::sqrt(layout.seconds / 2)),
      key_(random_bits(random_bits(seed, 0), std::uint64_t(layout.detector))) {
    const auto overlap = [&](GpsTime earlier, GpsTime later) { return later < earlier + layout.seconds; };
    if (rms_ == 0 || (window.ramp() == 0 && std::ranges::adjacent_find(starts, overlap) == starts.end())) return;
    layout_.start = starts.front();
    weights_.resize(series_length(std::clamp<std::size_t>(layout.bins.size() + spare_bins, 512, longest_series)));
    double sum_of_squares = 0;
    for (std::size_t j = 0; j < weights_.size(); ++j) {
        weights_[j] = window.at((double(j) + 0.5) / double(weights_.size()));
        sum_of_squares += weights_[j] * weights_[j];
    }
    for (double& weight : weights_) weight *= rms_ / std::sqrt(sum_of_squares);
}

void NoiseSource::add(GpsTime start, std::int64_t first_bin, std::span<std::complex<float>> bins) const {
    if (rms_ == 0) return;
    if (!weights_.empty()) return add_through_series(start, first_bin, bins);
    const ComplexGaussian& gaussian = complex_gaussian();
    const std::uint64_t key = random_bits(key_, start.nanoseconds);
    for (std::size_t index = 0; index < bins.size(); ++index)
        bins[index] += float(rms_) * gaussian(random_bits(key, first_bin + index));
}

void NoiseSource::add_through_series(GpsTime start, std::int64_t first_bin, std::span<std::complex<float>> bins) const {
    const std::size_t width = weights_.size() - spare_bins;
    const auto rising = [](std::size_t index) {
        return std::sin(std::numbers::pi / 2 * (double(index) + 0.5) / fade_bins);
    };
    // Positions count from the layout's first bin.
    const std::size_t all = layout_.bins.size(), stride = width - fade_bins;
    const std::size_t wanted = first_bin - layout_.bins.first, wanted_end = wanted + bins.size();
    for (std::size_t first = (std::max(wanted, fade_bins) - fade_bins) / stride * stride, end = 0;
         first < wanted_end && end < all; first += stride) {
        end = std::min(first + width, all);
        std::vector<std::complex<double>> part = spectrum_from(start, layout_.bins.first + std::int64_t(first));
        for (std::size_t index = 0; index < fade_bins; ++index) {
            if (first > 0) part[index] *= rising(index);
            if (end < all) part[width - 1 - index] *= rising(index);
        }
        for (std::size_t index = std::max(first, wanted); index < std::min(end, wanted_end); ++index)
            bins[index - wanted] += std::complex<float>(part[index - first]);
    }
}

/// Transforms a stretch of one complex series that runs from the first SFT on, shifted down by `first_bin`.
/// The stretch starts at the nearest sample, and the bins' phases are then referred to the SFT's own start.
std::vector<std::complex<double>> NoiseSource::spectrum_from(GpsTime start, std::int64_t first_bin) const {
    const std::int64_t length = std::ssize(weights_);
    const long double elapsed =
        static_cast<long double>(start.nanoseconds - layout_.start.nanoseconds) / 1e9L / layout_.seconds;
    const std::int64_t first_sample = std::llround(elapsed * length);
    const ComplexGaussian& gaussian = complex_gaussian();
    const std::uint64_t key = random_bits(~key_, first_bin);
    std::vector<std::complex<double>> series(length);
    for (std::int64_t j = 0; j < length; ++j)
        series[j] = weights_[j] * std::complex<double>(gaussian(random_bits(key, first_sample + j)));
    fourier_transform(series);

    const std::complex<double> step = turn(double(elapsed - static_cast<long double>(first_sample) / length));
    std::complex<double> phase = turn(double(std::fmod(elapsed * first_bin, 1.0L)));
    for (std::complex<double>& bin : series) {
        bin *= phase;
        phase *= step;
    }
    return series;
}

}  // namespace cwsearch
