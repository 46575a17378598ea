#include "load/loader.hpp"

#include "load/running_median.hpp"
#include "support/crc64.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

#include <cmath>
#include <optional>

namespace cwsearch {

namespace {

/// An SFT's weight from fewer medians than this is noisy enough to show in 2F.
constexpr std::int64_t least_weight_bins = 512;
/// LALPulsar needs 8 bins beyond a signal for its narrowest kernel. Rounding outwards may have added one already.
constexpr int least_guard = 6;
/// SFTs that one task reads through one open file.
constexpr std::size_t sfts_per_task = 8 * median_lanes;
/// Whitened bins up to this size keep every later sum within single precision.
constexpr float greatest_whitened = 1e9F;

BinRange widened(BinRange bins, std::int64_t each_side) { return {bins.first - each_side, bins.end + each_side}; }
BinRange hull(BinRange a, BinRange b) { return {std::min(a.first, b.first), std::max(a.end, b.end)}; }
BinRange overlap(BinRange a, BinRange b) { return {std::max(a.first, b.first), std::min(a.end, b.end)}; }

}  // namespace

Loader::Loader(const SftCatalog& catalog, const Plan& plan, SignalAdder injector, Share share)
    : catalog_(catalog), plan_(plan), injector_(std::move(injector)),
      half_median_(plan.settings().noise.assumed.empty() ? plan.settings().noise.median_bins / 2 : 0),
      needed_{std::numeric_limits<std::int64_t>::max(), 0}, wanted_(needed_) {
    const std::vector<std::size_t>& entries = plan.observation().entries;
    std::optional<std::pair<std::size_t, BinRange>> lacking;
    for (const Window& window : plan.windows_of(share)) {
        const WindowBins bins = plan.bins_of(window);
        for (std::size_t sft = 0; sft < entries.size(); ++sft) {
            const BinRange needed = widened(bins.crossed[sft], least_guard + half_median_);
            const BinRange found = catalog.entries()[entries[sft]].run_around(needed.first);
            needed_ = hull(needed_, needed);
            wanted_ = hull(wanted_, wanted_bins(bins, sft));
            if (!lacking && !found.contains(needed)) lacking = {entries[sft], found};
        }
    }
    if (plan.windows_of(share).empty()) needed_ = wanted_ = {};
    if (!lacking) return;
    const auto hertz = [&](std::int64_t bin) { return static_cast<double>(bin) / catalog.sft_seconds(); };
    fail(ExitCode::input,
         "the search needs SFTs from {:.4f} to {:.4f} Hz, with Doppler shift, spin-down and the noise estimate, but {} "
         "covers {:.4f} to {:.4f} Hz. Use SFTs with that band, or search a narrower one.",
         hertz(needed_.first), hertz(needed_.end), catalog.describe(lacking->first), hertz(lacking->second.first),
         hertz(lacking->second.end));
}

BinRange Loader::wanted_bins(const WindowBins& bins, std::size_t sft) const {
    const std::int64_t first = bins.crossed[sft].first - bins.reach;
    const std::int64_t extra = half_median_ == 0 ? 0 : std::max<std::int64_t>(least_weight_bins - bins.bins_per_sft, 0);
    return widened({first, first + bins.bins_per_sft}, (extra + 1) / 2 + half_median_);
}

BinRange Loader::bins_to_read(const WindowBins& bins, std::size_t sft) const {
    const SftEntry& entry = catalog_.entries()[plan_.observation().entries[sft]];
    return overlap(wanted_bins(bins, sft), entry.run_around(bins.crossed[sft].first));
}

std::uint64_t Loader::whiten(const WindowBins& bins, std::size_t first, SftCatalog::Reader& reader, SftData& data,
                             std::vector<double>& levels) const {
    const Observation& observation = plan_.observation();
    const NoiseSettings& noise = plan_.settings().noise;
    const std::size_t count = std::min<std::size_t>(median_lanes, levels.size() - first);
    const auto longest = static_cast<std::size_t>(wanted_bins(bins, first).size());
    std::vector<std::complex<float>> raw(count * longest);
    std::vector<float> powers(noise.assumed.empty() ? longest * median_lanes : 0);
    std::array<double, median_lanes> scales{};
    std::uint64_t checksum = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
        const BinRange range = bins_to_read(bins, first + lane);
        const std::span own(&raw[lane * longest], range.size());
        const std::size_t entry = observation.entries[first + lane];
        reader.read(entry, range.first, own);
        checksum = crc64(std::as_bytes(own), checksum);
        if (injector_) injector_(catalog_.entries()[entry], range.first, own);
        if (powers.empty()) continue;
        // The square of strain underflows a float. A power of two scales it without rounding.
        float largest = 0;
        for (const std::complex<float> bin : own)
            largest = std::max(largest, std::abs(bin.real()) + std::abs(bin.imag()));
        const double scale = scales[lane] = largest > 0 ? std::ldexp(1.0, 30 - std::ilogb(largest)) : 1;
        for (std::size_t bin = 0; bin < own.size(); ++bin) {
            const double re = own[bin].real() * scale;
            const double im = own[bin].imag() * scale;
            powers[bin * median_lanes + lane] = static_cast<float>(re * re + im * im);
        }
    }
    std::vector<float> medians(powers.size());
    if (!powers.empty()) running_medians(powers, noise.median_bins, medians);
    const double bias = median_bias(noise.median_bins);
    std::vector<float> inverse_roots(medians.size());
    std::ranges::transform(medians, inverse_roots.begin(),
                           [](float median) { return median > 0 ? 1 / std::sqrt(median) : 0; });

    for (std::size_t lane = 0; lane < count; ++lane) {
        const std::size_t sft = first + lane;
        const SftEntry& entry = catalog_.entries()[observation.entries[sft]];
        const BinRange range = bins_to_read(bins, sft);
        const std::int64_t last_median = range.size() - noise.median_bins;
        double factor = 0;
        if (powers.empty()) {
            const double density =
                noise.assumed[std::ranges::find(observation.detectors, entry.detector) - observation.detectors.begin()];
            levels[sft] = observation.sft_seconds * density * density / 2;
            factor = 1 / std::sqrt(levels[sft]);
        } else {
            for (std::int64_t index = 0; index <= last_median; ++index)
                levels[sft] += medians[index * median_lanes + lane];
            levels[sft] /= static_cast<double>(last_median + 1) * bias * scales[lane] * scales[lane];
            factor = scales[lane] * std::sqrt(bias);
        }
        const std::int64_t first_bin = bins.crossed[sft].first - bins.reach;
        data.first_bins[sft] = static_cast<int>(first_bin);
        const BinRange stored = overlap(range, {first_bin, first_bin + bins.bins_per_sft});
        float largest = 0;
        for (std::int64_t bin = stored.first; bin < stored.end; ++bin) {
            const std::int64_t nearest =
                std::min(std::max<std::int64_t>(bin - range.first - half_median_, 0), last_median);
            const double whitening = powers.empty() ? factor : factor * inverse_roots[nearest * median_lanes + lane];
            const std::complex<float> value = raw[lane * longest + bin - range.first];
            CwComplex& to = data.bins[sft * bins.bins_per_sft + bin - first_bin];
            to = {static_cast<float>(value.real() * whitening), static_cast<float>(value.imag() * whitening)};
            largest = std::max(largest, std::abs(to.x) + std::abs(to.y));
        }
        if (!(largest <= greatest_whitened))
            fail(ExitCode::input,
                 "{} has bins over {:g} times its noise level. Give the true level with --assumeSqrtSX.",
                 catalog_.describe(observation.entries[sft]), greatest_whitened);
    }
    return checksum;
}

std::shared_ptr<const SftData> Loader::load(const Window& window, unsigned threads,
                                            const std::function<void()>& pulse) const {
    const Observation& observation = plan_.observation();
    const std::size_t sfts = observation.entries.size();
    const WindowBins bins = plan_.bins_of(window);
    auto data =
        std::make_shared<SftData>(SftData{bins.bins_per_sft, observation.first_sfts, std::vector<int>(sfts),
                                          std::vector<float>(sfts), std::vector<CwComplex>(sfts * bins.bins_per_sft)});
    std::vector<double> levels(sfts);
    std::vector<std::uint64_t> checksums(parts_of(std::ssize(levels), median_lanes));
    parallel_for(parts_of(std::ssize(levels), sfts_per_task), threads, [&](std::size_t task) {
        SftCatalog::Reader reader(catalog_);
        for (std::size_t first = task * sfts_per_task; first < std::min((task + 1) * sfts_per_task, sfts);
             first += median_lanes) {
            pulse();
            checksums[first / median_lanes] = whiten(bins, first, reader, *data, levels);
        }
    });
    data->fingerprint = crc64(std::as_bytes(std::span(checksums)));
    if (std::ranges::max(levels) == 0)
        fail(ExitCode::input,
             "the SFTs hold no noise near {:.4f} Hz, so its level cannot be estimated. Give --assumeSqrtSX.",
             static_cast<double>(bins.crossed[0].first) / observation.sft_seconds);

    // An SFT of zeros has no data, and gets no weight.
    for (const double level : levels) data->mean_inverse_level += level > 0 ? 1 / level / static_cast<double>(sfts) : 0;
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) {
        double quietest = std::numeric_limits<double>::infinity();
        for (int sft = observation.first_sft(segment); sft < observation.first_sft(segment + 1); ++sft)
            if (levels[sft] > 0) quietest = std::min(quietest, levels[sft]);
        for (int sft = observation.first_sft(segment); sft < observation.first_sft(segment + 1); ++sft)
            if (levels[sft] > 0)
                data->weights[sft] =
                    plan_.settings().noise.weighted ? static_cast<float>(std::sqrt(quietest / levels[sft])) : 1;
    }
    return data;
}

}  // namespace cwsearch
