#include "support/fail.hpp"
#include "support/rows.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The fields of a row. Commas separate only where semicolons do not, and where they cannot be decimal commas: in
/// "1,5 2,5" they stay in their fields.
std::vector<std::string> fields_of_row(std::string_view row) {
    std::vector<std::string> cells = split_unbracketed(row, ";");
    if (cells.size() == 1) {
        cells = split_unbracketed(row, ",");
        const auto has_two_numbers = [](const std::string& cell) {
            return cell.find_first_of(" \t") != std::string::npos &&
                   std::ranges::all_of(split(cell, " \t"), [](auto& word) { return word.empty() || parse_real(word); });
        };
        if (cells.size() > 1 && std::ranges::any_of(cells, has_two_numbers)) cells = {std::string(row)};
    }
    std::vector<std::string> fields;
    for (const std::string& cell : cells) {
        if (cell.empty()) fields.emplace_back();
        for (std::string_view word : split_unbracketed(cell, " \t")) {
            if (word.ends_with(',')) word.remove_suffix(1);
            if (!word.empty()) fields.emplace_back(trim(unquoted(word)));
        }
    }
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    fields.erase(fields.begin(), std::ranges::find_if(fields, [](auto& field) { return !field.empty(); }));
    return fields;
}

bool starts_like_number(const std::vector<std::string>& fields) {
    if (fields.empty()) return false;
    const std::string& first = fields.front();
    const std::size_t digit = first.find_first_not_of("+-.");
    return resembles_number(first) || (digit != std::string::npos && is_decimal_digit(first[digit]));
}

/// A row with numbers in it is a title only if it is mostly words and has not the shape of the data.
bool is_title_row(const std::vector<std::string>& fields, std::size_t columns) {
    const std::size_t numbers = std::ranges::count_if(fields, resembles_number);
    return numbers == 0 || (2 * numbers < fields.size() && fields.size() != columns);
}

/// Titles may have several words each, as in "GPS start,GPS end". Empty unless there is one for each column.
std::vector<std::string> titles_of_row(std::string_view row, std::size_t columns) {
    for (const std::string_view separator : {";", ",", "\t"}) {
        std::vector<std::string> cells = split_unbracketed(lower_case(row), separator);
        while (cells.size() > columns && cells.back().empty()) cells.pop_back();
        while (cells.size() > columns && cells.front().empty()) cells.erase(cells.begin());
        if (cells.size() > columns) std::erase(cells, "");
        if (cells.size() < 2 || cells.size() != columns) continue;
        for (std::string& cell : cells) cell = std::string(unquoted(cell));
        return cells;
    }
    const std::vector<std::string> words = fields_of_row(lower_case(row));
    return words.size() == columns ? words : std::vector<std::string>{};
}

/// As in "rad,rad", "[s] [s]" or "--- ---". Such a row adds to the titles above it.
bool is_units_row(const std::vector<std::string>& fields) {
    constexpr std::string_view units[] = {"",      "s",   "sec", "seconds", "ns",  "h",
                                          "hours", "gps", "rad", "radians", "deg", "degrees"};
    return std::ranges::all_of(fields, [&](const std::string& field) {
        const std::string word = lower_case(field);
        return std::ranges::count(units, word) > 0 || word.starts_with("hz") || word.find_first_of("[(-=") == 0;
    });
}

bool is_number_or_time(const std::string& field) { return parse_real(field) || parse_gps_time(field); }

/// Rows may start with a name, if they all do. Then the first has its numbers where the last has.
std::vector<TextLine>::const_iterator first_data_row(const std::vector<TextLine>& lines) {
    const auto found =
        std::ranges::find_if(lines, [](auto& line) { return starts_like_number(fields_of_row(line.text)); });
    if (lines.size() < 2) return found;
    const std::vector<std::string> last = fields_of_row(lines.back().text);
    if (std::ranges::none_of(last, is_number_or_time) || is_number_or_time(last.front())) return found;
    return std::min(found, std::find_if(lines.begin() + 1, lines.end(), [&](const TextLine& line) {
                        return std::ranges::equal(fields_of_row(line.text), last, {}, is_number_or_time,
                                                  is_number_or_time);
                    }));
}

void drop_surplus(std::vector<std::string>& fields, std::size_t needed, Surplus surplus) {
    if (surplus == Surplus::numbers || fields.size() <= needed) return;
    // Without its unit, the row would mean something else.
    const auto is_unit = [](const std::string& field) {
        const std::string word = lower_case(field);
        return word == "deg" || word == "degrees" || word == "mjd";
    };
    if (std::ranges::any_of(fields, is_unit)) return;
    auto end = fields.begin() + static_cast<std::ptrdiff_t>(needed);
    if (surplus == Surplus::numbers_then_words)
        while (end != fields.end() && (end->empty() || starts_like_number({*end}))) ++end;
    fields.erase(end, fields.end());
}

}  // namespace

bool resembles_number(const std::string& field) {
    const std::string word = lower_case(field);
    return word == "nan" || word == "inf" || word.starts_with('#') || parse_real(word) ||
           2 * std::size_t(std::ranges::count_if(word, is_decimal_digit)) > word.size();
}

NumberTable::NumberTable(const std::filesystem::path& path, std::string_view what, std::size_t least_columns,
                         std::size_t most_columns, std::string_view layout, Surplus surplus)
    : name_(fmt::format("the {} '{}'", what, path.string())) {
    const std::vector<TextLine> lines =
        read_rows(path, what, least_columns == 1 ? Semicolons::between_times : Semicolons::between_rows);
    const auto data = first_data_row(lines);
    if (data == lines.end()) fail(ExitCode::input, "{} has no row of numbers. Write each row as: {}", name_, layout);
    columns_ = fields_of_row(data->text).size();

    const std::vector<std::string> last = fields_of_row(lines.back().text);
    bool has_title = false;
    for (auto line = lines.begin(); line != lines.end(); ++line) {
        std::vector<std::string> fields = fields_of_row(line->text);
        if (line < data && is_title_row(fields, columns_)) {
            const std::vector<std::string> cells = titles_of_row(line->text, columns_);
            if (titles_.empty() || !is_units_row(fields))
                titles_ = cells;
            else
                for (std::size_t column = 0; column < cells.size(); ++column)
                    titles_[column].append(" ").append(cells[column]);
            has_title = true;
            continue;
        }
        // A title that does not fit the rows may still name a surplus column as one that is needed.
        if (!has_title) drop_surplus(fields, least_columns, surplus);
        if (line == data) columns_ = fields.size();
        for (std::size_t column = 0; column < fields.size(); ++column) {
            const std::string& field = fields[column];
            // A spare column with a title may hold names or notes. It is an error only if it is read.
            const bool may_be_spare = column >= least_columns || (columns_ > least_columns && column < last.size() &&
                                                                  !is_number_or_time(last[column]));
            if (may_be_spare && column < titles_.size()) continue;
            if (field.empty())
                reject_line(line->number, fmt::format("a value is missing. Write each row as: {}", layout));
            if (field.find(',') != std::string::npos && resembles_number(field))
                reject_line(line->number, fmt::format("the comma in '{}' is ambiguous. Write numbers with a decimal "
                                                      "point and no thousands separator.",
                                                      field));
            if (!is_number_or_time(field))
                reject_line(line->number, fmt::format("'{}' is not a finite number. Start a comment with #, and "
                                                      "write each row as: {}",
                                                      field, layout));
        }
        if (fields.size() < least_columns || fields.size() > most_columns)
            reject_line(line->number, fmt::format("the row has {} column(s). Write each row, with decimal points, "
                                                  "as: {}",
                                                  fields.size(), layout));
        if (fields.size() != columns_)
            reject_line(line->number, fmt::format("the row has {} column(s), but line {} has {}. Give all rows the "
                                                  "same columns.",
                                                  fields.size(), data->number, columns_));
        line_numbers_.push_back(line->number);
        comma_pairs_.push_back(columns_ == 2 && line->text.find_first_not_of("+-0123456789,") == std::string::npos);
        std::ranges::move(fields, std::back_inserter(fields_));
    }
}

template <class Value>
Value NumberTable::parsed(std::size_t row, std::size_t column, std::optional<Value> (*parse)(std::string_view),
                          std::string_view kind) const {
    const std::string& field = fields_.at(row * columns_ + column);
    const std::optional<Value> value = parse(field);
    if (!value) reject(row, fmt::format("column {} holds '{}'. Write {} there.", column + 1, field, kind));
    return *value;
}

double NumberTable::real(std::size_t row, std::size_t column) const {
    return parsed(row, column, parse_real, "a number");
}

std::int64_t NumberTable::integer(std::size_t row, std::size_t column) const {
    return parsed(row, column, parse_integer, "a whole number");
}

GpsTime NumberTable::time(std::size_t row, std::size_t column) const {
    return parsed(row, column, parse_gps_time, "a time in GPS seconds");
}

void NumberTable::reject(std::size_t row, std::string_view problem) const {
    reject_line(line_numbers_.at(row), problem);
}

void NumberTable::reject_line(std::size_t line, std::string_view problem) const {
    fail(ExitCode::input, "{}, line {}: {}", name_, line, problem);
}

}  // namespace cwsearch
