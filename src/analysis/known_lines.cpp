#include "analysis/known_lines.hpp"

#include "support/fail.hpp"
#include "support/rows.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

constexpr std::size_t comb_columns = 7;
constexpr std::size_t harmonics_columns = 5;
constexpr std::string_view line_layout = "Write each row as: frequency [width] [comment], as: start spacing count left "
                                         "right [comment], or with the seven numbers of LIGO's lists.";

/// The numbers that a row starts with, and the text after them.
struct LineRow {
    std::vector<double> numbers;
    std::string comment;
    char separator = ' ';
};

/// The first separator after the row's first value is the separator of the whole row.
LineRow split_line_row(std::string_view text) {
    LineRow row;
    text.remove_prefix(std::min(text.find_first_not_of(",; \t"), text.size()));
    const std::string_view after = trim(text.substr(std::min(text.find_first_of(",; \t"), text.size())));
    if (after.starts_with(',') || after.starts_with(';')) row.separator = after.front();
    const std::string_view separators = row.separator == ' ' ? " \t" : std::string_view(&row.separator, 1);
    while (row.numbers.size() < comb_columns) {
        const std::size_t end = std::min(text.find_first_of(separators), text.size());
        const std::optional<double> number = parse_real(unquoted(text.substr(0, end)));
        if (!number) break;
        row.numbers.push_back(*number);
        text = trim(text.substr(std::min(end + 1, text.size())));
    }
    text.remove_prefix(std::min(text.find_first_not_of(",; \t"), text.size()));
    row.comment = text.substr(0, text.find_last_not_of(",; \t") + 1);
    return row;
}

std::string_view bare_comment(std::string_view text) {
    const bool marked = text.size() >= 4 && text.starts_with("/*") && text.ends_with("*/");
    return unquoted(marked ? text.substr(2, text.size() - 4) : text);
}

bool starts_as_number(const std::string& word) { return resembles_number(word) || parse_real(word.substr(0, 1)); }

/// As in "60,5": two whole numbers, or one with a decimal comma.
bool starts_with_comma_pair(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    const std::size_t comma = text.find_first_not_of(digits);
    if (comma == std::string_view::npos || text[comma] != ',') return false;
    const std::size_t end = std::min(text.find_first_not_of(digits, comma + 1), text.size());
    return end > comma + 1 && !text.substr(end).starts_with('.');
}

}  // namespace

class KnownLines::Parser {
public:
    Parser(KnownLines& lines, const std::filesystem::path& path) : known_(lines), path_(path) {}

    void read() {
        const std::size_t before = known_.lines_.size();
        for (const TextLine& line : read_rows(path_, "lines file", Semicolons::between_rows, Comments::after_blank)) {
            line_number_ = line.number;
            const LineRow row = split_line_row(line.text);
            check_empty_cells(line.text, !row.numbers.empty());
            if (row.numbers.empty() && known_.lines_.size() == before && is_title(line.text)) {
                title_ = lower_case(line.text);
                continue;
            }
            const std::size_t columns = row.numbers.size();
            if (columns == comb_columns || columns == harmonics_columns)
                check_one_kind_of_comb(columns);
            else
                check_plain_row(row, line.text);
            known_.comments_.emplace_back(bare_comment(row.comment));
            if (columns != harmonics_columns && row.numbers[0] <= 0) reject("the frequency is not above 0.");
            if (columns == comb_columns)
                add_comb(row.numbers);
            else if (columns == harmonics_columns)
                add_harmonics(row.numbers);
            else
                add_plain(row.numbers[0], row.numbers.size() == 2 ? row.numbers[1] : 0);
        }
        if (known_.lines_.size() == before)
            fail(ExitCode::input, "the lines file '{}' has no row that starts with a frequency. {}", path_.string(),
                 line_layout);
    }

private:
    /// A title is mostly words, and has no number where a frequency or width would stand.
    static bool is_title(std::string_view text) {
        std::vector<std::string> words = split(text, ",; \t\"");
        std::erase(words, "");
        return words.empty() || (!starts_as_number(words[0]) && (words.size() < 2 || !parse_real(words[1])) &&
                                 2 * std::ranges::count_if(words, resembles_number) < std::ssize(words));
    }

    /// A spreadsheet may start each row with empty cells, but one row's alone is a missing frequency.
    void check_empty_cells(std::string_view text, bool is_data) {
        const std::string_view start = text.substr(0, text.find_first_not_of(",; \t"));
        const auto cells = std::ranges::count(start, ',') + std::ranges::count(start, ';');
        if (is_data && empty_cells_.value_or(cells) != cells) reject("this row or the one before lacks its frequency.");
        if (is_data || text.find_first_of(",;") != std::string_view::npos) empty_cells_ = cells;
    }

    void check_plain_row(const LineRow& row, std::string_view text) const {
        if (row.numbers.empty()) reject("the row does not start with a frequency, in Hz with a decimal point.");
        if (row.numbers.size() > 2) reject(fmt::format("the row starts with {} numbers.", row.numbers.size()));
        if (starts_with_comma_pair(text) && title_.find(',') == std::string::npos)
            reject("the comma could be a decimal comma. Give the frequency a decimal point.");
        // What follows the numbers must not be a width that was mistyped or given a unit.
        std::vector<std::string> words = split(lower_case(row.comment), ",; \t");
        std::erase(words, "");
        const bool frequency_alone = row.numbers.size() == 1;
        if (frequency_alone && !words.empty() && words[0] == "hz") words.erase(words.begin());
        if (words.empty() || words[0].starts_with('"')) return;
        const std::string& word = words[0];
        if ((word.ends_with("hz") && word.size() <= 4) || (frequency_alone && starts_as_number(word)))
            reject(
                fmt::format("'{:.40}' is neither a plain number nor clearly a comment. Give Hz, with a decimal point "
                            "and no unit, and put comments in quotes.",
                            printable(word)));
    }

    void add_plain(double frequency, double width) {
        if (title_.find("mhz") != std::string::npos || title_.find("khz") != std::string::npos)
            reject("the title row names another unit than Hz.");
        if (width < 0 || width >= frequency)
            reject("the width is negative, or not below the frequency. Give a band as its centre and width.");
        const double half = title_.find("half") != std::string::npos ? width : width / 2;
        add(frequency, half, half);
    }

    void add_comb(const std::vector<double>& numbers) {
        const double spacing = numbers[0], type = numbers[1], offset = numbers[2], first = numbers[3],
                     last = numbers[4], left = numbers[5], right = numbers[6];
        if (type != 0 && type != 1 && type != 2) reject("the type is not 0 (line), 1 (comb) or 2 (widening comb).");
        if (left < 0 || right < 0) reject("a width is negative.");
        if (type == 0) return add(spacing + offset, left, right);
        if (first < 0 || last < first || first != std::floor(first) || last != std::floor(last))
            reject("the first and last harmonics are not whole numbers in order.");
        require_room(last - first + 1);
        for (std::size_t index = 0; index <= std::size_t(last - first); ++index) {
            const double harmonic = first + double(index), scale = type == 2 ? harmonic : 1;
            add(offset + harmonic * spacing, scale * left, scale * right);
        }
    }

    /// A row of seven that lost two numbers must not pass for a row of five.
    void check_one_kind_of_comb(std::size_t columns) {
        if (comb_size_.value_or(columns) != columns) reject("the file mixes rows of five and of seven numbers.");
        comb_size_ = columns;
    }

    /// A row of lalpulsar_SFTclean's lists.
    void add_harmonics(const std::vector<double>& numbers) {
        const double start = numbers[0], spacing = numbers[1], count = numbers[2], left = numbers[3],
                     right = numbers[4];
        if (std::min({start, spacing, left, right}) < 0) reject("a frequency or width is negative.");
        if (count < 1 || count != std::floor(count))
            reject("the row starts with 5 numbers, but the third is not a count of 1 or more.");
        require_room(count);
        for (std::size_t index = 0; index < std::size_t(count); ++index)
            add(start + double(index) * spacing, left, right);
    }

    void add(double frequency, double below, double above) {
        require_room(1);
        if (!std::isfinite(frequency + below + above)) reject("the numbers are too large.");
        known_.lines_.push_back({frequency, {frequency - below, frequency + above}, known_.comments_.size() - 1});
    }

    void require_room(double count) const {
        if (double(known_.lines_.size()) + count > most_known_lines)
            fail(ExitCode::input,
                 "the lines file '{}', line {}: with harmonics, there are more than {} lines. Keep those near the "
                 "search's band.",
                 path_.string(), line_number_, most_known_lines);
    }

    [[noreturn]] void reject(std::string_view problem) const {
        fail(ExitCode::input, "the lines file '{}', line {}: {} {}", path_.string(), line_number_, problem,
             line_layout);
    }

    KnownLines& known_;
    const std::filesystem::path& path_;
    std::size_t line_number_ = 0;
    std::optional<std::ptrdiff_t> empty_cells_;
    std::optional<std::size_t> comb_size_;
    std::string title_;  ///< The last title row, in lower case
};

KnownLines::KnownLines(std::span<const std::filesystem::path> files) {
    for (const std::filesystem::path& file : files) Parser(*this, file).read();
    std::ranges::stable_sort(lines_, {}, [](const Line& line) { return line.band.low; });
    for (std::size_t index = 0; index < lines_.size(); ++index)
        highest_.push_back(index > 0 && lines_[highest_.back()].band.high >= lines_[index].band.high ? highest_.back()
                                                                                                     : index);
}

const KnownLines::Line* KnownLines::overlapping(FrequencyRange range) const {
    const auto above =
        std::ranges::partition_point(lines_, [&](const Line& line) { return line.band.low <= range.high; });
    if (above == lines_.begin()) return nullptr;
    const Line& line = lines_[highest_[above - lines_.begin() - 1]];
    return line.band.high >= range.low ? &line : nullptr;
}

}  // namespace cwsearch
