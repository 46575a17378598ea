// The parts of a self-contained page: it loads nothing and runs no script.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cwsearch {

/// `text` as it may stand in an element or a quoted attribute.
std::string html_escaped(std::string_view text);

/// `title` is text and `body` is HTML. The style sheet is page.css.
std::string html_page(std::string_view title, std::string_view body);

/// A table that scrolls sideways on a narrow screen. Cells are HTML.
std::string html_table(const std::vector<std::string>& headings, const std::vector<std::vector<std::string>>& rows,
                       std::string_view css_class);

/// As in "100,000".
std::string with_thousands(std::size_t count);

}  // namespace cwsearch
