#include "data/noise/whitener.hpp"

#include "data/noise/gain_bias.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

/// An SFT with fewer live bins has no noise level to speak of.
constexpr int fewest_live_bins = 32;

/// The code whose cw_variance is nearest.
int variance_code(float variance) {
    const int steps = (std::bit_cast<int>(variance) + (1 << (CW_VARIANCE_SHIFT - 1))) >> CW_VARIANCE_SHIFT;
    return std::min(std::max(steps - CW_VARIANCE_ORIGIN, 0), CW_GREATEST_VARIANCE);
}

}  // namespace

int Whitener::signal_reach(const NoiseSettings& noise) {
    return noise.assumed.empty() ? BinWeights::median_reach + noise.median_bins / 2 : 0;
}

int Whitener::reach(const NoiseSettings& noise) {
    return noise.assumed.empty() ? std::max(signal_reach(noise), BinWeights::median_reach + BinWeights::power_reach)
                                 : 0;
}

void Whitener::gather_live_bins(const RawSft& sft, Lane& lane) const {
    lane.known = sft.stored.widened(BinWeights::median_reach).within(sft.read);
    const BinRange used =
        sft.spectrum.has_dead_bins() ? sft.read : lane.known.widened(noise_.median_bins).within(sft.read);
    const auto bins = std::span(sft.bins).subspan(used.first - sft.read.first, used.size());
    // An added signal may be far louder than the bins that set the spectrum's scale.
    lane.scale = sft.spectrum.scale() * 0x1p-20;
    const auto scale = static_cast<float>(lane.scale);
    lane.powers.resize(bins.size());
    for (std::size_t place = 0; place < bins.size(); ++place) {
        const float re = bins[place].real() * scale, im = bins[place].imag() * scale;
        lane.powers[place] = std::min(re * re + im * im, 1e30F);
    }
    lane.places.resize(lane.known.size());
    if (!sft.spectrum.has_dead_bins()) {
        std::iota(lane.places.begin(), lane.places.end(), static_cast<int>(lane.known.first - used.first));
        return;
    }
    int live = 0;
    for (std::int64_t bin = used.first; bin < used.end; ++bin) {
        if (lane.known.contains({bin, bin + 1})) lane.places[bin - lane.known.first] = live;
        if (!sft.spectrum.is_dead(bin)) lane.powers[live++] = lane.powers[bin - used.first];
    }
    lane.powers.resize(live < std::min(fewest_live_bins, noise_.median_bins) ? 0 : live);
    // Fewer than a median takes are repeated.
    for (std::size_t place = 0; !lane.powers.empty() && std::ssize(lane.powers) < noise_.median_bins; ++place)
        lane.powers.push_back(float{lane.powers[place]});
}

void Whitener::whiten(std::span<RawSft> sfts) {
    const int width = noise_.median_bins;
    // Median i of a lane is that of its powers from first + i on.
    const auto first_of = [&](const Lane& lane, int place) {
        return std::clamp(place - width / 2, 0, static_cast<int>(lane.powers.size()) - width);
    };
    std::size_t longest = width;
    for (std::size_t index = 0; index < sfts.size(); ++index) {
        Lane& lane = lanes_[index];
        gather_live_bins(sfts[index], lane);
        if (lane.powers.empty()) continue;
        lane.powers.resize(first_of(lane, lane.places.back()) + width);
        const int first = first_of(lane, lane.places.front());
        for (int& place : lane.places) place = first_of(lane, place) - first;
        lane.powers.erase(lane.powers.begin(), lane.powers.begin() + first);
        longest = std::max(longest, lane.powers.size());
    }
    powers_.assign(longest * median_lanes, 0);
    medians_.resize(powers_.size());
    for (std::size_t index = 0; index < sfts.size(); ++index)
        for (std::size_t place = 0; place < lanes_[index].powers.size(); ++place)
            powers_[place * median_lanes + index] = lanes_[index].powers[place];
    running_medians(powers_, width, medians_);

    for (std::size_t index = 0; index < sfts.size(); ++index) {
        const Lane& lane = lanes_[index];
        RawSft& sft = sfts[index];
        sft.unit_weight = 0;
        if (lane.powers.empty()) continue;
        const double ratio = lane.scale / sft.spectrum.scale();
        const auto bias = static_cast<float>(median_bias(width) * ratio * ratio);
        inverse_levels_.resize(lane.places.size());
        for (std::size_t place = 0; place < lane.places.size(); ++place)
            inverse_levels_[place] = medians_[lane.places[place] * median_lanes + index];
        for (float& value : inverse_levels_) value = bias / std::max(value, 1e-30F);
        store(sft, lane);
    }
}

void Whitener::store(RawSft& sft, const Lane& lane) {
    weights_.weigh(sft.spectrum, sft.read, lane.known, inverse_levels_, noise_.weighted);
    weights_.allow_for_leaks(sft.spectrum, sft.stored, sft.bin_correlation);
    // A power of four, so that the bins around a template change no bit of its weights.
    const float unit = std::ldexp(1.0F, (std::ilogb(1.5F * weights_.greatest()) + 2) & ~1);
    const double scale = sft.spectrum.scale();
    sft.unit_weight = noise_.weighted ? unit * scale * scale : unit;

    const std::size_t offset = sft.stored.first - lane.known.first;
    const float* weights = &weights_.weights()[offset];
    const float* variances = &weights_.variances()[offset];
    const float* inverse_levels = &inverse_levels_[offset];
    CwVariance* codes = sft.variances.data();
    factors_.resize(sft.whitened.size());
    float* factors = factors_.data();
    for (std::size_t place = 0, count = factors_.size(); place < count; ++place) {
        codes[place] = static_cast<CwVariance>(variance_code(variances[place] / unit));
        factors[place] = std::sqrt(inverse_levels[place] * (weights[place] / unit));
    }
    const std::complex<float>* bins = &sft.bins[sft.stored.first - sft.read.first];
    const auto narrow_scale = static_cast<float>(scale);
    for (std::size_t place = 0; place < factors_.size(); ++place)
        sft.whitened[place] = {bins[place].real() * narrow_scale * factors[place],
                               bins[place].imag() * narrow_scale * factors[place]};
    // As in LALPulsar, amplitudes keep the bias.
    const float bias = gain_bias(noise_.median_bins);
    for (std::size_t place = 0; place < sft.gains.size(); ++place)
        sft.gains[place] = narrow_scale * factors[place] / bias;
}

void Whitener::whiten(RawSft& sft, double level) {
    constexpr float variance = 0.25F;
    const double factor = std::sqrt(variance / level);
    sft.unit_weight = 1 / (variance * level);
    std::ranges::fill(sft.variances, variance_code(variance));
    std::ranges::fill(sft.gains, static_cast<float>(factor));
    for (std::size_t place = 0; place < sft.whitened.size(); ++place) {
        const std::complex<float> bin = sft.bins[sft.stored.first - sft.read.first + place];
        sft.whitened[place] = {static_cast<float>(bin.real() * factor), static_cast<float>(bin.imag() * factor)};
    }
}

}  // namespace cwsearch
