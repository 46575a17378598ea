#include "data/simulate/timestamps.hpp"

#include "data/simulate/simulation.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

namespace cwsearch {

namespace {

struct TimestampColumns {
    std::size_t time = 0;
    std::optional<std::size_t> nanoseconds;
    std::optional<std::size_t> end;
};

enum class TimestampTitle { nanoseconds, end, other_quantity, start, time, unknown };

TimestampTitle meaning_of(const std::string& title) {
    const std::vector<std::string> words = split(title, " _-()[]/");
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](std::string_view part) { return title.find(part) != std::string::npos; });
    };
    const auto has_word = [&](const char* word) { return std::ranges::find(words, word) != words.end(); };
    if (has({"nano", "nsec"}) || has_word("ns")) return TimestampTitle::nanoseconds;
    if (has({"end", "stop"})) return TimestampTitle::end;
    if (has({"dur", "len", "tsft", "index", "name", "ifo", "det", "note", "comment", "label", "utc", "date"}) ||
        has_word("id"))
        return TimestampTitle::other_quantity;
    if (has({"start", "begin"})) return TimestampTitle::start;
    return has({"gps", "time", "sec", "mjd"}) ? TimestampTitle::time : TimestampTitle::unknown;
}

/// Two columns are seconds and nanoseconds, unless a title says otherwise.
TimestampColumns timestamp_columns(const NumberTable& table) {
    const auto titled = [&](TimestampTitle meaning) -> std::optional<std::size_t> {
        const auto found = std::ranges::find(table.titles(), meaning, meaning_of);
        if (found == table.titles().end()) return std::nullopt;
        return found - table.titles().begin();
    };
    TimestampColumns columns{0, titled(TimestampTitle::nanoseconds), titled(TimestampTitle::end)};
    if (table.columns() == 1) return {};
    if (table.columns() == 2 && !columns.nanoseconds && !columns.end && !titled(TimestampTitle::other_quantity))
        return {0, 1, std::nullopt};
    const auto time = titled(TimestampTitle::start) ? titled(TimestampTitle::start) : titled(TimestampTitle::time);
    if (!time && (table.titles().empty() || meaning_of(table.titles()[0]) != TimestampTitle::unknown))
        table.reject(0, "it is unclear which column holds the times. Write each row as: seconds [nanoseconds], or add "
                        "a title row that calls one column gps.");
    columns.time = time.value_or(0);
    return columns;
}

}  // namespace

std::vector<GpsTime> regular_starts(GpsTime start, double duration, double sft_seconds, double overlap) {
    constexpr double most_sfts = 1e7;
    require_valid_sft_length(sft_seconds);
    require_setting(overlap >= 0 && overlap < sft_seconds, "overlap",
                    "it must be 0 or more, and less than `sft_seconds`.");
    require_setting(duration >= 1 && duration <= 2147483647, "duration", "write a number from 1 to 2147483647.");
    const double step = sft_seconds - overlap;
    const double count = std::max(0.0, std::ceil((duration - sft_seconds) / step - 1e-9)) + 1;
    if (count > most_sfts)
        fail(ExitCode::usage,
             "that would be over ten million SFTs for a detector. Shorten the duration or the overlap.");
    std::vector<GpsTime> starts(static_cast<std::size_t>(count));
    for (std::size_t index = 0; index < starts.size(); ++index)
        starts[index] = {start.nanoseconds + std::int64_t(index) * std::llround(step * 1e9)};
    return starts;
}

std::vector<GpsTime> read_timestamps(const std::filesystem::path& path) {
    const NumberTable table(path, "timestamps file", 1, 64, "seconds [nanoseconds]");
    const TimestampColumns columns = timestamp_columns(table);
    std::set<GpsTime> starts;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        GpsTime start = table.time(row, columns.time);
        constexpr double longest_usual_sft = 7200;
        if (columns.end && table.time(row, *columns.end) - start > longest_usual_sft)
            table.reject(row, "the row spans over two hours. Is this a segment list? If each row is one SFT, remove "
                              "the column of ends.");
        if (columns.nanoseconds) {
            const std::int64_t nanoseconds = table.integer(row, *columns.nanoseconds);
            if (nanoseconds < 0 || nanoseconds >= 1'000'000'000)
                table.reject(
                    row,
                    "the column after the seconds holds nanoseconds, from 0 to 999999999. Is this a segment list?");
            // Read with a decimal comma, 7,5 is another time than 7 s and 5 ns; 7,0 and 7,500000000 are not.
            if (nanoseconds > 0 && nanoseconds < 100'000'000 && table.may_be_decimal_comma(row))
                table.reject(row, "the comma is ambiguous. Write a decimal point, or a blank before nanoseconds.");
            start.nanoseconds += nanoseconds;
        }
        if (!starts.insert(start).second)
            table.reject(row, fmt::format("{} is listed twice. Remove one.", to_string(start)));
    }
    return {starts.begin(), starts.end()};
}

}  // namespace cwsearch
