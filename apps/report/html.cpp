#include "report/html.hpp"

#include "support/text.hpp"

#include <fmt/format.h>

extern "C" const char cwsearch_page_css[];

namespace cwsearch {

std::string html_escaped(std::string_view text) {
    std::string html;
    for (const char letter : printable(text)) {
        if (std::string_view("&<>\"'").find(letter) == std::string_view::npos)
            html += letter;
        else
            html += fmt::format("&#{};", int(letter));
    }
    return html;
}

std::string html_page(std::string_view title, std::string_view body) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
<main>
{}</main>
</body>
</html>
)",
                       html_escaped(title), static_cast<const char*>(cwsearch_page_css), body);
}

std::string html_table(const std::vector<std::string>& headings, const std::vector<std::vector<std::string>>& rows,
                       std::string_view css_class) {
    std::string html = fmt::format(R"(<div class="scroll" tabindex="0"><table class="{}">)", css_class);
    const auto add_row = [&](const std::vector<std::string>& cells, std::string_view tag) {
        html += "\n<tr>";
        for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, cell);
        html += "</tr>";
    };
    add_row(headings, "th");
    for (const std::vector<std::string>& row : rows) add_row(row, "td");
    return html + "</table></div>\n";
}

std::string with_thousands(std::size_t count) {
    return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", with_thousands(count / 1000), count % 1000);
}

}  // namespace cwsearch
