#include "support/text.hpp"

#include "support/fail.hpp"
#include "support/text_source.hpp"

#include <algorithm>
#include <bitset>
#include <charconv>
#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

constexpr std::string_view blank_characters = " \t\r\n\f\v";

/// The position of the quote that closes one opened at `at`, or else `at`. An apostrophe within a word opens none.
inline std::size_t skip_quotation(std::string_view text, std::size_t at) {
    const auto in_word = [&] { return at > 0 && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0; };
    if (text[at] != '"' && (text[at] != '\'' || in_word())) return at;
    const std::size_t close = text.find(text[at], at + 1);
    return close == std::string_view::npos ? at : close;
}

/// Taken for a comment, such a cell would silently remove the rest of its row.
bool starts_with_spreadsheet_error(std::string_view text) {
    constexpr std::string_view errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
    return std::ranges::any_of(errors, [&](std::string_view error) { return text.starts_with(error); });
}

std::string_view without_comment(std::string_view line, Comments comments) {
    for (std::size_t at = 0; at < line.size(); at = skip_quotation(line, at) + 1) {
        const bool may_start = comments == Comments::anywhere || at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
        if (may_start && (line[at] == '#' || line[at] == '%') && !starts_with_spreadsheet_error(line.substr(at)))
            return line.substr(0, at);
    }
    return line;
}

template <class Number> std::optional<Number> parse_number(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
    return value;
}

/// Radians, or units:minutes[:seconds] with at most `most_units` units of `unit` radians each.
std::optional<double> parse_angle(std::string_view text, double unit, double most_units) {
    const std::vector<std::string> parts = split(text, ":");
    if (parts.size() != 2 && parts.size() != 3) return parse_real(text);
    const auto units = parse_integer(parts[0]);
    const auto minutes = parse_integer(parts[1]);
    const auto seconds = parse_real(parts.size() == 3 ? parts[2] : "0");
    if (!units || !minutes || !seconds || *minutes < 0 || *minutes >= 60 || *seconds < 0 || *seconds >= 60)
        return std::nullopt;
    const double size = std::abs(double(*units)) + double(*minutes) / 60 + *seconds / 3600;
    if (size > most_units) return std::nullopt;
    return (parts[0].starts_with('-') ? -size : size) * unit;
}

}  // namespace

std::string_view trim(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blank_characters), text.size()));
    return text.substr(0, text.find_last_not_of(blank_characters) + 1);
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower)
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    return lower;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
    std::vector<std::string> parts;
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
        parts.emplace_back(trim(text.substr(start, end - start)));
        start = end + 1;
    }
    return parts;
}

std::vector<std::string> split_unbracketed(std::string_view text, std::string_view separators) {
    std::vector<std::string> parts;
    std::size_t start = 0;
    int depth = 0;
    std::bitset<256> separates;
    for (const unsigned char letter : separators) separates.set(letter);
    for (std::size_t at = 0; at < text.size(); at = skip_quotation(text, at) + 1) {
        depth += int(text[at] == '{') - int(text[at] == '}' && depth > 0);
        if (depth > 0 || !separates[static_cast<unsigned char>(text[at])]) continue;
        parts.emplace_back(trim(text.substr(start, at - start)));
        start = at + 1;
    }
    parts.emplace_back(trim(text.substr(start)));
    return parts;
}

std::string_view unquoted(std::string_view text) {
    text = trim(text);
    return text.size() >= 2 && skip_quotation(text, 0) == text.size() - 1 ? text.substr(1, text.size() - 2) : text;
}

std::string printable(std::string_view text) {
    std::string line;
    for (const char letter : text) {
        const auto code = static_cast<unsigned char>(letter);
        if (code < 0x20 || code == 0x7f)
            line += fmt::format("\\x{:02x}", code);
        else
            line += letter;
    }
    return line;
}

std::optional<double> parse_real(std::string_view text) { return parse_number<double>(text); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
    if (const auto exact = parse_number<std::int64_t>(text)) return exact;
    // Whole numbers as NumPy and spreadsheets write them: 96.0 or 9.6e+01.
    const auto real = parse_real(text);
    if (!real || *real != std::round(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
    return static_cast<std::int64_t>(*real);
}

std::optional<GpsTime> parse_gps_time(std::string_view text) {
    constexpr long double gps_epoch_mjd = 44244;
    constexpr long double terrestrial_minus_gps = 51.184L;
    constexpr long double latest = 4e9;  // Keeps the difference of two times within 64 bits of nanoseconds.
    std::string number = lower_case(trim(text));
    const bool in_days = number.ends_with("mjd");
    if (in_days || number.ends_with("gps")) number.resize(number.size() - 3);
    auto seconds = parse_number<long double>(number);
    if (seconds && in_days) seconds = (*seconds - gps_epoch_mjd) * 86400 - terrestrial_minus_gps;
    if (!seconds || std::abs(*seconds) > latest) return std::nullopt;
    const std::size_t point = number.find('.');
    if (in_days || point == std::string::npos || number.find('e') != std::string::npos)
        return GpsTime{std::llround(*seconds * 1e9L)};
    // Not every system reads all of a long double's digits, so the fraction is read by itself.
    const double fraction = std::copysign(parse_number<double>(number.replace(0, point, 1, '0')).value_or(0), *seconds);
    return GpsTime{std::llround(*seconds - fraction) * 1'000'000'000 + std::llround(fraction * 1e9)};
}

std::optional<double> parse_right_ascension(std::string_view text) {
    return parse_angle(text, std::numbers::pi / 12, 24);
}

std::optional<double> parse_declination(std::string_view text) {
    return parse_angle(text, std::numbers::pi / 180, 360);
}

std::string to_string(GpsTime time) {
    const auto [seconds, nanoseconds] = std::lldiv(time.nanoseconds, 1'000'000'000);
    std::string text =
        fmt::format("{}{}.{:09}", time.nanoseconds < 0 ? "-" : "", std::abs(seconds), std::abs(nanoseconds));
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    return text;
}

std::vector<TextLine> read_lines(const std::filesystem::path& path, std::string_view what, Comments comments,
                                 Backslash backslash) {
    const std::string bytes = read_text(path, what);
    if (bytes.find('\0') != std::string::npos)
        fail(ExitCode::input, "the {} '{}' is not plain text. Check its name, or save it as UTF-8.", what,
             path.string());
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    std::vector<TextLine> lines;
    std::string_view rest = bytes;
    bool continued = false;
    for (std::size_t number = 1; !rest.empty(); ++number) {
        if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
        const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
        rest.remove_prefix(line.size());
        if (rest.starts_with('\r')) rest.remove_prefix(1);
        if (rest.starts_with('\n')) rest.remove_prefix(1);
        const std::string_view text = trim(without_comment(line, comments));
        // A spreadsheet's empty row keeps its separators.
        const bool filled = text.find_first_not_of(",;\" \t") != std::string_view::npos;
        if (filled && continued)
            lines.back().text.append(text.data() == line.data() ? "" : " ").append(text);
        else if (filled)
            lines.push_back({number, std::string(text)});
        continued = backslash == Backslash::continues && text.ends_with('\\');
        if (continued) lines.back().text.pop_back();
    }
    return lines;
}

}  // namespace cwsearch
