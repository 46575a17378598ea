#include "simulate/noise.hpp"

#include "simulate/transform.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace cwsearch {

namespace {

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

NoiseSource::NoiseSource(const SftHeader& layout, std::span<const GpsTime> starts, double sqrt_sx, std::uint64_t seed)
    : layout_(layout), rms_(sqrt_sx * std::sqrt(layout.seconds / 2)),
      key_(random_bits(random_bits(seed, 0), std::uint64_t(layout.detector))) {
    const auto overlap = [&](GpsTime earlier, GpsTime later) { return later < earlier + layout.seconds; };
    if (rms_ == 0 || (ramp_fraction(layout.window) == 0 && std::ranges::adjacent_find(starts, overlap) == starts.end()))
        return;
    layout_.start = starts.front();
    // Spare bins keep the window from correlating the two ends of the band.
    weights_.resize(series_length(std::max<std::size_t>(layout.bins.size() + 64, 512)));
    double sum_of_squares = 0;
    for (std::size_t j = 0; j < weights_.size(); ++j) {
        weights_[j] = window_value(layout.window, (double(j) + 0.5) / double(weights_.size()));
        sum_of_squares += weights_[j] * weights_[j];
    }
    for (double& weight : weights_) weight *= rms_ / std::sqrt(sum_of_squares);
}

void NoiseSource::add(GpsTime start, std::span<std::complex<float>> bins) const {
    if (rms_ == 0) return;
    if (!weights_.empty()) return add_through_series(start, bins);
    const ComplexGaussian& gaussian = complex_gaussian();
    const std::uint64_t key = random_bits(key_, start.nanoseconds);
    for (std::size_t index = 0; index < bins.size(); ++index)
        bins[index] += float(rms_) * gaussian(random_bits(key, layout_.bins.first + index));
}

/// Transforms a stretch of one complex series that runs from the first SFT on, shifted down to the first bin.
/// The stretch starts at the nearest sample, and the bins' phases are then referred to the SFT's own start.
void NoiseSource::add_through_series(GpsTime start, std::span<std::complex<float>> bins) const {
    const std::int64_t length = std::ssize(weights_), first_bin = layout_.bins.first;
    const long double elapsed =
        static_cast<long double>(start.nanoseconds - layout_.start.nanoseconds) / 1e9L / layout_.seconds;
    const std::int64_t first_sample = std::llround(elapsed * length);
    const ComplexGaussian& gaussian = complex_gaussian();
    std::vector<std::complex<double>> series(length);
    for (std::int64_t j = 0; j < length; ++j)
        series[j] = weights_[j] * std::complex<double>(gaussian(random_bits(key_, first_sample + j)));
    fourier_transform(series);

    const std::complex<double> step = turn(double(elapsed - static_cast<long double>(first_sample) / length));
    std::complex<double> phase = turn(double(std::fmod(elapsed * first_bin, 1.0L)));
    for (std::size_t index = 0; index < bins.size(); ++index, phase *= step)
        bins[index] += std::complex<float>(phase * series[index]);
}

}  // namespace cwsearch
