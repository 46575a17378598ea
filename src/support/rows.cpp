#include "support/rows.hpp"

#include "support/text_source.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

std::vector<std::string> filled_parts(std::string_view text, std::string_view separators) {
    std::vector<std::string> parts = split_unbracketed(text, separators);
    std::erase(parts, "");
    return parts;
}

bool starts_with_two_numbers(const std::string& part) {
    const std::vector<std::string> words = filled_parts(part, " \t");
    return words.size() >= 2 && parse_gps_time(words[0]) && parse_real(words[1]);
}

/// Nanoseconds, durations and indices are far from the time beside them.
bool holds_only_times(const TextLine& line) {
    constexpr double years = 1e8;
    const std::vector<std::string> parts = filled_parts(line.text, ";");
    if (parts.size() < 2) return true;
    const std::optional<GpsTime> first = parse_gps_time(parts[0]);
    return first && *first - GpsTime{} > 2 * years && std::ranges::all_of(parts, [&](const std::string& part) {
               const std::optional<GpsTime> time = parse_gps_time(part);
               return time && std::abs(*time - *first) < years;
           });
}

}  // namespace

std::vector<TextLine> read_rows(const std::filesystem::path& path, std::string_view what, Semicolons semicolons,
                                Comments comments) {
    const std::vector<TextLine> lines = read_lines(path, what, comments, Backslash::continues);
    const bool always = semicolons == Semicolons::always || is_inline_text(path) ||
                        (semicolons == Semicolons::between_times && std::ranges::all_of(lines, holds_only_times));
    std::vector<TextLine> rows;
    for (const TextLine& line : lines) {
        std::vector<std::string> parts = filled_parts(line.text, ";");
        if (always || std::ranges::all_of(parts, starts_with_two_numbers))
            for (std::string& part : parts) rows.push_back({line.number, std::move(part)});
        else
            rows.push_back({line.number, std::string(trim(line.text))});
    }
    return rows;
}

}  // namespace cwsearch
