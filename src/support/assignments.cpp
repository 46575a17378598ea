#include "support/assignments.hpp"

#include "support/fail.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cwsearch {

namespace {

bool is_plain_name(std::string_view text) {
    const auto allowed = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
    };
    return !text.empty() && std::ranges::all_of(text, allowed);
}

/// Any run of these stands between a name and its value.
constexpr std::string_view name_separators = " \t=:";

std::string_view name_part(std::string_view statement) {
    return statement.substr(0, statement.find_first_of(name_separators));
}

/// All after the name and its separators. A bare name has none.
std::optional<std::string_view> value_part(std::string_view statement) {
    const std::string_view rest = statement.substr(name_part(statement).size());
    if (rest.empty()) return std::nullopt;
    return rest.substr(std::min(rest.find_first_not_of(name_separators), rest.size()));
}

bool has_equals_sign(std::string_view statement) {
    return trim(statement.substr(name_part(statement).size())).starts_with('=');
}

/// Whether `part` starts a statement, rather than go on with a list of files, as in `a*.sft;my b.sft;list:c`.
bool starts_statement(std::string_view part, std::string_view previous) {
    const std::optional<std::string_view> value = value_part(part);
    if (!value || !is_plain_name(name_part(part)) || part.starts_with("list:")) return false;
    return has_equals_sign(part) || !has_equals_sign(previous) || parse_real(*value) ||
           parse_real(value_part(previous).value_or(""));
}

std::vector<std::string> statements_of(std::string_view line) {
    std::vector<std::string> statements;
    for (const std::string& part : split_unbracketed(line, ";")) {
        if (part.empty()) continue;
        if (statements.empty() || starts_statement(part, statements.back()))
            statements.push_back(part);
        else
            statements.back() += ";" + part;
    }
    return statements;
}

std::ptrdiff_t braces_opened(std::string_view text) {
    return std::ranges::count(text, '{') - std::ranges::count(text, '}');
}

/// The least number of insertions, deletions and replacements that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j)
            diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])}));
    }
    return row.back();
}

}  // namespace

std::vector<NamedValue> parse_assignments(std::span<const TextLine> lines, std::string_view origin, ExitCode code) {
    std::vector<NamedValue> assignments;
    std::size_t section = 0;
    for (auto next = lines.begin(); next != lines.end();) {
        auto [number, text] = *next++;
        std::ptrdiff_t open = braces_opened(text);
        for (; (text.ends_with('\\') || open > 0) && next != lines.end(); ++next) {
            if (text.ends_with('\\'))
                text.pop_back();
            else
                text += ';';
            text += next->text;
            open += braces_opened(next->text);
        }
        if (open > 0) fail(code, "{}, line {}: a brace is never closed. Add the missing }}.", origin, number);
        if (text.ends_with('\\')) text.pop_back();
        // A title may share its line with assignments, as in `[first]; Freq = 50`.
        if (const std::size_t close = text.find(']'); text.starts_with('[') && close != std::string::npos) {
            ++section;
            text.erase(0, text.ends_with(']') ? text.size() : close + 1);
        }
        for (const std::string& statement : statements_of(text)) {
            NamedValue assignment{std::string(name_part(statement)), std::nullopt, number, section};
            if (!is_plain_name(assignment.name))
                fail(code, "{}, line {}: cannot read '{}'. Write name=value, or start a comment with #.", origin,
                     number, statement);
            if (const auto value = value_part(statement)) assignment.value = unquoted(*value);
            if (std::ranges::count(statement, '"') % 2 != 0)
                fail(code, "{}, line {}: a quote is never closed. Add the missing \".", origin, number);
            assignments.push_back(std::move(assignment));
        }
    }
    return assignments;
}

std::string suggestion(std::string_view typed, std::span<const std::string> names, std::string_view prefix) {
    std::string advice;
    std::size_t nearest = std::min<std::size_t>(2 + typed.size() / 5, typed.size() / 2) + 1;
    for (const std::string& name : names) {
        const std::size_t distance = edit_distance(lower_case(typed), lower_case(name));
        if (distance < nearest) advice = fmt::format(" Did you mean {}{}?", prefix, name);
        nearest = std::min(nearest, distance);
    }
    return advice;
}

}  // namespace cwsearch
