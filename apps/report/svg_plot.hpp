// Plots as inline SVG, styled by page.css. They stretch to their box, while text and dots keep their size.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cwsearch {

/// A linear axis that holds `least` to `most`, with a margin.
struct PlotAxis {
    std::string title;
    double least = 0;
    double most = 0;

    PlotAxis holding(double value) const { return {title, std::min(least, value), std::max(most, value)}; }
};

struct PlotPoint {
    double x = 0;
    double y = 0;
};

/// All strings are text. A `colour` is a class of page.css. What has a `key` is listed in the legend.
/// Things are drawn in the order of the calls. Dots and marks outside the axes are left out.
class SvgPlot {
public:
    SvgPlot(const PlotAxis& x, const PlotAxis& y, bool wide = false);

    /// Dots that would hide one another are drawn once, so the output's size is bounded.
    void dots(std::span<const PlotPoint> points, std::string_view colour, bool large, std::string_view key = {});
    /// Strips of full height, each from its first x to its second. Their size is bounded too.
    void bands(std::span<const std::pair<double, double>> strips, std::string_view colour, std::string_view key);
    void guide(PlotPoint from, PlotPoint to, std::string_view key);
    void horizontal_guide(double y, std::string_view key) { guide({x_.least, y}, {x_.most, y}, key); }
    /// A ring with a label. It is left out if it would cover an earlier one.
    void mark(PlotPoint point, std::string_view label, std::string_view tooltip);

    std::string figure(std::string_view caption) const;

private:
    PlotPoint fractions(PlotPoint point) const;
    void add_key(std::string_view sign, std::string_view colour, std::string_view key);

    PlotAxis x_, y_;
    bool wide_;
    int columns_;  ///< Of the grid that shapes are rounded to
    std::string shapes_, marks_, legend_;
    std::vector<PlotPoint> marked_;
};

}  // namespace cwsearch
