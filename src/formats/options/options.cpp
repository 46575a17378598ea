#include "formats/options/options.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

/// K, M, G and T are powers of 1024, with or without "B" or "iB".
std::optional<std::uint64_t> parse_byte_size(std::string_view text) {
    std::string number = lower_case(trim(text));
    if (number.ends_with('b')) number.erase(number.size() - (number.ends_with("ib") ? 2 : 1));
    const std::size_t unit = number.empty() ? std::string_view::npos : std::string_view("kmgt").find(number.back());
    if (unit != std::string_view::npos) number.pop_back();
    const double bytes =
        std::ldexp(parse_real(number).value_or(-1), unit == std::string_view::npos ? 0 : 10 * int(unit + 1));
    if (bytes < 0 || bytes >= 0x1p63) return std::nullopt;
    return static_cast<std::uint64_t>(bytes);
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
    const std::string word = lower_case(trim(text));
    if (word == "true" || word == "yes" || word == "1") return true;
    if (word == "false" || word == "no" || word == "0") return false;
    return std::nullopt;
}

const Options::Entry& Options::entry(std::string_view name) const {
    for (const Entry& option : entries_)
        if (option.spec.name == name) return option;
    fail(ExitCode::internal, "the option --{} is read but not declared.", name);
}

template <class Value>
Value Options::required(std::string_view name, std::optional<Value> value, std::string_view form) const {
    if (!value) reject(name, fmt::format("write {}.", form));
    return *value;
}

bool Options::wants_help() const { return wants_help_; }
bool Options::wants_version() const { return wants_version_; }
const std::vector<std::string>& Options::operands() const { return operands_; }
bool Options::given(std::string_view name) const { return entry(name).given.has_value(); }

bool Options::flag(std::string_view name) const {
    if (!given(name) && entry(name).spec.fallback.empty()) return false;
    return required(name, parse_boolean(text(name)), "true or false");
}

std::string Options::text(std::string_view name) const {
    const Entry& option = entry(name);
    if (!option.given && option.spec.fallback.empty())
        fail(ExitCode::usage, "the option --{0} is required. Add --{0}={1}.", name, option.spec.value);
    return option.given.value_or(option.spec.fallback);
}

double Options::real(std::string_view name) const {
    return required(name, parse_real(text(name)), "one finite number, with a decimal point and no unit");
}

double Options::threshold(std::string_view name) const {
    const std::string word = lower_case(trim(text(name)));
    const std::string size = word.substr(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
    if (size != "inf" && size != "infinity") return real(name);
    return word.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
}

std::int64_t Options::integer(std::string_view name, std::int64_t least, std::int64_t most) const {
    std::optional<std::int64_t> value = parse_integer(text(name));
    if (value < least || value > most) value.reset();
    return required(name, value, fmt::format("a whole number from {} to {}", least, most));
}

GpsTime Options::time(std::string_view name) const {
    return required(name, parse_gps_time(text(name)), "GPS seconds, as in 1238166018.5, or days, as in 58574.6MJD");
}

double Options::right_ascension(std::string_view name) const {
    return required(name, parse_right_ascension(text(name)), "radians, or hours:minutes:seconds");
}

double Options::declination(std::string_view name) const {
    return required(name, parse_declination(text(name)), "radians, or degrees:minutes:seconds");
}

std::uint64_t Options::size(std::string_view name) const {
    return required(name, parse_byte_size(text(name)), "a size, as in 96M or 1.5G");
}

std::vector<std::string> Options::list(std::string_view name) const {
    std::vector<std::string> parts = split_unbracketed(text(name), ",");
    if (parts.size() > 1 && parts.back().empty()) parts.pop_back();
    for (std::string& part : parts) {
        part = std::string(unquoted(part));
        if (part.empty()) reject(name, "an item is empty. Write one value between each pair of commas.");
    }
    return parts;
}

std::vector<double> Options::reals(std::string_view name) const {
    std::vector<double> values;
    for (const std::string& part : list(name))
        values.push_back(required(name, parse_real(part), "finite numbers, separated by commas"));
    return values;
}

std::size_t Options::choice(std::string_view name, const std::vector<std::string>& choices) const {
    const std::string word = lower_case(trim(text(name)));
    for (std::size_t index = 0; index < choices.size(); ++index)
        if (lower_case(choices[index]) == word) return index;
    reject(name, fmt::format("write one of {}.", fmt::join(choices, ", ")));
}

std::filesystem::path Options::path(std::string_view name) const {
    const Entry& option = entry(name);
    const std::filesystem::path file = option.given.value_or(option.spec.fallback);
    return resolve_ && !file.empty() && !is_inline_text(file) ? resolve_(file) : file;
}

void Options::reject(std::string_view name, std::string_view problem) const {
    const Entry& option = entry(name);
    if (!option.given && option.spec.fallback.empty()) fail(ExitCode::usage, "--{}: {}", name, problem);
    const std::string origin = option.given ? option.origin : "the default";
    fail(ExitCode::usage, "--{}={}{}: {}", name, text(name), origin.empty() ? "" : " (" + origin + ")", problem);
}

std::vector<std::pair<std::string, std::string>> Options::given_values() const {
    std::vector<std::pair<std::string, std::string>> values;
    for (const Entry& option : entries_)
        if (option.given) values.emplace_back(option.spec.name, *option.given);
    return values;
}

}  // namespace cwsearch
