#include "sft/summary.hpp"

#include "support/parallel.hpp"

#include <algorithm>
#include <numbers>

namespace cwsearch {

namespace {

double median_of(std::span<double> values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// The amplitude spectral density, or nothing for an SFT of zeros. In Gaussian noise the median power is
/// ln 2 S T / 2. It is taken over 256 to 511 evenly spaced bins, which gives the amplitude to about 4%.
std::optional<double> noise_level(const SftCatalog& catalog, SftCatalog::Reader& reader, std::size_t entry,
                                  std::vector<std::complex<float>>& buffer) {
    const std::vector<BinRange> runs = catalog.entries()[entry].runs();
    std::int64_t total = 0;
    for (const BinRange run : runs) total += run.size();
    const std::size_t stride = std::max<std::int64_t>(total / 256, 1);
    std::vector<double> powers;
    bool all_zero = true;
    for (const BinRange run : runs) {
        for (std::int64_t first = run.first; first < run.end; first += std::ssize(buffer)) {
            const auto bins = std::span(buffer).first(std::min<std::size_t>(buffer.size(), run.end - first));
            reader.read(entry, first, bins);
            all_zero = all_zero && std::ranges::all_of(bins, [](auto bin) { return bin == 0.0F; });
            for (std::size_t index = 0; index < bins.size(); index += stride)
                powers.push_back(std::norm(std::complex<double>(bins[index])));
        }
    }
    if (all_zero) return std::nullopt;
    return std::sqrt(2 * median_of(powers) / std::numbers::ln2 / catalog.sft_seconds());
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
    std::vector<std::optional<double>> levels(entries.size());
    const std::size_t parts = std::clamp(threads, 1U, most_reading_threads);
    parallel_for(parts, threads, [&](std::size_t part) {
        SftCatalog::Reader reader(catalog);
        std::vector<std::complex<float>> buffer(1 << 14);
        for (std::size_t entry = entries.size() * part / parts; entry < entries.size() * (part + 1) / parts; ++entry)
            levels[entry] = noise_level(catalog, reader, entry, buffer);
    });

    std::map<Detector, std::pair<DetectorSummary, std::vector<double>>> detectors;
    for (std::size_t entry = 0; entry < entries.size(); ++entry) {
        auto& [summary, noise] = detectors[entries[entry].detector];
        count_sft(summary, entries[entry], catalog.sft_seconds());
        if (levels[entry]) noise.push_back(*levels[entry]);
    }
    std::vector<DetectorSummary> summaries;
    for (auto& [detector, found] : detectors) {
        auto& [summary, noise] = found;
        summary.zero_sfts = summary.sfts - noise.size();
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
