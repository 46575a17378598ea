#include "report/svg_plot.hpp"

#include "report/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

constexpr int plot_rows = 140;

PlotAxis with_margin(const PlotAxis& axis) {
    const double size = std::max(std::abs(axis.least), std::abs(axis.most));
    double margin = std::max(0.04 * (axis.most - axis.least), 1e-14 * size);
    if (axis.least == axis.most) margin = 0.01 * size;
    if (margin < 1e-200) margin = 1;
    return {axis.title, axis.least - margin, axis.most + margin};
}

struct Ticks {
    std::vector<std::pair<double, std::string>> labels;  ///< At fractions of the axis
    std::string title;                                   ///< HTML, with any offset and power of ten
};

/// At multiples of 1, 2 or 5 times a power of ten. Long labels give their leading digits to the title.
Ticks ticks_of(const PlotAxis& axis, int most_ticks, int most_digits) {
    const double span = axis.most - axis.least;
    const double least_step = span / most_ticks;
    int exponent = static_cast<int>(std::floor(std::log10(least_step)));
    const double mantissa = least_step / std::pow(10, exponent);
    if (mantissa > 5) ++exponent;
    const double step = std::pow(10, exponent) * (mantissa > 5 ? 1 : mantissa > 2 ? 5 : 2);

    const auto magnitude = [&](double offset) {
        return static_cast<int>(
            std::floor(std::log10(std::max(std::abs(axis.least - offset), std::abs(axis.most - offset)))));
    };
    Ticks ticks{{}, html_escaped(axis.title)};
    double offset = 0;
    if (magnitude(0) - exponent + 1 > most_digits) {
        const double unit = std::pow(10, exponent + 2);
        offset = std::floor(axis.least / unit) * unit;
        ticks.title += fmt::format(" {} {:.14g}", offset < 0 ? "+" : "−", std::abs(offset));
    }
    const int power = magnitude(offset) < -2 || magnitude(offset) > 4 ? magnitude(offset) : 0;
    if (power != 0) ticks.title += fmt::format(", in units of 1e{}", power);
    const double first = std::ceil((axis.least - offset) / step);
    for (int index = 0; index <= most_ticks; ++index) {
        const double value = (first + index) * step;
        const double fraction = (value - (axis.least - offset)) / span;
        if (fraction > 1) break;
        ticks.labels.emplace_back(fraction,
                                  fmt::format("{:.{}f}", value / std::pow(10, power), std::max(0, power - exponent)));
    }
    return ticks;
}

bool is_inside(PlotPoint fractions) { return std::abs(fractions.x - 0.5) <= 0.5 && std::abs(fractions.y - 0.5) <= 0.5; }

int nearest_cell(double fraction, int cells) {
    return static_cast<int>(std::lround(std::clamp(fraction, 0.0, 1.0) * cells));
}

/// Calls `draw(first, length - 1)` for each run of set cells.
template <class Draw> void for_each_run(std::span<const char> cells, const Draw& draw) {
    for (auto end = cells.begin(); end != cells.end();) {
        const auto start = std::find(end, cells.end(), 1);
        end = std::find(start, cells.end(), 0);
        if (start != end) draw(start - cells.begin(), end - start - 1);
    }
}

}  // namespace

SvgPlot::SvgPlot(const PlotAxis& x, const PlotAxis& y, bool wide)
    : x_(with_margin(x)), y_(with_margin(y)), wide_(wide), columns_(wide ? 480 : 200) {}

PlotPoint SvgPlot::fractions(PlotPoint point) const {
    return {(point.x - x_.least) / (x_.most - x_.least), (y_.most - point.y) / (y_.most - y_.least)};
}

void SvgPlot::add_key(std::string_view sign, std::string_view colour, std::string_view key) {
    if (key.empty()) return;
    legend_ +=
        fmt::format(R"( <span class="key faint"><i class="{}">{}</i> {}</span>)", colour, sign, html_escaped(key));
}

void SvgPlot::dots(std::span<const PlotPoint> points, std::string_view colour, bool large, std::string_view key) {
    if (points.empty()) return;
    const int width = columns_ + 1;
    std::vector<char> cells(std::size_t(width) * (plot_rows + 1));
    for (const PlotPoint point : points) {
        const PlotPoint at = fractions(point);
        if (is_inside(at)) cells[nearest_cell(at.y, plot_rows) * width + nearest_cell(at.x, columns_)] = 1;
    }
    shapes_ += fmt::format(R"(<path class="{}{}" d=")", colour, large ? " large" : "");
    for (int row = 0; row <= plot_rows; ++row)
        for_each_run(std::span(cells).subspan(std::size_t(row) * width, width),
                     [&](auto first, auto length) { shapes_ += fmt::format("M{} {}h{}", first, row, length); });
    shapes_ += "\"/>\n";
    add_key("●", colour, key);
}

void SvgPlot::bands(std::span<const std::pair<double, double>> strips, std::string_view colour, std::string_view key) {
    std::vector<char> cells(columns_ + 1);
    for (const auto& [from, to] : strips)
        if (to >= x_.least && from <= x_.most)
            std::fill(cells.begin() + nearest_cell(fractions({from}).x, columns_),
                      cells.begin() + nearest_cell(fractions({to}).x, columns_) + 1, 1);
    std::string path;
    for_each_run(cells, [&](auto first, auto length) {
        path += fmt::format("M{} 0h{}V{}H{}z", first, length, plot_rows, first);
    });
    if (path.empty()) return;
    shapes_ += fmt::format("<path class=\"band {}\" d=\"{}\"/>\n", colour, path);
    add_key("▮", colour, key);
}

void SvgPlot::guide(PlotPoint from, PlotPoint to, std::string_view key) {
    const PlotPoint start = fractions(from), end = fractions(to);
    shapes_ += fmt::format("<path class=\"guide\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", start.x * columns_,
                           start.y * plot_rows, end.x * columns_, end.y * plot_rows);
    add_key("- -", "", key);
}

void SvgPlot::mark(PlotPoint point, std::string_view label, std::string_view tooltip) {
    const PlotPoint at = fractions(point);
    const auto covers = [&](PlotPoint other) {
        return std::abs(other.x - at.x) * columns_ < 12 && std::abs(other.y - at.y) * plot_rows < 18;
    };
    if (!is_inside(at) || std::ranges::any_of(marked_, covers)) return;
    marked_.push_back(at);
    marks_ += fmt::format(R"(<g><title>{3}</title><circle cx="{0:.2f}%" cy="{1:.2f}%" r="6"/>)"
                          R"(<text class="mark" x="{0:.2f}%" y="{1:.2f}%" dy="-10">{2}</text></g>)",
                          100 * at.x, 100 * at.y, html_escaped(label), html_escaped(tooltip));
}

std::string SvgPlot::figure(std::string_view caption) const {
    const Ticks across = ticks_of(x_, wide_ ? 8 : 6, wide_ ? 8 : 4), up = ticks_of(y_, 6, 4);
    std::string axes;
    for (std::size_t index = 0; const auto& [fraction, label] : across.labels)
        axes += fmt::format(
            R"(<line x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/><text{1} x="{0:.2f}%" y="100%" dy="16">{2}</text>)",
            100 * fraction, wide_ && index++ % 2 == 1 ? R"( class="minor")" : "", label);
    for (const auto& [fraction, label] : up.labels)
        axes += fmt::format(
            R"(<line y1="{0:.2f}%" y2="{0:.2f}%" x2="100%"/><text class="left" x="-6" y="{0:.2f}%" dy="4">{1}</text>)",
            100 * (1 - fraction), label);
    return fmt::format(R"svg(<figure{}><figcaption><b>{}</b>{}</figcaption>
<div class="frame"><svg class="plot" role="img" aria-label="{}">
{}
<text x="50%" y="100%" dy="36">{}</text>
<svg y="50%" overflow="visible"><text transform="rotate(-90)" y="-52">{}</text></svg>
<svg viewBox="0 0 {} {}" preserveAspectRatio="none" overflow="visible">
{}</svg>{}</svg></div></figure>
)svg",
                       wide_ ? R"( class="wide")" : "", html_escaped(caption), legend_, html_escaped(caption), axes,
                       across.title, up.title, columns_, plot_rows, shapes_, marks_);
}

}  // namespace cwsearch
