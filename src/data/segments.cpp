#include "data/segments.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace cwsearch {

namespace {

std::size_t first_entry_from(const SftCatalog& catalog, GpsTime time) {
    return std::ranges::lower_bound(catalog.entries(), time, {}, &SftEntry::start) - catalog.entries().begin();
}

struct SegmentColumns {
    std::size_t start = 0;
    std::size_t end = 1;
    std::optional<std::size_t> sfts{};
    std::optional<std::size_t> seconds{};
};

/// Whether a row's third or later column is its segment's length in this unit [s], to within rounding.
bool holds_length(const NumberTable& table, std::size_t row, SegmentColumns columns, std::size_t column, double unit) {
    const double seconds = table.time(row, columns.end) - table.time(row, columns.start);
    return std::abs(table.real(row, column) * unit - seconds) < std::max(1.0, 0.06 * (unit - 1));
}

SegmentColumns untitled_segment_columns(const NumberTable& table) {
    if (table.columns() == 2) return {};
    // No count or length exceeds the GPS time before it, so this row is segwizard's: index start end [duration].
    if (table.real(0, 2) > table.time(0, 1) - GpsTime{})
        return {.start = 1, .end = 2, .seconds = table.columns() > 3 ? std::optional<std::size_t>(3) : std::nullopt};
    if (table.columns() > 3) return {.sfts = 3};
    bool seconds = true, hours = true, whole = true;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        seconds = seconds && holds_length(table, row, {}, 2, 1);
        hours = hours && holds_length(table, row, {}, 2, 3600);
        whole = whole && table.real(row, 2) == std::round(table.real(row, 2));
    }
    // Whole hours could as well be a count that the SFTs fail to match.
    return seconds || (hours && !whole) ? SegmentColumns{} : SegmentColumns{.sfts = 2};
}

/// Titles that name the start and the end decide. Otherwise the values do.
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
    return untitled_segment_columns(table);
}

std::vector<EntryRun> listed_segments(const SftCatalog& catalog, const std::filesystem::path& path, double& longest) {
    const NumberTable table(path, "segment list", 2, 64, "start end [[hours] SFTs], or: [index] start end duration",
                            Surplus::numbers_then_words);
    if (table.rows() > most_segments)
        table.reject(most_segments, fmt::format("a search can have {} segments. Use longer ones.", most_segments));
    const SegmentColumns columns = segment_columns(table);
    std::vector<EntryRun> runs;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const GpsTime start = table.time(row, columns.start);
        const GpsTime end = table.time(row, columns.end);
        if (end <= start) table.reject(row, "the segment does not end after it starts. Give GPS start, then GPS end.");
        if (columns.seconds && !holds_length(table, row, columns, *columns.seconds, 1))
            table.reject(row, "the row reads as: index start end duration, but the duration is not end - start. "
                              "Correct it, or keep only start and end.");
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
                                          "Add the missing SFTs, or correct or remove that column. If it is a "
                                          "duration, give it in seconds or title it.",
                                          expected, found));
        if (std::ranges::find(runs, run) != runs.end())
            table.reject(row, "this segment has the same SFTs as an earlier one, which would count twice. Remove one.");
        runs.push_back(run);
        longest = std::max(longest, end - start);
    }
    std::ranges::sort(runs);
    return runs;
}

std::vector<EntryRun> spanned_segments(const SftCatalog& catalog, std::span<const TimeSpan> spans, double& longest) {
    require_setting(spans.size() <= most_segments, "segments.spans",
                    fmt::format("a search can have {} segments.", most_segments));
    std::vector<EntryRun> runs;
    for (const TimeSpan& span : spans) {
        const auto [first, end] =
            runs.emplace_back(first_entry_from(catalog, span.start), first_entry_from(catalog, span.end));
        if (first >= end)
            fail(ExitCode::input, "`segments.spans[{}]`: no SFT starts in it. Remove the segment or add its SFTs.",
                 runs.size() - 1);
        longest = std::max(longest, span.seconds());
    }
    std::ranges::sort(runs);
    require_setting(std::ranges::adjacent_find(runs) == runs.end(), "segments.spans",
                    "two have the same SFTs, which would count twice. Remove one.");
    return runs;
}

std::vector<EntryRun> stacked_segments(const SftCatalog& catalog, const SegmentSettings& settings) {
    if (settings.seconds < catalog.sft_seconds())
        fail(ExitCode::usage, "`segments.seconds`={} is shorter than one SFT of {} s. Raise it.", settings.seconds,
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
    if (runs.size() > most_segments)
        fail(ExitCode::usage, "a search can have {} segments, and this one has {}. Raise `segments.seconds`.",
             most_segments, runs.size());
    return runs;
}

}  // namespace

Segments divide_into_segments(const SftCatalog& catalog, const SegmentSettings& settings) {
    Segments segments{.nominal_seconds = settings.seconds};
    segments.runs = !settings.list.empty()    ? listed_segments(catalog, settings.list, segments.nominal_seconds)
                    : !settings.spans.empty() ? spanned_segments(catalog, settings.spans, segments.nominal_seconds)
                    : settings.seconds > 0    ? stacked_segments(catalog, settings)
                                              : std::vector<EntryRun>{{0, catalog.entries().size()}};
    return segments;
}

}  // namespace cwsearch
