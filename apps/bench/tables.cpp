#include "bench/tables.hpp"

#include "report/html.hpp"

#include <fmt/format.h>

#include <map>

namespace cwsearch::bench {

namespace {

using TableRow = std::vector<std::string>;

/// The first `text_columns` are set to the left, and the others to the right.
std::string aligned_table(const std::vector<TableRow>& rows, std::size_t text_columns) {
    std::vector<std::size_t> widths(rows.front().size());
    for (const TableRow& row : rows)
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].size());
    std::string text;
    for (const TableRow& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text += column < text_columns ? fmt::format("  {:<{}}", row[column], widths[column])
                                          : fmt::format("  {:>{}}", row[column], widths[column]);
        text += '\n';
    }
    return text;
}

TableRow stage_row(const Measurement& measurement, const Stage& stage) {
    TableRow row{(stage.in_engine ? "  " : "") + stage.name, fmt::format("{:.3f}", stage.seconds)};
    if (stage.limit == Stage::Limit::none) return row;
    const std::string_view unit = stage.limit == Stage::Limit::fft ? "Gpoints/s" : "GB/s";
    const double rate = measurement.rate_of(stage), ceiling = measurement.ceiling_of(stage);
    row.insert(row.end(), {fmt::format("{:.2f} {}", rate / 1e9, unit), fmt::format("{:.2f} {}", ceiling / 1e9, unit),
                           fmt::format("{:.0f}%", 100 * rate / ceiling)});
    return row;
}

std::string bar_html(const StoredTiming& timing, double share) {
    const std::string_view colour = timing.backend == "cuda" ? "good" : timing.backend == "opencl" ? "main" : "warning";
    return fmt::format(R"(<div style="width:26vw;max-width:340px"><div class="{}" )"
                       R"(style="width:{:.2f}%;min-width:2px;height:1.3em;background:currentColor"></div></div>)",
                       colour, 100 * share);
}

}  // namespace

std::string describe(const Measurement& measurement) {
    const RunFigures& figures = measurement.figures;
    std::string text =
        fmt::format("{} on {}{}\n", measurement.workload, measurement.target.label(),
                    measurement.tasks > 1 ? fmt::format(", {} tasks at once", measurement.tasks) : std::string());
    text +=
        fmt::format("  {:.3f} s, the median of {} from {:.3f} to {:.3f} s. Results checked.\n", measurement.median(),
                    measurement.seconds.size(), measurement.seconds.front(), measurement.seconds.back());
    const std::string energy =
        measurement.joules ? fmt::format("{:.0f} J a task", *measurement.joules) : "not reported";
    if (!figures.has_stages())
        return text + fmt::format("  {:.0f} candidates/s. A task has {} candidates. Energy: {}.\n\n",
                                  measurement.templates_per_second(), figures.templates, energy);
    text += fmt::format("  {:.3g} templates/s, {:.1f} tasks an hour. A task has {:.3g} templates in {} cells.\n",
                        measurement.templates_per_second(), 3600 * measurement.tasks / measurement.median(),
                        figures.templates, figures.cells);
    text += fmt::format("  Peak memory of a task: {} MiB on the host", figures.host_bytes >> 20);
    if (measurement.target.backend != Backend::cpu)
        text += fmt::format(", {} MiB in the driver's process, {} MiB on the device", figures.driver_host_bytes >> 20,
                            figures.device_bytes >> 20);
    text += fmt::format(".\n  Host CPU: {:.2f} cores. Energy: {}.\n", measurement.host_cores(), energy);
    std::vector<TableRow> rows{{"stage", "seconds", "achieved", "ceiling", "share"}};
    for (const Stage& stage : figures.stages)
        if (stage.seconds > 0) rows.push_back(stage_row(measurement, stage));
    return text + aligned_table(rows, 1) + "\n";
}

Comparison compare_timings(const std::vector<StoredTiming>& timings) {
    std::map<std::string, std::vector<StoredTiming>> by_workload;
    for (const StoredTiming& timing : timings) by_workload[timing.workload].push_back(timing);
    const TableRow headings{"file",  "device",    "back end", "driver",      "version",
                            "tasks", "templates", "seconds",  "templates/s", "of the best"};
    TableRow html_headings = headings;
    html_headings.emplace_back();

    std::string text;
    std::string body = "<h1>cwsearch benchmarks</h1>\n<p class=\"faint\">Bars show templates a second, over whole runs "
                       "and all tasks that ran at once. Longer is faster.</p>\n";
    for (auto& [workload, group] : by_workload) {
        std::ranges::stable_sort(group, std::greater(), &StoredTiming::templates_per_second);
        std::vector<TableRow> rows{headings}, html_rows;
        for (const StoredTiming& timing : group) {
            const double share = timing.templates_per_second / group.front().templates_per_second;
            rows.push_back({timing.file, timing.device, timing.backend, timing.driver, timing.version,
                            fmt::format("{:g}", timing.tasks), fmt::format("{:.2e}", timing.templates),
                            fmt::format("{:.3f}", timing.seconds), fmt::format("{:.2e}", timing.templates_per_second),
                            fmt::format("{:.1f}%", 100 * share)});
            TableRow& cells = html_rows.emplace_back();
            std::ranges::transform(rows.back(), std::back_inserter(cells), html_escaped);
            cells.push_back(bar_html(timing, share));
        }
        text += fmt::format("{}\n{}\n", workload, aligned_table(rows, 5));
        body += fmt::format("<h2>{}</h2>\n{}", html_escaped(workload), html_table(html_headings, html_rows, "numbers"));
    }
    return {text, html_page("cwsearch benchmarks", body)};
}

}  // namespace cwsearch::bench
