#pragma once

#include "support/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <utility>

namespace cwsearch {

/// Takes each cell of a row with its heading, so that headings and values cannot disagree.
class RowWriter {
public:
    RowWriter(std::string& text, bool headings) : text_(text), headings_(headings) {}

    void parameter(std::string_view name, double value, int digits = 13, std::string_view detector = {}) {
        put(name, detector, value, std::chars_format::general, digits);
    }
    void time(std::string_view name, GpsTime value) { word(headings_ ? name : std::string_view(to_string(value))); }
    /// `name` may hold `{}` for the detector.
    void statistic(std::string_view name, double value, std::string_view detector = {}) {
        put(name, detector, value, std::chars_format::fixed, 6);
    }
    void count(std::string_view name, int value, std::string_view detector = {}) {
        put(name, detector, value, std::chars_format::fixed, 0);
    }
    /// Cells that were formatted before.
    void word(std::string_view text) {
        if (std::exchange(started_, true)) text_ += ' ';
        text_ += text;
    }

private:
    void put(std::string_view name, std::string_view detector, double value, std::chars_format format, int precision) {
        if (headings_) return word(fmt::format(fmt::runtime(name), detector));
        std::array<char, 64> digits;
        word({digits.data(), std::to_chars(digits.begin(), digits.end(), value, format, precision).ptr});
    }

    std::string& text_;
    bool headings_;
    bool started_ = false;
};

}  // namespace cwsearch
