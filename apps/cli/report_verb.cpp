#include "analysis/limits/limit_tables.hpp"
#include "cli/verb.hpp"
#include "formats/options/search_command.hpp"
#include "formats/options/search_options.hpp"
#include "report/follow_up_page.hpp"
#include "report/report_page.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "support/text_source.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

ReportSettings read_report_settings(const Options& options, Host& host) {
    if (options.operands().size() != 1)
        fail(ExitCode::usage, "name one result file, as in: cwsearch report toplist.dat");
    ReportSettings settings{.result = host.resolve(options.operands()[0]),
                            .earth_ephemeris = ephemeris_file(options, "ephemEarth")};
    if (options.given("lines"))
        for (const std::string& name : options.list("lines"))
            settings.lines.push_back(is_inline_text(name) ? std::filesystem::path(name) : host.resolve(unquoted(name)));
    if (options.given("cluster-width")) {
        settings.cluster_width = options.real("cluster-width");
        if (*settings.cluster_width < 1e-12) options.reject("cluster-width", "Give Hz, 1e-12 or more.");
    }
    RunFacts& given = settings.given;
    if (options.given("segments")) given.segments = options.integer("segments", 1, most_report_segments);
    if (options.given("templates")) {
        given.templates = options.real("templates");
        if (*given.templates < 1 || *given.templates > most_report_templates)
            options.reject("templates", fmt::format("Give a number from 1 to {:g}.", most_report_templates));
    }
    if (options.given("overlap")) {
        given.overlap = options.real("overlap");
        if (*given.overlap < 1) options.reject("overlap", "Give 1 or more, as in 2 for segments that overlap by half.");
    }
    if (options.given("start")) given.start = options.time("start");
    if (options.given("end")) given.end = options.time("end");
    if (options.given("refTime")) given.reference_time = options.time("refTime");
    return settings;
}

ExitCode run_report(const Options& options, Host& host) {
    const ReportSettings settings = read_report_settings(options, host);
    const auto most_clusters = static_cast<std::size_t>(options.integer("top", 1, 10'000));
    std::error_code ignored;
    if (!options.given("output") && is_other(std::filesystem::status(settings.result, ignored)))
        fail(ExitCode::usage, "the result is not a regular file, so give the page's name with --output.");
    std::vector<std::filesystem::path> outputs{options.given("output") ? options.path("output")
                                                                       : host.resolve(options.operands()[0] + ".html")};
    if (options.given("clusters")) outputs.push_back(options.path("clusters"));
    require_outputs(outputs);

    const Findings findings(settings);
    const auto limits = options.given("limits") ? read_limits(options.path("limits")) : std::vector<UpperLimit>();
    std::vector<AtomicFile> files;
    files.emplace_back(outputs[0])
        .write(is_follow_up(findings.table.result()) ? follow_up_page(findings, most_clusters)
                                                     : report_page(findings, most_clusters, limits));
    if (outputs.size() > 1) files.emplace_back(outputs[1]).write(cluster_file(findings));
    for (AtomicFile& file : files) file.commit();

    if (is_follow_up(findings.table.result())) {
        host.log(follow_up_verdict(findings.table.result()));
    } else {
        for (const std::string& caution : findings.cautions()) host.log(caution);
        host.log(findings.verdict());
    }
    host.log(printable(fmt::format("Wrote '{}'{}.", outputs[0].string(),
                                   outputs.size() > 1 ? fmt::format(" and '{}'", outputs[1].string()) : "")));
    return ExitCode::success;
}

}  // namespace

Verb report_verb() {
    return {{.verb = "report",
             .summary = "Shows a result as one HTML page, with plots and the loudest clusters. It reads the results of "
                        "HierarchSearchGCT and ComputeFstatistic_v2 too.",
             .operands = "RESULT",
             .example = "cwsearch report toplist.dat --lines=H1.csv,L1.csv --clusters=clusters.dat",
             .groups = {{"Output",
                         {{"output", "FILE", "The page. By default, the result's name with .html added", "", 'o'},
                          {"clusters", "FILE", "Also write all the clusters as a table"},
                          {"limits", "FILE", "Also plot these upper limits, from 'cwsearch upper-limits'"},
                          {"top", "N", "Clusters to list in the page", "20"}}},
                        {"Analysis",
                         {{"lines", "FILE,...",
                           "Known instrumental lines, as rows of frequency [width] [comment] or as LIGO lists them"},
                          {"cluster-width", "HZ",
                           "Tracks this close share a signal's power. By default, 4 / day + 1 / segment length"},
                          {"ephemEarth", "FILE", "The Earth's ephemeris, for a run outside the built-in one"}}},
                        {"Facts of the run, in place of the result's own or where it lacks them",
                         {{"segments", "N", "Segments that 2F was summed over"},
                          {"templates", "N", "Templates that were searched"},
                          {"overlap", "N", "Segments that each SFT lies in, such as 2 if they overlap by half"},
                          {"start", "GPS", "Start of the data"},
                          {"end", "GPS", "End of the data"},
                          {"refTime", "GPS", "The time at which frequencies and spin-downs hold"}}}}},
            run_report};
}

}  // namespace cwsearch
