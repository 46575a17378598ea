#pragma once

#include "formats/results/result_file.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <charconv>
#include <memory>
#include <utility>

namespace cwsearch {

/// Takes each cell of a row with its heading, and keeps its heading, its text or its value. So the three cannot
/// disagree.
class RowWriter {
public:
    explicit RowWriter(std::vector<std::string>& headings) : headings_(&headings) {}
    explicit RowWriter(std::string& text) : text_(&text) {}
    explicit RowWriter(std::vector<double>& values, bool rounded = false) : values_(&values), rounded_(rounded) {}

    void parameter(std::string_view name, double value, int digits = 13, std::string_view detector = {}) {
        put(name, detector, value, std::chars_format::general, digits);
    }
    void time(std::string_view name, GpsTime value) {
        if (text_ == nullptr) return parameter(name, value.seconds(), 17);
        word(to_string(value));
    }
    /// `name` may hold `{}` for the detector.
    void statistic(std::string_view name, double value, std::string_view detector = {}) {
        put(name, detector, value, std::chars_format::fixed, 6);
    }
    void count(std::string_view name, int value, std::string_view detector = {}) {
        put(name, detector, value, std::chars_format::fixed, 0);
    }
    /// Cells that many rows share. Their text is made only if `kept` is empty.
    template <class Write> void shared(std::string& kept, const Write& write) {
        if (text_ == nullptr) return write(*this);
        if (RowWriter cells(kept); kept.empty()) write(cells);
        word(kept);
    }
    void end_row() {
        if (text_ != nullptr) *text_ += '\n';
        started_ = false;
    }

private:
    void word(std::string_view text) {
        if (std::exchange(started_, true)) *text_ += ' ';
        *text_ += text;
    }
    void put(std::string_view name, std::string_view detector, double value, std::chars_format format, int precision) {
        if (headings_ != nullptr) return headings_->push_back(fmt::format(fmt::runtime(name), detector));
        if (values_ != nullptr && !rounded_) return values_->push_back(value);
        std::array<char, 64> digits;
        const char* const end = std::to_chars(digits.begin(), digits.end(), value, format, precision).ptr;
        if (values_ == nullptr) return word({digits.data(), end});
        std::from_chars(digits.data(), end, values_->emplace_back());
    }

    std::vector<std::string>* headings_ = nullptr;
    std::string* text_ = nullptr;
    std::vector<double>* values_ = nullptr;
    bool rounded_ = false;
    bool started_ = false;
};

/// Gives a table its text and its values from one `write(first, end, RowWriter&)`.
template <class Write> void set_rows(ResultTable& table, Write write) {
    const auto shared = std::make_shared<const Write>(std::move(write));
    const auto append = [shared](std::size_t first, std::size_t end, auto& output) {
        RowWriter writer(output);
        (*shared)(first, end, writer);
    };
    table.format = append;
    table.values = append;
    table.rounded_values = [shared](std::size_t first, std::size_t end, std::vector<double>& values) {
        RowWriter writer(values, true);
        (*shared)(first, end, writer);
    };
}

}  // namespace cwsearch
