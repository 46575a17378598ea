#include "formats/results/result_reader.hpp"

#include "formats/results/result_file.hpp"
#include "support/crc64.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

namespace cwsearch {

namespace {

std::string_view without_byte_order_mark(std::string_view text) {
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::optional<std::string> last_value(const std::vector<Result::Entry>& entries, std::string_view name) {
    const auto found = std::ranges::find(entries.rbegin(), entries.rend(), name, &Result::Entry::name);
    return found == entries.rend() ? std::nullopt : std::optional(found->value);
}

/// The words between blanks. Blanks inside double quotes do not separate, and the quotes are dropped.
std::vector<std::string> words_of(std::string_view text) {
    std::vector<std::string> words(1);
    bool quoted = false;
    for (const char letter : text) {
        if (letter == '"')
            quoted = !quoted;
        else if (quoted || (letter != ' ' && letter != '\t'))
            words.back() += letter;
        else if (!words.back().empty())
            words.emplace_back();
    }
    if (words.back().empty()) words.pop_back();
    return words;
}

/// HierarchSearchGCT repeats its arguments as typed, so a value may be an argument of its own.
std::vector<Result::Entry> options_among(const std::vector<std::string>& arguments) {
    std::vector<Result::Entry> options;
    bool awaits_value = false;
    for (const std::string& argument : arguments) {
        const bool named = argument.starts_with('-') && !parse_declination(argument);
        const std::size_t equals = argument.find('=');
        if (named) {
            const std::string name = argument.substr(0, equals);
            options.push_back({name.substr(std::min(name.find_first_not_of('-'), name.size())),
                               equals == std::string::npos ? "true" : argument.substr(equals + 1)});
        } else if (argument.starts_with('@')) {
            options.push_back({"@", argument.substr(1)});
        } else if (awaits_value) {
            options.back().value = argument;
        }
        awaits_value = named && equals == std::string::npos;
    }
    return options;
}

bool separates_values(char letter) { return letter == ' ' || letter == '\t' || letter == ','; }

struct RowLength {
    std::size_t line;
    std::size_t values;
};

class ResultParser {
public:
    ResultParser(std::istream& file, std::string name, std::uint64_t bytes)
        : name_(std::move(name)), file_(file), file_bytes_(bytes) {
        if (!file_) fail_to_read();
        if (file_bytes_ > most_result_bytes) reject_size();
    }

    Result parse(EditedRows edited) {
        while (const std::optional<std::string_view> line = next_line()) {
            const std::string_view text = trim(*line);
            if (text.empty()) continue;
            reordered_ = reordered_ || done_;
            if (text.starts_with('%') || text.starts_with('#'))
                keep_comment(text);
            else
                read_row(*line);
        }
        if (!done_ && (!comments_.empty() || !first_row_)) reject_unfinished();
        read_header();
        check_row_lengths();
        result_.options = options_among(arguments_);
        check_integrity(edited);
        return std::move(result_);
    }

private:
    std::optional<std::string_view> next_line() {
        file_.getline(buffer_.data(), std::ssize(buffer_));
        if (file_.bad()) fail_to_read();
        if (file_.gcount() == 0) return std::nullopt;
        ++line_number_;
        bytes_read_ += file_.gcount();
        if (bytes_read_ > most_result_bytes) reject_size();
        std::string_view line(buffer_.data(), file_.gcount() - (file_.good() ? 1 : 0));
        if (line.starts_with("\x1f\x8b")) reject("the file is compressed. Expand it with gunzip.");
        if (line.find('\0') != std::string_view::npos) reject("this is not plain text. Check the file's name.");
        if (file_.fail()) reject("the line is longer than the limit of 1 MiB. Check the file's name.");
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (line_number_ == 1 && trim(line).find('\r') != std::string_view::npos)
            reject("the lines end in carriage returns alone. Save the file with LF or CRLF line ends.");
        return without_byte_order_mark(line);
    }

    /// `sort` scatters the header among the rows, so it is read once the whole file has been seen.
    void keep_comment(std::string_view line) {
        header_bytes_ += line.size() + 1;
        if (header_bytes_ > most_result_header_bytes)
            reject("the header is longer than the limit of 4 MiB. Shorten it.");
        const std::string_view text = trim(line.substr(std::min(line.find_first_not_of("%#"), line.size())));
        const std::string_view name = text.substr(0, text.find(':'));
        constexpr std::string_view once[] = {"DONE", "columns", "program", "cmdline", "argv[0]", "rows checksum"};
        if (line.starts_with('%') && std::ranges::count(once, name) > 0 && !seen_.emplace(name).second)
            reject(fmt::format("{}. If several results were joined, give them one at a time.",
                               done_ ? "a second header follows %DONE" : "the header repeats"));
        if (line == "%DONE")
            done_ = true;
        else if (!text.empty())
            comments_.push_back({line_number_, std::string(text)});
    }

    void read_header() {
        const auto is_label = [](const TextLine& line) {
            return trim(line.text.substr(0, line.text.find(':'))) == "columns";
        };
        const auto lists_names = [](const TextLine& line) {
            return line.text.find_first_of(":=") == std::string::npos && !line.text.starts_with("candidates selected");
        };
        const auto label = std::ranges::find_if(comments_, is_label);
        if (label == comments_.end()) reject_missing_columns();
        auto names = label + 1;
        if (names == comments_.end() || !lists_names(*names) || (first_row_ && first_row_->line < names->number))
            reordered_ = true;
        if (reordered_)
            names = std::ranges::find_if(comments_, [&](const TextLine& line) {
                return lists_names(line) && std::ranges::count(words_of(line.text), "freq") > 0;
            });
        if (names == comments_.end()) reject_missing_columns();
        // In a file that is in order, comments below the columns' names are the user's own.
        for (auto line = comments_.begin(); line != (reordered_ ? comments_.end() : label); ++line) {
            line_number_ = line->number;
            if (line != names && line != label) read_header_line(line->text);
        }
        for (const auto& [index, argument] : numbered_arguments_) arguments_.push_back(argument);
        line_number_ = names->number;
        read_columns(names->text);
    }

    void read_header_line(std::string_view text) {
        constexpr std::string_view selected = "candidates selected by ";
        const std::size_t end = std::min(text.find_first_of(":="), text.size());
        const std::string name(trim(text.substr(0, end)));
        const std::string value(trim(text.substr(std::min(end + 1, text.size()))));
        if (text.starts_with(selected)) {
            result_.statistic = text.substr(selected.size(), text.find(' ', selected.size()) - selected.size());
        } else if (name == "program") {
            result_.program = value;
        } else if (name.starts_with("argv[") && value.size() >= 2) {
            const std::int64_t index = parse_integer(name.substr(5, name.size() - 6)).value_or(-1);
            (index == 0 ? result_.program : numbered_arguments_[index]) = value.substr(1, value.size() - 2);
        } else if (name == "cmdline" && !value.empty()) {
            arguments_ = words_of(value);
            result_.program = value.substr(0, value.find(' '));
        } else {
            if (name == "format") check_format(value);
            result_.fields.push_back({name, value});
        }
    }

    void check_format(std::string_view text) const {
        const std::optional<std::int64_t> format = parse_integer(text);
        if (!format || *format < 1) reject("the format's version is damaged. Copy the file again.");
        if (*format > result_format_version)
            reject(fmt::format("the file has format {}, but this version reads up to format {}. Use a later cwsearch.",
                               *format, result_format_version));
    }

    void read_columns(std::string_view text) {
        result_.columns = words_of(text);
        if (result_.columns.size() > most_result_columns)
            reject(fmt::format("there are more columns than the limit of {}. Remove some.", most_result_columns));
        // With --getMaxFperSeg but no BSGL, HierarchSearchGCT names columns that it does not write.
        if (result_.column("log10BSGLtL") && !result_.column("log10BSGL") && !result_.field("format"))
            std::erase_if(result_.columns, [](const std::string& name) {
                return name.starts_with("log10B") || name.starts_with("max2F");
            });
    }

    void read_row(std::string_view line) {
        std::vector<double>& values = result_.values;
        std::size_t count = 0;
        const char* const end = line.data() + line.size();
        for (const char* at = line.data(); (at = std::find_if_not(at, end, separates_values)) != end; ++count) {
            double value = 0;
            const auto [next, error] = std::from_chars(at, end, value);
            if (error != std::errc() && header_bytes_ == 0) reject_missing_columns();
            if (values.size() == most_result_values) reject_size();
            if (error != std::errc() || !std::isfinite(value) || (next != end && !separates_values(*next)))
                reject(fmt::format("'{:.40}' is not a finite number. Remove the row, or repeat the search.",
                                   printable({at, std::find_if(at, end, separates_values)})));
            values.push_back(value);
            at = next;
        }
        if (count != 0 && !first_row_) first_row_ = {line_number_, count};
        if (count != 0 && count != first_row_->values && !odd_row_) odd_row_ = {line_number_, count};
        checksum_ = crc64(std::as_bytes(std::span("\n", 1)), crc64(std::as_bytes(std::span(line)), checksum_));
    }

    void check_row_lengths() {
        for (const std::optional<RowLength>& row : {first_row_, odd_row_}) {
            if (!row || row->values == result_.columns.size()) continue;
            line_number_ = row->line;
            reject(fmt::format("the row has {} values, but the header names {} columns. Keep rows whole, or copy the "
                               "file again.",
                               row->values, result_.columns.size()));
        }
    }

    void check_integrity(EditedRows edited) {
        const std::optional<std::string> rows = result_.field("rows"), checksum = result_.field("rows checksum");
        if (!rows && !checksum && !result_.field("format")) {
            if (!reordered_) return;
            result_.integrity = Integrity::edited;
            if (edited == EditedRows::accept) return;
            fail(ExitCode::input,
                 "the result '{}' was sorted or added to, so %DONE no longer shows that it is whole. Use the file as "
                 "the search wrote it.",
                 name_);
        }
        const bool count_holds = rows == std::to_string(result_.rows());
        const bool verified = count_holds && checksum == fmt::format("{:016x}", checksum_);
        result_.integrity = verified ? Integrity::verified : Integrity::edited;
        if (verified || edited == EditedRows::accept) return;
        fail(ExitCode::input, "the result '{}' was edited or damaged: {}. Use the file as the search wrote it.", name_,
             count_holds
                 ? "its rows do not have the checksum in its header"
                 : fmt::format("it has {} rows, but its header says {:.40}", result_.rows(), rows.value_or("nothing")));
    }

    [[noreturn]] void reject(std::string_view problem) const {
        fail(ExitCode::input, "the result '{}', line {}: {}", name_, line_number_, problem);
    }
    [[noreturn]] void reject_unfinished() const {
        fail(ExitCode::input,
             "the result '{}' does not end with %DONE, so it is unfinished or cut short. Finish the search, or "
             "copy the file again.",
             name_);
    }
    [[noreturn]] void reject_missing_columns() const {
        reject("no line '%% columns:' has named the columns. Give a result of 'search' or 'coherent', and when "
               "filtering one keep the lines that start with %.");
    }
    [[noreturn]] void reject_size() const {
        fail(ExitCode::input, "the result '{}' is past the limit of 4 GiB or {} numbers. Keep only its loudest rows.",
             name_, most_result_values);
    }
    [[noreturn]] void fail_to_read() const {
        fail(ExitCode::input, "cannot read the result '{}': {}. Check its name and permissions.", name_,
             std::strerror(errno));
    }

    std::string name_;
    std::istream& file_;
    std::string buffer_ = std::string(most_result_line_bytes + 1, '\0');
    std::uint64_t file_bytes_ = 0;  ///< 0 for a pipe
    std::uint64_t bytes_read_ = 0;
    std::size_t line_number_ = 0;
    std::size_t header_bytes_ = 0;
    bool done_ = false;
    bool reordered_ = false;
    std::vector<TextLine> comments_;
    std::set<std::string> seen_;  ///< Of the lines that a result has once
    std::optional<RowLength> first_row_;
    std::optional<RowLength> odd_row_;  ///< The first of another length
    std::map<std::int64_t, std::string> numbered_arguments_;
    std::uint64_t checksum_ = 0;
    std::vector<std::string> arguments_;
    Result result_;
};

}  // namespace

std::optional<std::size_t> Result::column(std::string_view name) const {
    const auto found = std::find(columns.rbegin(), columns.rend(), name);
    return found == columns.rend() ? std::nullopt : std::optional<std::size_t>(columns.rend() - found - 1);
}

std::optional<std::string> Result::field(std::string_view name) const { return last_value(fields, name); }

std::vector<double> Result::column_values(std::string_view name) const {
    const std::optional<std::size_t> place = column(name);
    if (!place) fail(ExitCode::usage, "the result has no column '{}'. It has: {}.", name, fmt::join(columns, " "));
    std::vector<double> found(rows());
    for (std::size_t row = 0; row < found.size(); ++row) found[row] = at(row, *place);
    return found;
}

std::optional<std::string> Result::option(std::string_view name) const { return last_value(options, name); }

Result read_result(const std::filesystem::path& path, EditedRows edited) {
    note_input(path, "result");
    std::error_code no_size;
    const std::uintmax_t size = file_size(path, no_size);
    std::ifstream file(path, std::ios::binary);
    return ResultParser(file, path.string(), no_size ? 0 : size).parse(edited);
}

Result parse_result(std::string text, const std::string& name, EditedRows edited) {
    const std::size_t size = text.size();
    std::istringstream stream(std::move(text));
    return ResultParser(stream, name, size).parse(edited);
}

bool starts_like_result(std::string_view head) {
    if (trim(without_byte_order_mark(head)).starts_with("%%")) return true;
    // Sorting may have put rows or %DONE first.
    return head.find('\0') == std::string_view::npos && head.find("\n%% ") != std::string_view::npos;
}

}  // namespace cwsearch
