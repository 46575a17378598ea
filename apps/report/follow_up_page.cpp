#include "report/follow_up_page.hpp"

#include "report/html.hpp"
#include "report/svg_plot.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numbers>

namespace cwsearch {

namespace {

using TableCells = std::vector<std::vector<std::string>>;

/// Of a header's line, which is untrusted. Other words are left out.
std::vector<double> numbers_in(const std::optional<std::string>& line) {
    std::vector<double> numbers;
    for (const std::string& word : split(line.value_or(""), " ,"))
        if (const auto number = number_within(word, -1e30, 1e30)) numbers.push_back(*number);
    return numbers;
}

/// From lines such as "96 at 4 segments for reason 3, too weak to stand out from noise".
std::string stages_section(const Result& result) {
    std::multimap<double, std::pair<double, std::string>, std::greater<>> by_segments;
    for (const auto& [name, value] : result.fields)
        if (const std::vector<double> numbers = name == "dropped" ? numbers_in(value) : std::vector<double>();
            numbers.size() >= 3)
            by_segments.insert({numbers[1], {numbers[0], value.substr(value.find(',') + 1)}});
    double left = number_within(result.field("candidates"), 0, 1e15).value_or(0);
    TableCells rows;
    for (const auto& [segments, dropped] : by_segments)
        rows.push_back({fmt::format("{:.0f}", segments), fmt::format("{:.0f}", dropped.first),
                        fmt::format("{:.0f}", left -= dropped.first), html_escaped(dropped.second)});
    return "<h2>Candidates by stage</h2>\n" +
           html_table({"Segments", "Dropped", "Left", "Reason"}, rows, "numbers noted");
}

PlotAxis axis_around(std::string title, std::span<const PlotPoint> points, double PlotPoint::*member) {
    PlotAxis axis{std::move(title)};
    for (const PlotPoint& point : points) axis = axis.holding(point.*member);
    return axis;
}

SvgPlot plot_of(std::span<const PlotPoint> points, std::string x, std::string y, bool large) {
    SvgPlot plot(axis_around(std::move(x), points, &PlotPoint::x), axis_around(std::move(y), points, &PlotPoint::y));
    plot.dots(points, "main", large);
    return plot;
}

std::string growth_figures(const Findings& findings, const std::string& candidate) {
    const Result& result = findings.table.result();
    const std::vector<double> stages = numbers_in(result.field("stages")),
                              sums = numbers_in(result.field("2F by stage of " + candidate)),
                              times = numbers_in(result.field("2F by time of " + candidate));
    std::vector<PlotPoint> by_stage, by_time;
    for (std::size_t stage = 0; stage < std::min(stages.size(), sums.size()); ++stage)
        by_stage.push_back({static_cast<double>(stage + 1), sums[stage] / std::max(stages[stage], 1.0)});
    const double start = findings.facts.start.value_or(GpsTime{}).seconds();
    for (std::size_t index = 0; index + 1 < times.size(); index += 2)
        by_time.push_back({(times[index] - start) / 86400, times[index + 1]});
    if (by_stage.empty() || by_time.empty()) return {};
    return plot_of(by_time, "Days of data", "Coherent 2F", true).figure("2F against time") +
           plot_of(by_stage, "Stage", "Mean 2F of a segment", true).figure("2F against stage");
}

/// For each pair of parameters, the ellipse of the Gaussian that has the posterior's covariance.
std::string joint_figures(const Result& result, const std::string& candidate) {
    constexpr std::size_t size = template_parameters.size();
    constexpr int dots = 120;
    const double radius = std::sqrt(-2 * std::log(1 - 0.9));
    const std::vector<double> lower = numbers_in(result.field("covariance of " + candidate));
    if (lower.size() != size * (size + 1) / 2) return {};
    const auto at = [&](std::size_t row, std::size_t column) { return lower[row * (row + 1) / 2 + column]; };
    std::string html;
    for (std::size_t y = 1; y < size; ++y)
        for (std::size_t x = 0; x < y; ++x) {
            if (at(x, x) <= 0 || at(y, y) <= 0) continue;
            const double lag = std::acos(std::clamp(at(y, x) / std::sqrt(at(x, x)) / std::sqrt(at(y, y)), -1.0, 1.0));
            std::vector<PlotPoint> edge{{0, 0}};
            for (int dot = 0; dot < dots; ++dot) {
                const double angle = 2 * std::numbers::pi * dot / dots;
                edge.push_back({radius * std::sqrt(at(x, x)) * std::cos(angle),
                                radius * std::sqrt(at(y, y)) * std::cos(angle - lag)});
            }
            const auto title = [](const TemplateParameter& parameter) {
                return fmt::format("Offset in {} {}", parameter.column, parameter.unit);
            };
            html += plot_of(edge, title(template_parameters[x]), title(template_parameters[y]), false)
                        .figure(fmt::format("90% region of {} and {}", template_parameters[x].column,
                                            template_parameters[y].column));
        }
    return html;
}

std::string survivor_section(const Findings& findings, std::size_t row) {
    const Result& result = findings.table.result();
    const std::string candidate = fmt::format("{:.0f}", result.at(row, *result.column("candidate")));
    TableCells values;
    for (std::size_t column = 0; column < result.columns.size(); ++column) {
        const std::string& name = result.columns[column];
        const auto error = result.column("d" + name);
        const bool is_error = name.starts_with('d') && result.column(name.substr(1));
        if (is_error || name == "candidate" || (result.at(row, column) == 0 && error && result.at(row, *error) == 0))
            continue;
        values.push_back({html_escaped(name), fmt::format("{}", result.at(row, column))});
        if (error && result.at(row, *error) > 0) values.back()[1] += fmt::format(" ± {:.2g}", result.at(row, *error));
    }
    return fmt::format("<h2>Survivor {} <span class=\"faint\">from candidate {}</span></h2>\n{}"
                       "<div class=\"figures\">\n{}{}</div>\n",
                       row + 1, candidate, html_table({"Column", ""}, values, "pairs"),
                       growth_figures(findings, candidate), joint_figures(result, candidate));
}

}  // namespace

bool is_follow_up(const Result& result) {
    return result.program.ends_with(" follow-up") && result.column("candidate") && result.column("log10FAP");
}

std::string follow_up_verdict(const Result& result) {
    return fmt::format("{} of {:.0f} candidates survived the follow-up.", result.rows(),
                       number_within(result.field("candidates"), 0, 1e15).value_or(0));
}

std::string follow_up_page(const Findings& findings, std::size_t most_survivors) {
    const Result& result = findings.table.result();
    std::string body =
        fmt::format("<h1>{}</h1>\n<p class=\"notice {}\"><span>{}</span></p>\n", html_escaped(findings.name),
                    result.rows() > 0 ? "good" : "main", follow_up_verdict(result));
    if (result.integrity == Integrity::edited)
        body += "<p class=\"notice warning\"><span>The rows were changed after the follow-up.</span></p>\n";
    body += stages_section(result);
    for (std::size_t row = 0; row < std::min(result.rows(), most_survivors); ++row)
        body += survivor_section(findings, row);
    return html_page(findings.name + ": cwsearch follow-up", body);
}

}  // namespace cwsearch
