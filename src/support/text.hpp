// Text as people type and save it. All of the project's text input comes through here.
#pragma once

#include "cwsearch/source.hpp"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cwsearch {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// The trimmed parts between any of `separators`. Empty parts are kept.
std::vector<std::string> split(std::string_view text, std::string_view separators);
/// As `split`, but separators inside quotes or braces do not count.
std::vector<std::string> split_unbracketed(std::string_view text, std::string_view separators);
/// `text`, trimmed and without the pair of quotes around it, if it has one.
std::string_view unquoted(std::string_view text);
/// `text` with control characters escaped, so that it stays one line of a header or log.
std::string printable(std::string_view text);

/// Each parser takes the whole of `text` or nothing. Reals are finite.
std::optional<double> parse_real(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);
/// GPS seconds, exact to the nanosecond, with an optional "GPS"; or terrestrial time in days with "MJD".
std::optional<GpsTime> parse_gps_time(std::string_view text);
/// Radians, or hours:minutes:seconds.
std::optional<double> parse_right_ascension(std::string_view text);
/// Radians, or degrees:minutes:seconds.
std::optional<double> parse_declination(std::string_view text);
/// GPS seconds, with a fraction only where there is one.
std::string to_string(GpsTime time);

struct TextLine {
    std::size_t number;  ///< From 1
    std::string text;
};

/// Where `#` or `%` starts a comment. It never does inside quotes.
enum class Comments {
    anywhere,
    after_blank,  ///< At the start of a line or after a blank, so that file names may hold these signs
};

/// At the end of a line.
enum class Backslash { is_text, continues };

/// The trimmed lines of a file that are not blank or comments, whatever its line ends. See also `read_text`.
/// `what` says in an error what the file is for, as in "segment list".
std::vector<TextLine> read_lines(const std::filesystem::path& path, std::string_view what,
                                 Comments comments = Comments::anywhere, Backslash backslash = Backslash::is_text);

/// True also of a mistyped or missing number.
bool resembles_number(const std::string& field);

/// What a row of a table without titles may hold after the columns that are needed.
enum class Surplus {
    numbers,
    numbers_then_words,  ///< The words are dropped
    anything,            ///< It is all dropped
};

/// A table of numbers, separated by blanks, commas or semicolons. Title rows above the numbers are skipped.
class NumberTable {
public:
    /// Fails unless there is a row, and all rows have the same number of columns, within these limits.
    /// `layout` describes a row in an error, as in "start end [SFTs]".
    NumberTable(const std::filesystem::path& path, std::string_view what, std::size_t least_columns,
                std::size_t most_columns, std::string_view layout, Surplus surplus = Surplus::numbers);

    std::size_t rows() const { return line_numbers_.size(); }
    std::size_t columns() const { return columns_; }
    /// The lower-case cells of the title row, if it has one for each column.
    const std::vector<std::string>& titles() const { return titles_; }
    double real(std::size_t row, std::size_t column) const;
    std::int64_t integer(std::size_t row, std::size_t column) const;
    GpsTime time(std::size_t row, std::size_t column) const;
    /// Whether the row, as in "7,5", could also be one number with a decimal comma.
    bool may_be_decimal_comma(std::size_t row) const { return comma_pairs_.at(row); }
    /// Fails with the file, the row's line and `problem`, which includes the remedy.
    [[noreturn]] void reject(std::size_t row, std::string_view problem) const;

private:
    template <class Value>
    Value parsed(std::size_t row, std::size_t column, std::optional<Value> (*parse)(std::string_view),
                 std::string_view kind) const;
    [[noreturn]] void reject_line(std::size_t line, std::string_view problem) const;

    std::string name_;
    std::size_t columns_ = 0;
    std::vector<std::string> titles_;
    std::vector<std::size_t> line_numbers_;
    std::vector<std::string> fields_;
    std::vector<bool> comma_pairs_;
};

}  // namespace cwsearch
