#include "report/report_page.hpp"

#include "report/figures.hpp"
#include "report/html.hpp"
#include "report/limit_section.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

using HtmlRows = std::vector<std::vector<std::string>>;

/// A positive number with two digits, from its log10, which may be far beyond the range of a double.
std::string from_log10(double logarithm) {
    if (logarithm > -3 && logarithm < 1) return fmt::format("{:.2g}", std::pow(10, logarithm));
    double exponent = std::floor(logarithm);
    if (std::pow(10, logarithm - exponent) >= 9.95) ++exponent;
    return fmt::format("{:.1f} × 10<sup>{}{:.0f}</sup>", std::pow(10, logarithm - exponent), exponent < 0 ? "−" : "",
                       std::abs(exponent));
}

std::string templates_html(double templates) {
    return templates < 1e6 ? with_thousands(std::size_t(templates)) : from_log10(std::log10(templates));
}

std::string counted(const std::string& count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == "1" ? "" : "s");
}

std::string notice(std::string_view colour, std::string_view text) {
    return fmt::format("<p class=\"notice {}\"><span>{}</span></p>\n", colour, html_escaped(text));
}

std::string page_heading(const Findings& findings) {
    const RunFacts& facts = findings.facts;
    const Result& result = findings.table.result();
    std::string parts = counted(with_thousands(result.rows()), "candidate");
    if (facts.templates) parts += " from " + counted(templates_html(*facts.templates), "template");
    if (const auto detectors = result.field("detectors")) parts += " · " + html_escaped(*detectors);
    if (facts.segments) parts += " · " + counted(with_thousands(*facts.segments), "segment");
    if (facts.start && facts.end)
        parts += " · " + counted(fmt::format("{:.4g}", (*facts.end - *facts.start) / 86400), "day");
    if (!result.program.empty()) parts += " · " + html_escaped(result.program);

    const auto [notable, clean] = findings.notable_clusters();
    std::string html = fmt::format("<h1>{}</h1>\n<p class=\"faint\">{}</p>\n", html_escaped(findings.name), parts);
    html += notice(clean > 0 ? "good" : notable > 0 ? "warning" : "main", findings.verdict());
    for (const std::string& caution : findings.cautions()) html += notice("warning", caution);
    return html;
}

std::string signs_of_a_line(const Findings& findings, std::size_t row) {
    std::string html;
    if (findings.table.louder_in_one_detector(row))
        html += fmt::format(R"(<div class="suspect">louder in {} alone</div>)",
                            html_escaped(findings.table.loudest_detector(row)->name));
    if (const KnownLines::Line* line = findings.crossed_line(row)) {
        const std::string& comment = findings.lines.comment(*line);
        html += fmt::format(R"(<div class="warning">crosses {:.10g} Hz{}{}</div>)", line->frequency,
                            comment.empty() ? "" : ": ", html_escaped(comment.substr(0, 200)));
    }
    return html;
}

/// Of the loudest cluster that stands out with no sign of a line, or else of the loudest.
std::string loudest_cards(const Findings& findings) {
    const CandidateTable& table = findings.table;
    const auto clean = std::ranges::find_if(findings.clusters, [&](const Cluster& cluster) {
        return findings.stands_out(cluster.row) && !findings.resembles_line(cluster.row);
    });
    const std::size_t index = clean == findings.clusters.end() ? 0 : clean - findings.clusters.begin();
    const std::size_t row = findings.clusters[index].row;
    const Template point = table.point(row);
    std::string html = "<dl class=\"cards\">";
    const auto card = [&](std::string_view title, std::string_view value) {
        html += fmt::format(R"(<div><dt class="faint">{}</dt><dd>{}</dd></div>)", html_escaped(title), value);
    };
    const auto statistic_card = [&](std::size_t column) {
        card(column_title(table.result().columns[column]), fmt::format("{:.2f}", table.at(row, column)));
    };
    card(index == 0 ? "Loudest candidate" : fmt::format("Best candidate: cluster {}", index + 1),
         fmt::format("{:.7f} Hz", point.spins[0]));
    card("Spin-down", fmt::format("{:.5g} Hz/s", point.spins[1]));
    card("Sky position", fmt::format("{:.4f}, {:.4f} rad", point.sky.alpha, point.sky.delta));
    if (table.ranking_column() != table.two_f_column()) statistic_card(table.ranking_column());
    statistic_card(table.two_f_column());
    if (const auto logarithm = findings.log10_false_alarm(row)) card("False-alarm probability", from_log10(*logarithm));
    return html + "</dl>\n";
}

struct ShownColumn {
    std::size_t column;
    std::string heading;  ///< Text
    bool with_exponent = false;
    int decimals = 2;
};

/// The parameters that differ between candidates, with the digits that tell them apart, and the main statistics.
std::vector<ShownColumn> shown_columns(const CandidateTable& table) {
    const Result& result = table.result();
    std::vector<ShownColumn> shown;
    for (const TemplateParameter& parameter : template_parameters) {
        const auto column = result.column(parameter.column);
        if (!column || (!table.varies(*column) && parameter.column != "freq")) continue;
        const auto [least, most] = table.range(*column);
        const double size = std::max(-least, most);
        const bool tiny = size < 1e-3 && size > 0;
        const double decimals = parameter.column == "freq" ? 8 : 4 - std::log10((most - least) / (tiny ? size : 1));
        shown.push_back(
            {*column, column_title(parameter.column), tiny, static_cast<int>(std::clamp(decimals, 3.0, 14.0))});
    }
    const auto add = [&](std::optional<std::size_t> column) {
        if (column && std::ranges::count(shown, *column, &ShownColumn::column) == 0)
            shown.push_back({*column, column_title(result.columns[*column])});
    };
    add(table.ranking_column());
    add(table.two_f_column());
    for (const auto& [name, column] : table.detectors()) shown.push_back({column, name});
    add(result.column("<2Fr>"));
    add(result.column("log10BSGL"));
    return shown;
}

std::string cluster_section(const Findings& findings, std::size_t most_clusters) {
    const std::vector<ShownColumn> shown = shown_columns(findings.table);
    const bool with_signs = !findings.table.detectors().empty() || !findings.lines.all().empty();
    std::vector<std::string> headings{"#"};
    for (const ShownColumn& column : shown) {
        std::string& heading = headings.emplace_back(html_escaped(column.heading));
        if (const std::size_t unit = heading.find(" ["); unit != std::string::npos) heading.replace(unit, 1, "<br>");
    }
    if (findings.threshold) headings.emplace_back("False-alarm<br>probability");
    headings.emplace_back("Members");
    if (with_signs) headings.emplace_back("Signs of a line");

    HtmlRows rows;
    for (std::size_t index = 0; index < findings.clusters.size() && index < most_clusters; ++index) {
        const Cluster& cluster = findings.clusters[index];
        std::vector<std::string>& cells = rows.emplace_back(1, std::to_string(index + 1));
        for (const ShownColumn& column : shown) {
            const double value = findings.table.at(cluster.row, column.column);
            cells.push_back(
                fmt::format(fmt::runtime(column.with_exponent ? "{:.{}e}" : "{:.{}f}"), value, column.decimals));
        }
        if (const auto logarithm = findings.log10_false_alarm(cluster.row))
            cells.push_back(findings.stands_out(cluster.row) ? "<b>" + from_log10(*logarithm) + "</b>"
                                                             : from_log10(*logarithm));
        cells.push_back(with_thousands(cluster.members));
        if (with_signs) cells.push_back(signs_of_a_line(findings, cluster.row));
    }

    std::string html = fmt::format("<h2>Loudest clusters <span class=\"faint\">{} of {}</span></h2>\n",
                                   with_thousands(rows.size()), with_thousands(findings.clusters.size()));
    html += html_table(headings, rows, with_signs ? "numbers noted" : "numbers");
    html += fmt::format("<p class=\"faint\">Each row is a cluster's loudest member{}. A candidate joins a louder one "
                        "whose signal would explain half of its excess 2F, where tracks within {:.2g} Hz share "
                        "their power.</p>\n",
                        findings.facts.reference_time ? ", at GPS " + to_string(*findings.facts.reference_time) : "",
                        findings.cluster_width);
    if (findings.is_crowded())
        html +=
            "<p class=\"faint\">Even the weakest row of this full toplist stands out, so weaker signals may have been "
            "crowded out. Search again with <code>--toplist-band</code> or a longer toplist to see them.</p>\n";
    if (findings.threshold)
        html += fmt::format(
            "<p class=\"faint\">The false-alarm probability is the chance that noise gives this 2F in any of {}. "
            "It assumes Gaussian noise {}, and allows for segments that share SFTs. Neighbouring templates "
            "are alike, which makes the true chance smaller. Lines and "
            "other disturbances make it far greater. It is {:g}% at 2F = {:.2f}.</p>\n",
            counted(templates_html(*findings.facts.templates), "template"),
            findings.noise->model.median_bins == 0
                ? "of a known level"
                : fmt::format("whose level is a running median of {} bins", findings.noise->model.median_bins),
            100 * notable_false_alarm, *findings.threshold);
    return html;
}

std::string run_section(const Findings& findings) {
    const Result& result = findings.table.result();
    std::string html = "<h2>How the run was made</h2>\n";
    HtmlRows fields, options;
    if (!result.program.empty()) fields.push_back({"program", html_escaped(result.program)});
    for (const auto& [name, value] : result.fields) {
        if (name == "fallback")
            html += notice("warning", "Fallback: " + value);
        else
            fields.push_back({html_escaped(name), html_escaped(value)});
    }
    fields.push_back({"integrity", result.integrity == Integrity::verified ? "The rows match their count and checksum"
                                   : result.integrity == Integrity::edited ? "The rows were changed after the search"
                                                                           : "The file has no checksum"});
    if (!findings.lines.all().empty()) fields.push_back({"known lines", with_thousands(findings.lines.all().size())});
    html += "<div class=\"beside\">" + html_table({"Header", ""}, fields, "pairs");
    for (const auto& [name, value] : result.options)
        options.push_back(
            {name == "@" ? "option file" : html_escaped(name), "<code>" + html_escaped(value) + "</code>"});
    if (!options.empty()) html += html_table({"Options", ""}, options, "pairs");
    return html + "</div>\n<p class=\"faint\">Written by cwsearch " CWSEARCH_VERSION " report.</p>\n";
}

}  // namespace

std::string report_page(const Findings& findings, std::size_t most_clusters, std::span<const UpperLimit> limits) {
    std::string body = page_heading(findings);
    if (!findings.clusters.empty())
        body += loudest_cards(findings) + "<div class=\"figures\">\n" + report_figures(findings) + "</div>\n" +
                cluster_section(findings, most_clusters);
    return html_page(findings.name + ": cwsearch report", body + limit_section(limits) + run_section(findings));
}

}  // namespace cwsearch
