#include "plan/observation.hpp"

#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace cwsearch {

namespace {

/// Catalog entries [first, end).
using EntryRun = std::pair<std::size_t, std::size_t>;

std::size_t first_entry_from(const SftCatalog& catalog, GpsTime time) {
    return std::ranges::lower_bound(catalog.entries(), time, {}, &SftEntry::start) - catalog.entries().begin();
}

struct SegmentColumns {
    std::size_t start = 0;
    std::size_t end = 1;
    std::optional<std::size_t> sfts;
};

/// Titles that name the start and the end decide. Otherwise the columns are LALPulsar's.
SegmentColumns segment_columns(const NumberTable& table) {
    const auto titled = [&](std::initializer_list<std::string_view> words) -> std::optional<std::size_t> {
        for (std::size_t column = 0; column < table.titles().size(); ++column)
            for (const std::string_view word : words)
                if (table.titles()[column].find(word) != std::string::npos) return column;
        return std::nullopt;
    };
    const auto start = titled({"start", "begin"});
    const auto end = titled({"end", "stop"});
    if (start && end) return {*start, *end, titled({"sft", "count"})};
    return {0, 1, table.columns() > 2 ? std::optional(table.columns() - 1) : std::nullopt};
}

std::vector<EntryRun> listed_segments(const SftCatalog& catalog, const std::filesystem::path& path, double& longest) {
    const NumberTable table(path, "segment list", 2, 4, "start end [[hours] SFTs]");
    if (table.rows() > Observation::most_segments)
        table.reject(Observation::most_segments,
                     fmt::format("a search can have {} segments. Use longer ones.", Observation::most_segments));
    const SegmentColumns columns = segment_columns(table);
    std::vector<EntryRun> runs;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const GpsTime start = table.time(row, columns.start);
        const GpsTime end = table.time(row, columns.end);
        if (end <= start) table.reject(row, "the segment does not end after it starts. Give GPS start, then GPS end.");
        const EntryRun run{first_entry_from(catalog, start), first_entry_from(catalog, end)};
        const auto found = static_cast<std::int64_t>(run.second - run.first);
        if (found == 0)
            table.reject(row, fmt::format("no SFT starts in this segment; the SFTs start from GPS {} to {}. Remove the "
                                          "segment or add its SFTs.",
                                          to_string(catalog.entries().front().start),
                                          to_string(catalog.entries().back().start)));
        const std::int64_t expected = columns.sfts ? table.integer(row, *columns.sfts) : 0;
        if (expected != 0 && expected != found)
            table.reject(row, fmt::format("the list expects {} SFTs over all detectors, but the segment has {}. "
                                          "Add the missing SFTs, or correct or remove that column.",
                                          expected, found));
        if (std::ranges::find(runs, run) != runs.end())
            table.reject(row, "this segment has the same SFTs as an earlier one, which would count twice. Remove one.");
        runs.push_back(run);
        longest = std::max(longest, end - start);
    }
    std::ranges::sort(runs);
    return runs;
}

std::vector<EntryRun> stacked_segments(const SftCatalog& catalog, const SegmentSettings& settings) {
    if (settings.seconds < catalog.sft_seconds())
        fail(ExitCode::usage, "--tStack={} is shorter than one SFT of {} s. Raise it.", settings.seconds,
             catalog.sft_seconds());
    const std::vector<SftEntry>& entries = catalog.entries();
    std::vector<EntryRun> runs;
    for (std::size_t first = 0; first < entries.size() && std::ssize(runs) < settings.most;
         first = runs.back().second) {
        std::size_t end = first;
        while (end < entries.size() &&
               entries[end].start - entries[first].start + catalog.sft_seconds() <= settings.seconds)
            ++end;
        runs.emplace_back(first, end);
    }
    if (runs.size() > Observation::most_segments)
        fail(ExitCode::usage, "a search can have {} segments, and this one has {}. Raise --tStack.",
             Observation::most_segments, runs.size());
    return runs;
}

/// Overlapping SFTs hold the same noise twice, which would raise the mean of 2F above 4.
void require_no_overlap(const SftCatalog& catalog, std::size_t earlier, std::size_t later) {
    const double overlap = catalog.sft_seconds() - (catalog.entries()[later].start - catalog.entries()[earlier].start);
    if (overlap > 1e-3 * catalog.sft_seconds())
        fail(
            ExitCode::input,
            "{} overlaps {} by {:g} s. Overlapping SFTs share their noise, so 2F would come out too high. Use a subset "
            "that does not overlap, such as every second SFT.",
            catalog.describe(later), catalog.describe(earlier), overlap);
}

}  // namespace

int Observation::segments_with(std::size_t detector) const {
    int count = 0;
    for (std::size_t segment = 0; segment < segments.size(); ++segment)
        count += first_sft(segment, detector + 1) > first_sft(segment, detector) ? 1 : 0;
    return count;
}

std::string Observation::detector_list() const {
    std::string names;
    for (const Detector detector : detectors) names.append(names.empty() ? "" : ",").append(name_of(detector));
    return names;
}

Observation observe(const SftCatalog& catalog, const SegmentSettings& settings, const Ephemeris& ephemeris,
                    TimingPrecision precision, unsigned threads) {
    const std::vector<SftEntry>& entries = catalog.entries();
    Observation observation{catalog.sft_seconds(), settings.seconds};
    const std::vector<EntryRun> runs = !settings.list.empty()
                                           ? listed_segments(catalog, settings.list, observation.nominal_seconds)
                                       : settings.seconds > 0 ? stacked_segments(catalog, settings)
                                                              : std::vector<EntryRun>{{0, entries.size()}};
    for (const auto& [first, end] : runs) {
        observation.segments.push_back({entries[first].start, entries[end - 1].start + catalog.sft_seconds()});
        observation.earth.push_back(ephemeris.earth(observation.segments.back().middle()));
        for (std::size_t entry = first; entry < end; ++entry)
            if (std::ranges::count(observation.detectors, entries[entry].detector) == 0)
                observation.detectors.push_back(entries[entry].detector);
    }
    std::ranges::sort(observation.detectors);
    observation.span = {observation.segments.front().start,
                        std::ranges::max(observation.segments, {}, &TimeSpan::end).end};
    if (observation.nominal_seconds == 0) observation.nominal_seconds = observation.span.seconds();

    std::vector<std::vector<GpsTime>> midpoints(observation.detectors.size());
    for (const auto& [first, end] : runs)
        for (std::size_t detector = 0; detector < observation.detectors.size(); ++detector) {
            observation.first_sfts.push_back(static_cast<int>(observation.entries.size()));
            for (std::size_t entry = first; entry < end; ++entry) {
                if (entries[entry].detector != observation.detectors[detector]) continue;
                if (std::ssize(observation.entries) > observation.first_sfts.back())
                    require_no_overlap(catalog, observation.entries.back(), entry);
                observation.entries.push_back(entry);
                midpoints[detector].push_back(entries[entry].start + catalog.sft_seconds() / 2);
            }
        }
    observation.first_sfts.push_back(static_cast<int>(observation.entries.size()));

    observation.states.resize(observation.entries.size());
    parallel_for(observation.detectors.size(), threads, [&](std::size_t detector) {
        const auto states = detector_states(ephemeris, observation.detectors[detector], midpoints[detector], precision);
        auto state = states.begin();
        for (std::size_t segment = 0; segment < runs.size(); ++segment)
            for (int sft = observation.first_sft(segment, detector); sft < observation.first_sft(segment, detector + 1);
                 ++sft)
                observation.states[sft] = *state++;
    });
    return observation;
}

}  // namespace cwsearch
