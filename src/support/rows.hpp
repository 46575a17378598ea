// The rows of a list or table, which continuation lines and semicolons make differ from its lines.
#pragma once

#include "support/text.hpp"

namespace cwsearch {

/// In LALPulsar's files a semicolon ends a row, and in a spreadsheet's it ends a column. In braces it always ends a
/// row. In a file, it does so:
enum class Semicolons {
    always,
    between_rows,   ///< If each part of the line starts with two numbers between blanks
    between_times,  ///< Also if all the parts of all lines are GPS times of the same years
};

/// As `read_lines`, but a line that ends in a backslash is joined to the next, and semicolons may end rows.
std::vector<TextLine> read_rows(const std::filesystem::path& path, std::string_view what, Semicolons semicolons,
                                Comments comments = Comments::anywhere);

}  // namespace cwsearch
