#include "data/sft/summary.hpp"

#include "data/sft/dead_data.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

double median_of(std::span<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

struct SftNoise {
    double level = 0;  ///< The median over its parts of their typical level
    std::int64_t bins = 0;
    std::int64_t dead_bins = 0;
};

SftNoise measure_noise(const SftCatalog& catalog, SftCatalog::Reader& reader, std::size_t entry,
                       std::vector<std::complex<float>>& buffer, PowerSpectrum& spectrum) {
    SftNoise noise;
    std::vector<double> levels;
    for (const BinRange run : catalog.entries()[entry].runs())
        for (std::int64_t first = run.first; first < run.end; first += std::ssize(buffer)) {
            const BinRange part = run.within({first, first + std::ssize(buffer)});
            const auto bins = std::span(buffer).first(part.size());
            reader.read(entry, first, bins);
            spectrum.measure(first, bins, catalog.sft_seconds());
            noise.bins += part.size();
            noise.dead_bins += spectrum.dead_bins(part);
            if (const double level = spectrum.typical_level(); level > 0) levels.push_back(level);
        }
    if (!levels.empty()) noise.level = median_of(levels);
    return noise;
}

/// The bins in both of two ordered lists of runs.
std::vector<BinRange> common_runs(std::span<const BinRange> left, std::span<const BinRange> right) {
    std::vector<BinRange> common;
    while (!left.empty() && !right.empty()) {
        const BinRange both{std::max(left[0].first, right[0].first), std::min(left[0].end, right[0].end)};
        if (both.size() > 0) common.push_back(both);
        auto& finished = left[0].end < right[0].end ? left : right;
        finished = finished.subspan(1);
    }
    return common;
}

void count_sft(DetectorSummary& summary, const SftEntry& entry, double sft_seconds) {
    if (summary.sfts++ == 0) {
        summary.detector = entry.detector;
        summary.start = summary.end = entry.start;
        summary.common_bins = entry.runs();
    }
    const double gap = entry.start - summary.end;
    summary.gaps += std::size_t(gap > 0);
    summary.overlapping_sfts += std::size_t(gap < 0);
    summary.gap_seconds += std::max(gap, 0.0);
    summary.longest_gap_seconds = std::max(summary.longest_gap_seconds, gap);
    summary.end = entry.start + sft_seconds;
    summary.windows.insert(to_string(entry.window));
    summary.common_bins = common_runs(summary.common_bins, entry.runs());
}

}  // namespace

std::vector<DetectorSummary> summarise(const SftCatalog& catalog, unsigned threads) {
    const std::vector<SftEntry>& entries = catalog.entries();
    std::vector<SftNoise> noises(entries.size());
    const std::size_t parts = std::clamp(threads, 1U, most_reading_threads);
    parallel_for(parts, threads, [&](std::size_t part) {
        SftCatalog::Reader reader(catalog);
        std::vector<std::complex<float>> buffer(1 << 14);
        PowerSpectrum spectrum;
        for (std::size_t entry = entries.size() * part / parts; entry < entries.size() * (part + 1) / parts; ++entry)
            noises[entry] = measure_noise(catalog, reader, entry, buffer, spectrum);
    });
    std::vector<SftLevel> levels;
    for (std::size_t entry = 0; entry < entries.size(); ++entry)
        levels.push_back({entries[entry].detector, entries[entry].start, noises[entry].level});
    const std::vector<bool> dead = find_dead_sfts(levels, catalog.sft_seconds());

    std::map<Detector, std::pair<DetectorSummary, std::vector<double>>> detectors;
    for (std::size_t entry = 0; entry < entries.size(); ++entry) {
        auto& [summary, noise] = detectors[entries[entry].detector];
        count_sft(summary, entries[entry], catalog.sft_seconds());
        const SftNoise& found = noises[entry];
        summary.zero_sfts += std::size_t(found.dead_bins == found.bins);
        summary.bins += found.bins;
        summary.dead_bins += dead[entry] ? found.bins : found.dead_bins;
        // In noise of the one-sided density S, a bin has the mean power T S / 2.
        if (!dead[entry]) noise.push_back(std::sqrt(2 * found.level / catalog.sft_seconds()));
    }
    std::vector<DetectorSummary> summaries;
    for (auto& [detector, found] : detectors) {
        auto& [summary, noise] = found;
        summary.dead_sfts = summary.sfts - noise.size();
        if (!noise.empty()) {
            summary.lowest_noise = std::ranges::min(noise);
            summary.median_noise = median_of(noise);
            summary.highest_noise = std::ranges::max(noise);
        }
        summaries.push_back(std::move(summary));
    }
    return summaries;
}

}  // namespace cwsearch
