#include "plan/band_loader.hpp"

#include "data/simulate/injector.hpp"
#include "support/crc64.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

#include <fmt/ranges.h>

#include <atomic>
#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

/// LALPulsar needs 8 bins beyond a signal for its narrowest kernel. Rounding outwards may have added one already.
constexpr int least_guard = 6;
/// SFTs that one task reads through one open file.
constexpr std::size_t sfts_per_task = 8 * median_lanes;
/// Whitened bins up to this size keep every later sum within single precision.
constexpr float greatest_whitened = 1e9F;

/// An overlap of less than this share of an SFT changes 2F by less.
constexpr double least_overlap = 1e-6;

}  // namespace

SignalAdder signal_adder(const std::vector<Injection>& injections, const Ephemeris& ephemeris, double sft_seconds) {
    if (injections.empty()) return {};
    return [injector = Injector(injections, ephemeris, sft_seconds)](
               const SftEntry& sft, const Window& window, std::int64_t first_bin, std::span<std::complex<float>> bins) {
        injector.add_windowed(sft.detector, sft.start, window, first_bin, bins);
    };
}

void assume_for_each_detector(NoiseSettings& noise, const Observation& observation) {
    std::vector<double>& assumed = noise.assumed;
    if (assumed.size() == 1) assumed.resize(observation.detectors.size(), double{assumed[0]});
    if (!assumed.empty() && assumed.size() != observation.detectors.size())
        fail(ExitCode::usage, "`method.noise.assumed` has {} values. Give one, or one for each of {}.", assumed.size(),
             observation.detector_list());
}

BandLoader::BandLoader(const SftCatalog& catalog, const Observation& observation, NoiseSettings noise,
                       SignalAdder injector)
    : catalog_(catalog), observation_(observation), noise_(std::move(noise)), injector_(std::move(injector)),
      sfts_key_(fmt::format("{} {:x}", catalog.identity(), crc64(std::as_bytes(std::span(observation.entries))))) {
    for (const std::size_t entry : observation.entries) {
        const SftWindow recorded = catalog.entries()[entry].window;
        window_effects_.try_emplace({recorded.shape, recorded.taper},
                                    recorded == SftWindow{} && noise_.window ? *noise_.window : recorded);
    }
    static std::atomic<std::uint64_t> injectors = 0;
    if (injector_) injection_serial_ = std::make_shared<const std::uint64_t>(++injectors);
}

std::string BandLoader::band_key(const SliceBins& bins) const {
    std::string key = fmt::format(
        "{} {:x} {:x} {} {} {} {} {} {} {}", sfts_key_, crc64(std::as_bytes(std::span(observation_.first_sfts))),
        crc64(std::as_bytes(std::span(bins.crossed))), bins.reach, bins.bins_per_sft, noise_.median_bins,
        fmt::join(noise_.assumed, ","), noise_.weighted, noise_.keep_gains, injection_serial_ ? *injection_serial_ : 0);
    for (const auto& [recorded, effects] : window_effects_)
        key += fmt::format(" {} {}", effects.gain, effects.bin_correlation);
    return key;
}

int BandLoader::margin() const { return least_guard + (noise_.assumed.empty() ? noise_.median_bins / 2 : 0); }

void BandLoader::fail_for_lack(BinRange needed, std::size_t sft, BinRange held) const {
    const auto hertz = [&](std::int64_t bin) { return static_cast<double>(bin) / catalog_.sft_seconds(); };
    fail(ExitCode::input,
         "the search needs SFTs from {:.4f} to {:.4f} Hz, with Doppler shift, spin-down and the noise estimate, but {} "
         "covers {:.4f} to {:.4f} Hz. Use SFTs with that band, or search a narrower one.",
         hertz(needed.first), hertz(needed.end), catalog_.describe(observation_.entries[sft]), hertz(held.first),
         hertz(held.end));
}

void BandLoader::require_noise(const SftData& data, const SliceBins& bins) const {
    if (data.dead.sfts == observation_.entries.size())
        fail(ExitCode::input,
             "the SFTs hold no noise near {:.4f} Hz, so its level cannot be estimated. Give `method.noise.assumed`.",
             static_cast<double>(bins.crossed[0].within(held_bins(bins, 0)).first) / observation_.sft_seconds);
}

const WindowEffects& BandLoader::window_of(std::size_t sft) const {
    return window_effects_.at({entry_of(sft).window.shape, entry_of(sft).window.taper});
}

void BandLoader::require_known_windows(std::int64_t bin) const {
    bool matters = injector_ || noise_.keep_gains;
    std::map<Detector, std::vector<std::size_t>> unnamed;
    for (int sft = 0; sft < observation_.sfts(); ++sft) {
        const SftEntry& entry = entry_of(sft);
        if (noise_.window && entry.window != SftWindow{} && entry.window != noise_.window->recorded())
            fail(ExitCode::usage, "{} has the window {}. Drop `method.noise.window`.",
                 catalog_.describe(observation_.entries[sft]), to_string(entry.window));
        if (!noise_.window && entry.window == SftWindow{}) unnamed[entry.detector].push_back(observation_.entries[sft]);
        if (sft == 0 || entry_of(sft - 1).detector != entry.detector) continue;
        const double lag = (entry.start - entry_of(sft - 1).start) / observation_.sft_seconds;
        matters |= lag > 0 && lag < 1 - least_overlap;
    }
    for (const auto& [detector, entries] : unnamed)
        if (matters && look_tapered(catalog_, entries, bin))
            fail(ExitCode::usage,
                 "the {} SFTs were tapered, but the header of {} does not name the window, on which the result "
                 "depends. Name it with `method.noise.window`, such as hann.",
                 name_of(detector), catalog_.describe(entries.front()));
}

BinRange BandLoader::wanted_bins(const SliceBins& bins, std::size_t sft) const {
    const std::int64_t first = bins.crossed[sft].first - bins.reach;
    return BinRange{first, first + bins.bins_per_sft}.widened(Whitener::reach(noise_));
}

BinRange BandLoader::held_bins(const SliceBins& bins, std::size_t sft) const {
    return entry_of(sft).run_around(std::midpoint(bins.crossed[sft].first, bins.crossed[sft].end));
}

std::vector<BinRange> BandLoader::read_ranges(const SliceBins& bins) const {
    std::vector<BinRange> ranges(bins.crossed.size());
    for (std::size_t sft = 0; sft < ranges.size(); ++sft)
        ranges[sft] = wanted_bins(bins, sft).within(held_bins(bins, sft));
    return ranges;
}

RawBand BandLoader::read(std::vector<BinRange> ranges, unsigned threads,
                         const std::function<void()>& check_cancel) const {
    const std::size_t sfts = ranges.size();
    RawBand band{std::move(ranges), decltype(RawBand::bins)(sfts)};
    parallel_for(parts_of(std::ssize(band.bins), sfts_per_task), threads, [&](std::size_t task) {
        SftCatalog::Reader reader(catalog_);
        for (std::size_t sft = task * sfts_per_task; sft < std::min((task + 1) * sfts_per_task, sfts); ++sft) {
            check_cancel();
            band.bins[sft].resize(band.ranges[sft].size());
            reader.read(observation_.entries[sft], band.ranges[sft].first, band.bins[sft]);
        }
    });
    return band;
}

void BandLoader::lay_out(const SliceBins& bins, std::size_t sft, SftData& data, RawSft& raw) const {
    const std::int64_t first_bin = bins.crossed[sft].first - bins.reach;
    data.first_bins[sft] = static_cast<int>(first_bin);
    raw.read = wanted_bins(bins, sft).within(held_bins(bins, sft));
    raw.stored = raw.read.within({first_bin, first_bin + bins.bins_per_sft});
    raw.bin_correlation = static_cast<float>(window_of(sft).bin_correlation);
    const std::size_t place = sft * bins.bins_per_sft + (raw.stored.first - first_bin);
    raw.whitened = std::span(data.bins).subspan(place, raw.stored.size());
    raw.variances = std::span(data.variances).subspan(place, raw.stored.size());
    if (noise_.keep_gains) raw.gains = std::span(data.gains).subspan(place, raw.stored.size());
    raw.bins.resize(raw.read.size());
}

void BandLoader::examine(BinRange crossed, RawSft& raw, Findings& findings) const {
    findings.checksum = crc64(std::as_bytes(std::span(raw.bins)));
    if (noise_.assumed.empty()) {
        raw.spectrum.measure(raw.read.first, raw.bins, catalog_.sft_seconds());
        findings.level = raw.spectrum.typical_level();
        findings.dead_bins = raw.spectrum.dead_bins(crossed.within(raw.read));
    }
}

void BandLoader::inject(std::size_t sft, RawSft& raw) const {
    const bool has_dead_bins = noise_.assumed.empty() && raw.spectrum.has_dead_bins();
    const BinRange used =
        has_dead_bins ? raw.read : raw.stored.widened(Whitener::signal_reach(noise_)).within(raw.read);
    injector_(entry_of(sft), window_of(sft).window, used.first,
              std::span(raw.bins).subspan(used.first - raw.read.first, used.size()));
}

void BandLoader::set_dead_sfts_aside(const SliceBins& bins, std::span<Findings> findings, SftData& data) const {
    std::vector<SftLevel> levels;
    for (std::size_t sft = 0; sft < findings.size(); ++sft)
        levels.push_back(
            {entry_of(sft).detector, entry_of(sft).start, findings[sft].unit_weight > 0 ? findings[sft].level : 0});
    const std::vector<bool> dead = find_dead_sfts(levels, catalog_.sft_seconds());
    for (std::size_t sft = 0; sft < findings.size(); ++sft) {
        data.dead.crossed_bins += bins.crossed[sft].size();
        data.dead.bins += dead[sft] ? bins.crossed[sft].size() : findings[sft].dead_bins;
        if (!dead[sft]) continue;
        ++data.dead.sfts;
        findings[sft].unit_weight = 0;
        std::fill_n(&data.bins[sft * bins.bins_per_sft], bins.bins_per_sft, CwComplex{});
    }
}

/// Filters with the weights v and w and the correlation r add 2 r v w to the variance, which is at most r (v^2 + w^2).
std::vector<double> BandLoader::overlap_factors(std::span<const Findings> findings) const {
    std::vector<double> factors(findings.size(), 1);
    std::map<std::tuple<double, double, double>, double> correlations;
    const auto correlation = [&](int first, int second, double lag) {
        const WindowEffects &one = window_of(first), &other = window_of(second);
        const auto [known, is_new] = correlations.try_emplace({one.gain, other.gain, lag});
        if (is_new) known->second = sft_correlation(one.window, other.window, lag);
        return known->second;
    };
    // A far louder neighbour has little weight, and so adds little.
    const auto share = [&](int sft, int neighbour) {
        const bool by_level = noise_.weighted && noise_.assumed.empty();
        return by_level ? std::min(1.0, 2 * std::sqrt(findings[sft].level / findings[neighbour].level)) : 1;
    };
    for (std::size_t run = 0; run + 1 < observation_.first_sfts.size(); ++run)
        for (int first = observation_.first_sfts[run]; first < observation_.first_sfts[run + 1]; ++first)
            for (int second = first + 1; second < observation_.first_sfts[run + 1]; ++second) {
                const double lag = (entry_of(second).start - entry_of(first).start) / observation_.sft_seconds;
                if (lag >= 1 - least_overlap) break;
                if (findings[first].unit_weight == 0 || findings[second].unit_weight == 0) continue;
                const double both = correlation(first, second, lag);
                factors[first] += both * share(first, second);
                factors[second] += both * share(second, first);
            }
    return factors;
}

/// A filter's best weight is its window's gain over its overlap factor c. Its variance is then as if that were divided
/// by sqrt(c) alone, so the bins take the other sqrt(c).
void BandLoader::weigh_sfts(std::span<const Findings> findings, SftData& data) const {
    const std::vector<double> overlaps = overlap_factors(findings);
    std::vector<double> roots(findings.size());
    for (std::size_t sft = 0; sft < findings.size(); ++sft) {
        const double gain = window_of(sft).gain;
        const double unit = noise_.weighted || noise_.assumed.empty() ? findings[sft].unit_weight : 1;
        roots[sft] = gain * std::sqrt(unit / overlaps[sft]);
        const auto factor = static_cast<float>(1 / std::sqrt(overlaps[sft]));
        const std::size_t first = sft * data.bins_per_sft, end = first + data.bins_per_sft;
        for (std::size_t bin = first; factor != 1 && bin < end; ++bin)
            data.bins[bin] = {factor * data.bins[bin].x, factor * data.bins[bin].y};
        for (std::size_t bin = first; noise_.keep_gains && bin < end; ++bin)
            data.gains[bin] *= factor * static_cast<float>(gain);
    }
    for (std::size_t segment = 0; segment < observation_.segments.size(); ++segment) {
        const int first = observation_.first_sft(segment), end = observation_.first_sft(segment + 1);
        const double greatest = *std::max_element(roots.begin() + first, roots.begin() + end);
        for (int sft = first; sft < end && greatest > 0; ++sft)
            data.weights[sft] = static_cast<float>(std::ldexp(roots[sft], -std::ilogb(greatest)));
    }
}

std::shared_ptr<const SftData> BandLoader::load(const SliceBins& bins, const RawBand* raw_band, unsigned threads,
                                                const std::function<void()>& check_cancel) const {
    const std::size_t sfts = observation_.entries.size();
    const std::size_t all_bins = sfts * bins.bins_per_sft;
    auto data = std::make_shared<SftData>(SftData{bins.bins_per_sft, observation_.first_sfts, std::vector<int>(sfts),
                                                  std::vector<float>(sfts), std::vector<CwComplex>(all_bins),
                                                  std::vector<CwVariance>(all_bins, CW_GREATEST_VARIANCE),
                                                  std::vector<float>(noise_.keep_gains ? all_bins : 0)});
    std::vector<Findings> findings(sfts);
    const auto assumed_level = [&](std::size_t sft) {
        const auto& detectors = observation_.detectors;
        const double density = noise_.assumed[std::ranges::find(detectors, entry_of(sft).detector) - detectors.begin()];
        return observation_.sft_seconds * density * density / 2;
    };
    parallel_for(parts_of(std::ssize(findings), sfts_per_task), threads, [&](std::size_t task) {
        SftCatalog::Reader reader(catalog_);
        Whitener whitener(noise_);
        std::array<RawSft, median_lanes> lanes;
        for (std::size_t first = task * sfts_per_task; first < std::min((task + 1) * sfts_per_task, sfts);
             first += median_lanes) {
            check_cancel();
            const std::span batch = std::span(lanes).first(std::min(lanes.size(), sfts - first));
            for (std::size_t sft = first; RawSft & raw : batch) {
                lay_out(bins, sft, *data, raw);
                if (raw_band != nullptr)
                    std::copy_n(&raw_band->bins[sft][raw.read.first - raw_band->ranges[sft].first], raw.bins.size(),
                                raw.bins.begin());
                else
                    reader.read(observation_.entries[sft], raw.read.first, raw.bins);
                examine(bins.crossed[sft], raw, findings[sft]);
                if (injector_) inject(sft, raw);
                if (!noise_.assumed.empty()) Whitener::whiten(raw, assumed_level(sft));
                ++sft;
            }
            if (noise_.assumed.empty()) whitener.whiten(batch);
            for (std::size_t sft = first; const RawSft& raw : batch) findings[sft++].unit_weight = raw.unit_weight;
        }
    });
    for (const Findings& found : findings)
        data->fingerprint = crc64(std::as_bytes(std::span(&found.checksum, 1)), data->fingerprint);
    if (noise_.assumed.empty()) set_dead_sfts_aside(bins, findings, *data);
    for (std::size_t sft = 0; sft < sfts; ++sft) {
        int too_large = 0;
        for (const CwComplex bin : std::span(data->bins).subspan(sft * bins.bins_per_sft, bins.bins_per_sft))
            too_large += std::abs(bin.x) + std::abs(bin.y) <= greatest_whitened ? 0 : 1;
        if (too_large > 0)
            fail(ExitCode::input,
                 "{} has bins over {:g} times its noise level. Give the true level with `method.noise.assumed`.",
                 catalog_.describe(observation_.entries[sft]), greatest_whitened);
    }
    weigh_sfts(findings, *data);
    return data;
}

}  // namespace cwsearch
