#include "report/figures.hpp"

#include "report/svg_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace cwsearch {

namespace {

/// Up to this many are drawn large.
constexpr std::size_t few_dots = 200;

class FigureMaker {
public:
    explicit FigureMaker(const Findings& findings)
        : findings_(findings), table_(findings.table), frequency_(*table_.result().column("freq")) {}

    std::string all() const {
        const std::size_t ranking = table_.ranking_column();
        std::string html = against(frequency_, ranking, "Frequency") + close_up();
        const std::size_t alpha = *table_.result().column("alpha"), delta = *table_.result().column("delta");
        if (table_.varies(alpha) || table_.varies(delta)) html += map(alpha, delta, "Sky");
        for (const TemplateParameter& parameter : template_parameters)
            if (const auto column = table_.result().column(parameter.column);
                column && table_.varies(*column) && *column != frequency_ && *column != alpha && *column != delta)
                html += against(*column, ranking, parameter.title);
        if (!table_.detectors().empty()) html += detectors();
        if (ranking != table_.two_f_column()) html += against(frequency_, table_.two_f_column(), "2F and the noise");
        return html;
    }

private:
    using Placement = std::function<PlotPoint(std::size_t row)>;

    PlotAxis axis(std::size_t column) const {
        const auto [least, most] = table_.range(column);
        const PlotAxis rows{column_title(table_.result().columns[column]), least, most};
        const std::optional<FrequencyRange>& band = findings_.facts.band;
        return column == frequency_ && band ? rows.holding(band->low).holding(band->high) : rows;
    }

    Placement at_columns(std::size_t x, std::size_t y) const {
        return [=, this](std::size_t row) { return PlotPoint{table_.at(row, x), table_.at(row, y)}; };
    }

    /// Coloured by their signs of an instrumental line.
    void add_candidates(SvgPlot& plot, const Placement& place, bool with_keys) const {
        std::vector<PlotPoint> plain, one_detector, on_line;
        for (std::size_t row = 0; row < table_.rows(); ++row)
            (findings_.crossed_line(row) != nullptr ? on_line
             : table_.louder_in_one_detector(row)   ? one_detector
                                                    : plain)
                .push_back(place(row));
        const bool large = table_.rows() <= few_dots;
        plot.dots(on_line, "warning", large, with_keys ? "crosses a known line" : "");
        plot.dots(one_detector, "suspect", large, with_keys ? "louder in one detector" : "");
        plot.dots(plain, "main", large, with_keys ? "candidate" : "");
        mark_clusters(plot, place);
    }

    void mark_clusters(SvgPlot& plot, const Placement& place) const {
        constexpr std::size_t most_marks = 5;
        for (std::size_t index = 0; index < std::min(findings_.clusters.size(), most_marks); ++index) {
            const std::size_t row = findings_.clusters[index].row;
            plot.mark(place(row), std::to_string(index + 1),
                      fmt::format("Cluster {}: {:.7f} Hz, 2F = {:.2f}", index + 1, table_.at(row, frequency_),
                                  table_.at(row, table_.two_f_column())));
        }
    }

    std::string against(std::size_t x, std::size_t y, std::string_view caption) const {
        const bool wide = x == frequency_;
        const bool with_threshold = findings_.threshold && y == table_.two_f_column();
        SvgPlot plot(axis(x), with_threshold ? axis(y).holding(*findings_.threshold) : axis(y), wide);
        if (wide) {
            std::vector<std::pair<double, double>> strips;
            strips.reserve(findings_.lines.all().size());
            for (const KnownLines::Line& line : findings_.lines.all())
                strips.emplace_back(line.band.low, line.band.high);
            plot.bands(strips, "warning", "known line");
        }
        add_candidates(plot, at_columns(x, y), wide);
        if (with_threshold)
            plot.horizontal_guide(*findings_.threshold,
                                  wide ? fmt::format("{:g}% false-alarm probability", 100 * notable_false_alarm) : "");
        return plot.figure(caption);
    }

    /// The frequencies of the loudest cluster, if the whole band's plot cannot resolve them.
    std::string close_up() const {
        const Cluster& loudest = findings_.clusters.front();
        const double low = loudest.frequencies.low - findings_.cluster_width;
        const double high = loudest.frequencies.high + findings_.cluster_width;
        const PlotAxis band = axis(frequency_);
        if (loudest.members < 3 || (findings_.threshold && !findings_.stands_out(loudest.row)) ||
            high - low > (band.most - band.least) / 10)
            return {};
        SvgPlot plot({band.title, low, high}, axis(table_.ranking_column()));
        add_candidates(plot, at_columns(frequency_, table_.ranking_column()), false);
        return plot.figure("Near the loudest");
    }

    /// Each place is shaded by its greatest statistic, with the loudest on top.
    std::string map(std::size_t x, std::size_t y, std::string_view caption) const {
        std::map<std::pair<double, double>, double> greatest;
        for (std::size_t row = 0; row < table_.rows(); ++row) {
            const double value = table_.at(row, table_.ranking_column());
            double& kept = greatest.try_emplace({table_.at(row, x), table_.at(row, y)}, value).first->second;
            kept = std::max(kept, value);
        }
        PlotAxis scale = axis(table_.ranking_column());
        scale.least = scale.most;
        for (const auto& [place, value] : greatest) scale.least = std::min(scale.least, value);
        constexpr std::size_t levels = 5;
        std::array<std::vector<PlotPoint>, levels> shades;
        for (const auto& [place, value] : greatest) {
            const double fraction = scale.most > scale.least ? (value - scale.least) / (scale.most - scale.least) : 1;
            shades[std::min(std::size_t(fraction * levels), levels - 1)].push_back({place.first, place.second});
        }
        SvgPlot plot(axis(x), axis(y));
        for (std::size_t level = 0; level < levels; ++level)
            plot.dots(shades[level], fmt::format("level{}", level), greatest.size() <= few_dots,
                      level == 0            ? fmt::format("{} from {:.4g}", scale.title, scale.least)
                      : level == levels - 1 ? fmt::format("to {:.4g}", scale.most)
                                            : "");
        mark_clusters(plot, at_columns(x, y));
        return plot.figure(caption);
    }

    std::string detectors() const {
        const Placement place = [&](std::size_t row) {
            return PlotPoint{table_.at(row, table_.loudest_detector(row)->column),
                             table_.at(row, table_.two_f_column())};
        };
        PlotAxis both = axis(table_.two_f_column());
        for (std::size_t row = 0; row < table_.rows(); ++row) both = both.holding(place(row).x);
        SvgPlot plot({both.title + ", loudest detector alone", both.least, both.most},
                     {both.title + ", all detectors", both.least, both.most});
        add_candidates(plot, place, false);
        plot.guide({both.least, both.least}, {both.most, both.most}, "signals lie above, lines below");
        return plot.figure("Detectors");
    }

    const Findings& findings_;
    const CandidateTable& table_;
    std::size_t frequency_;
};

}  // namespace

std::string column_title(std::string_view column) {
    for (const TemplateParameter& parameter : template_parameters)
        if (parameter.column == column)
            return parameter.unit.empty() ? std::string(parameter.title)
                                          : fmt::format("{} [{}]", parameter.title, parameter.unit);
    if (column == "<2F>") return "Mean 2F";
    if (column == "<2Fr>") return "Recalculated";
    if (column == "nc") return "Number count";
    return column.starts_with("log10") ? fmt::format("log₁₀ {}", column.substr(5)) : std::string(column);
}

std::string report_figures(const Findings& findings) { return FigureMaker(findings).all(); }

}  // namespace cwsearch
