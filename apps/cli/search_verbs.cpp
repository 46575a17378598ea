#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "formats/options/coherent_reader.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/search_reader.hpp"
#include "formats/results/coherent_table.hpp"

#include <fmt/format.h>

namespace cwsearch {

namespace {

/// --countTemplates and --outputGrid.
ExitCode show_grid(const Options& options, Host& host) {
    refuse_given(options,
                 {"outputFstat", "outputLoudest", "outputFstatHist", "outputTransientStats", "outputTransientStatsAll",
                  "outputFstatAtoms", "shard"},
                 "--countTemplates and --outputGrid do not search. Drop them or this option.");
    const std::filesystem::path path = options.path("outputGrid");
    if (options.given("outputGrid")) require_writable(path);
    const SearchSettings settings = coherent_command(options, host).settings;
    const Search search(settings, read_device_options(options), host);
    const Plan& plan = search.plan();
    if (options.flag("countTemplates"))
        print_output(fmt::format("%% Number of templates: {}\n", plan.bank().templates()));
    const std::string header = plan_header({"coherent", options.given_values()}, plan, search.problem().fingerprint());
    if (options.given("outputGrid")) {
        if (plan.bank().size() > most_kept_values)
            options.reject("outputGrid",
                           fmt::format("The grid has {:.3g} templates, and the limit is {:.0e}. Split it.",
                                       plan.bank().size(), most_kept_values));
        AtomicFile file(path);
        write_result(file, header, grid_table(plan, {settings.grid.frequency_by_steps}, search.report().threads));
        file.commit();
    }
    if (options.given("outputLogfile")) write_file(options.path("outputLogfile"), header);
    return ExitCode::success;
}

void enter_working_folder(const Options& options) {
    if (!options.given("workingDir")) return;
    std::error_code error;
    std::filesystem::current_path(options.path("workingDir"), error);
    if (error) options.reject("workingDir", fmt::format("{}. Name a folder that exists.", error.message()));
}

ExitCode search_or_describe(const SearchCommand& command, const Options& options, Host& host) {
    if (options.flag("dry-run")) {
        const RunSettings run = read_run_options(options);
        print_output(describe_needs(Search(command.settings, run, host).problem(), run));
    } else {
        run_search_command(command, options, host);
    }
    return ExitCode::success;
}

}  // namespace

Verb search_verb() {
    return {search_usage(), [](const Options& options, Host& host) {
                return search_or_describe(read_search_command(options, host), options, host);
            }};
}

Verb coherent_verb() {
    return {coherent_usage(), [](const Options& options, Host& host) {
                enter_working_folder(options);
                if (options.flag("countTemplates") || options.given("outputGrid")) return show_grid(options, host);
                return search_or_describe(coherent_command(options, host), options, host);
            }};
}

}  // namespace cwsearch
