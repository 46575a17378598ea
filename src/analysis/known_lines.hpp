// Lists of instrumental lines, in the forms that docs/user/report.md describes.
#pragma once

#include "analysis/run_facts.hpp"

#include <span>

namespace cwsearch {

/// With each harmonic of a comb counted.
inline constexpr std::size_t most_known_lines = 1'000'000;

class KnownLines {
public:
    struct Line {
        double frequency;
        FrequencyRange band;
        std::size_t comment;
    };

    explicit KnownLines(std::span<const std::filesystem::path> files = {});

    /// By their lower edges.
    const std::vector<Line>& all() const { return lines_; }
    const std::string& comment(const Line& line) const { return comments_[line.comment]; }
    /// One of the lines that overlap `range`, or null.
    const Line* overlapping(FrequencyRange range) const;

private:
    class Parser;

    std::vector<Line> lines_;
    std::vector<std::size_t> highest_;  ///< Of the lines up to each, the one with the highest upper edge
    std::vector<std::string> comments_;
};

}  // namespace cwsearch
