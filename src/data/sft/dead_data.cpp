#include "data/sft/dead_data.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

namespace cwsearch {

namespace {

/// Noise below the level of this density [1/sqrt(Hz)] is dead, unless all of it is: simulations may use any unit.
/// The best planned detectors reach 2e-25.
double impossible_level(double sft_seconds) {
    constexpr double density = 3e-26;
    return sft_seconds * density * density / 2;
}

/// It reorders the values, and gives 0 for none.
template <class Number> Number quantile_of(std::span<Number> values, double share) {
    if (values.empty()) return 0;
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
    std::ranges::nth_element(values, place);
    return *place;
}

/// `places` are one detector's SFTs above the floor, in order of time.
void mark_quiet_sfts(std::span<const SftLevel> sfts, std::span<const std::size_t> places, std::vector<bool>& dead) {
    // A gate is short, so its neighbours show it. A quiet stretch of days may be real, unless it is very quiet.
    constexpr std::size_t neighbours = 64;
    constexpr double least_of_neighbours = 1.0 / 30, least_of_all = 1e-3;
    std::vector<double> levels;
    const auto lower_quartile = [&](std::span<const std::size_t> some) {
        levels.clear();
        for (const std::size_t place : some) levels.push_back(sfts[place].level);
        return quantile_of(std::span(levels), 0.25);
    };
    const double usual = lower_quartile(places);
    const double highest = std::ranges::max(levels);
    const std::size_t count = std::min(neighbours, places.size());
    for (std::size_t index = 0; index < places.size(); ++index) {
        const double level = sfts[places[index]].level;
        if (level >= least_of_neighbours * highest) continue;
        const std::size_t first = std::min(index - std::min(index, count / 2), places.size() - count);
        dead[places[index]] =
            level < least_of_all * usual || level < least_of_neighbours * lower_quartile(places.subspan(first, count));
    }
}

}  // namespace

void PowerSpectrum::measure(std::int64_t first_bin, std::span<const std::complex<float>> bins, double sft_seconds) {
    first_bin_ = first_bin;
    const std::span values(reinterpret_cast<const float*>(bins.data()), 2 * bins.size());
    // The order of positive floats is that of their bits, which vectorise better.
    std::int32_t largest = 0;
    for (const float value : values) largest = std::max(largest, std::bit_cast<std::int32_t>(value) & 0x7fffffff);
    const int exponent = largest > 0 ? std::min(30 - std::ilogb(std::bit_cast<float>(largest)), 126) : 0;
    const float scale = std::ldexp(1.0F, exponent);
    scale_ = scale;
    powers_.resize(bins.size());
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        const float re = values[2 * bin] * scale, im = values[2 * bin + 1] * scale;
        powers_[bin] = re * re + im * im;
    }
    find_levels();
    if (clear_quiet_runs(sft_seconds)) find_levels();
}

/// From the geometric mean.
void PowerSpectrum::find_levels() {
    constexpr int fewest_bins = 8;
    constexpr std::int32_t mantissa_bits = 0x7fffff, one = 0x3f800000;
    levels_.clear();
    has_dead_bins_ = false;
    for (std::int64_t first = -(first_bin_ % stretch_bins); first < std::ssize(powers_); first += stretch_bins) {
        const std::int64_t from = std::max<std::int64_t>(first, 0);
        const std::int64_t end = std::min(first + stretch_bins, std::ssize(powers_));
        std::array<float, stretch_bins> factors{};
        std::copy(&powers_[from], &powers_[from] + (end - from), &factors[from - first]);
        // Exponents are summed and mantissas multiplied, which takes one logarithm for all of them.
        std::int32_t exponents = 0, live = 0;
        for (float& factor : factors) {
            const auto bits = std::bit_cast<std::int32_t>(factor);
            exponents += bits >> 23;
            live += bits != 0 ? 1 : 0;
            factor = std::bit_cast<float>((bits & mantissa_bits) | one);
        }
#pragma GCC unroll 5
        for (int half = stretch_bins / 2; half > 0; half /= 2)
            for (int place = 0; place < half; ++place) factors[place] *= factors[place + half];
        has_dead_bins_ |= live < end - from;
        if (live < fewest_bins) {
            levels_.push_back(0);
            continue;
        }
        const float fraction =
            (static_cast<float>(exponents % live) + std::log2(factors[0])) / static_cast<float>(live);
        constexpr float log2_mean_over_geometric_mean = std::numbers::egamma_v<float> * std::numbers::log2e_v<float>;
        levels_.push_back(std::exp2(fraction + log2_mean_over_geometric_mean) *
                          std::bit_cast<float>(exponents / live << 23));
    }
}

bool PowerSpectrum::clear_quiet_runs(double sft_seconds) {
    // In noise, so many bins in a row are this quiet once in 1e14.
    constexpr int shortest_run = 4;
    constexpr float least_of_surroundings = 1.0F / 3000;
    if (levels_.empty()) return false;
    const float highest = std::ranges::max(levels_);
    const double impossible = impossible_level(sft_seconds) * scale_ * scale_;
    const auto floor = static_cast<float>(highest > 100 * impossible ? impossible : 0);
    const float suspect = std::max(floor, least_of_surroundings * highest);

    std::vector<float> around;
    std::int64_t judged = -1;
    float threshold = 0;
    const auto is_quiet = [&](std::int64_t place) {
        if (powers_[place] >= suspect) return false;
        if (const std::int64_t stretch = (first_bin_ + place) / stretch_bins;
            std::exchange(judged, stretch) != stretch) {
            around.clear();
            for (int offset = -surrounding_stretches; offset <= surrounding_stretches; ++offset)
                if (const float level = level_of(stretch + offset); level > 0) around.push_back(level);
            threshold = std::max(floor, least_of_surroundings * quantile_of(std::span(around), 0.5));
        }
        return powers_[place] < threshold;
    };
    bool cleared = false;
    for (std::int64_t place = shortest_run - 1; place < std::ssize(powers_); place += shortest_run) {
        if (!is_quiet(place)) continue;
        std::int64_t first = place;
        while (first > 0 && is_quiet(first - 1)) --first;
        while (place < std::ssize(powers_) && is_quiet(place)) ++place;
        if (place - first < shortest_run) continue;
        std::fill(powers_.begin() + first, powers_.begin() + place, 0.0F);
        cleared = true;
    }
    return cleared;
}

std::int64_t PowerSpectrum::dead_bins(BinRange bins) const {
    if (!has_dead_bins_) return 0;
    return std::ranges::count(std::span(powers_).subspan(bins.first - first_bin_, bins.size()), 0.0F);
}

float PowerSpectrum::level_of(std::int64_t stretch) const {
    const std::int64_t place = stretch - first_bin_ / stretch_bins;
    return place >= 0 && place < std::ssize(levels_) ? levels_[place] : 0;
}

double PowerSpectrum::typical_level() const {
    std::vector<float> live = levels_;
    std::erase(live, 0.0F);
    return quantile_of(std::span(live), 0.5) / (scale_ * scale_);
}

std::vector<bool> find_dead_sfts(std::span<const SftLevel> sfts, double sft_seconds) {
    std::vector<double> levels(sfts.size());
    std::ranges::transform(sfts, levels.begin(), &SftLevel::level);
    const double impossible = impossible_level(sft_seconds);
    const bool is_strain = std::ranges::any_of(levels, [&](double level) { return level > 100 * impossible; });
    constexpr double least_of_upper_quartile = 1e-7;
    const double floor =
        std::max(is_strain ? impossible : 0, least_of_upper_quartile * quantile_of(std::span(levels), 0.75));

    std::vector<bool> dead(sfts.size());
    std::map<Detector, std::vector<std::size_t>> by_detector;
    for (std::size_t place = 0; place < sfts.size(); ++place) {
        dead[place] = sfts[place].level <= floor;
        if (!dead[place]) by_detector[sfts[place].detector].push_back(place);
    }
    for (auto& [detector, places] : by_detector) {
        std::ranges::stable_sort(places, {}, [&](std::size_t place) { return sfts[place].start; });
        mark_quiet_sfts(sfts, places, dead);
    }
    return dead;
}

}  // namespace cwsearch
