#include "report/limit_section.hpp"

#include "report/svg_plot.hpp"

#include <fmt/format.h>

namespace cwsearch {

namespace {

struct LimitSeries {
    double UpperLimit::*value;
    const char* colour;
    const char* key;
};

/// A span of over a factor of ten is drawn as log10.
std::string limit_figure(std::span<const UpperLimit> limits, const std::string& caption, const std::string& title,
                         std::initializer_list<LimitSeries> series, bool wide) {
    PlotAxis x{"Frequency [Hz]", limits.front().freq, limits.front().freq}, y{title, HUGE_VAL, 0};
    std::vector<std::pair<double, double>> disturbed;
    for (const UpperLimit& limit : limits) {
        x = x.holding(limit.freq).holding(limit.freq + limit.band);
        if (limit.disturbed) disturbed.emplace_back(limit.freq, limit.freq + limit.band);
        for (const LimitSeries& one : series)
            if (limit.*one.value > 0) y = y.holding(limit.*one.value);
    }
    if (y.most == 0) y = {title, 0, 1};
    const bool logarithmic = y.least > 0 && y.most > 10 * y.least;
    // Ticks are made for numbers near 1.
    const int power = y.most < 0.01 ? static_cast<int>(std::floor(std::log10(y.most))) : 0;
    const auto drawn = [&](double value) { return logarithmic ? std::log10(value) : value / std::pow(10, power); };
    SvgPlot plot(x,
                 {logarithmic  ? "log10 of " + title
                  : power != 0 ? fmt::format("{} / 1e{}", title, power)
                               : title,
                  logarithmic ? drawn(y.least) : 0, drawn(y.most)},
                 wide);
    plot.bands(disturbed, "warning", "too disturbed");
    for (const LimitSeries& one : series) {
        std::vector<PlotPoint> points;
        for (const UpperLimit& limit : limits)
            if (limit.*one.value > 0) points.push_back({limit.freq + limit.band / 2, drawn(limit.*one.value)});
        plot.dots(points, one.colour, true, one.key);
    }
    return plot.figure(caption);
}

}  // namespace

std::string limit_section(std::span<const UpperLimit> limits) {
    if (limits.empty()) return "";
    return "<h2>Upper limits</h2>\n<div class=\"figures\">\n" +
           limit_figure(limits, "Excluded amplitude", "h0",
                        {{&UpperLimit::predicted_h0, "good", "predicted in Gaussian noise"},
                         {&UpperLimit::h0, "main", "from simulated signals"}},
                        true) +
           limit_figure(limits, "Noise", "√S [1/√Hz]", {{&UpperLimit::sqrt_s, "main", ""}}, false) + "</div>\n";
}

}  // namespace cwsearch
