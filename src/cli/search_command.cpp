#include "cli/search_command.hpp"

#include "cli/program.hpp"
#include "cli/search_options.hpp"
#include "results/search_table.hpp"
#include "support/fail.hpp"

namespace cwsearch {

namespace {

bool is_stream(const std::filesystem::path& path) {
    std::error_code ignored;
    return (exists(path, ignored) && !is_regular_file(path, ignored)) || path.parent_path() == "/dev";
}

/// Fails now if an output could not be written at the end, or if two outputs are one file.
void require_outputs(const std::vector<std::filesystem::path>& paths) {
    std::vector<std::filesystem::path> seen;
    for (const std::filesystem::path& path : paths) {
        require_writable(path);
        if (is_stream(path)) continue;
        const std::filesystem::path file = weakly_canonical(absolute(link_target(path)));
        if (std::ranges::count(seen, file) > 0)
            fail(ExitCode::usage, "two outputs are both '{}'. Give each its own name.", path.string());
        seen.push_back(file);
    }
}

}  // namespace

ExitCode run_search_command(const SearchCommand& command, const Options& options, Host& host) {
    const Stopwatch clock;
    RunSettings run = read_device_options(options);
    run.exhaustive = options.flag("exhaustive");
    run.checkpoint_interval = options.real("checkpoint-interval");
    if (run.checkpoint_interval < 0) options.reject("checkpoint-interval", "Give seconds, 0 or more.");
    if (options.flag("dry-run")) {
        print_output(describe_needs(Search(command.settings, run, host).problem(), run));
        return ExitCode::success;
    }

    std::vector<std::filesystem::path> paths;
    paths.reserve(command.outputs.size());
    for (const Output& output : command.outputs) paths.push_back(host.resolve(output.name));
    std::filesystem::path usual_checkpoint;
    if (!paths.empty() && !is_stream(paths[0]))
        usual_checkpoint = host.resolve(command.outputs[0].name.string() + ".checkpoint");
    run.checkpoint = options.given("fnameChkPoint") ? options.path("fnameChkPoint") : usual_checkpoint;
    const std::filesystem::path stats = options.path("stats-json");
    std::vector<std::filesystem::path> all = paths;
    for (const std::filesystem::path& other : {run.checkpoint, stats})
        if (!other.empty()) all.push_back(other);
    require_outputs(all);
    // The usual checkpoint's lock also stands for the output, so hold it whichever checkpoint is used.
    std::optional<FileLock> output_lock;
    if (!usual_checkpoint.empty() &&
        weakly_canonical(absolute(usual_checkpoint)) != weakly_canonical(absolute(run.checkpoint)))
        output_lock.emplace(usual_checkpoint.string() + ".lock");

    Search search(command.settings, run, host);
    for (const std::string& line : describe_plan(search.plan())) host.log(line);
    std::string loudest;
    Stopwatch output_clock;
    search.run([&](const Snapshot& snapshot) {
        output_clock.lap();
        const std::string header = result_header({command.verb, options.given_values()}, search.plan(), snapshot);
        std::vector<AtomicFile> files;
        for (std::size_t index = 0; index < paths.size(); ++index)
            command.outputs[index].write(files.emplace_back(paths[index]), search, snapshot, header);
        for (AtomicFile& file : files) file.sync();
        // Scripts wait for the first file, so it comes last.
        for (auto file = files.rbegin(); file != files.rend(); ++file) file->commit();
        loudest = describe_loudest(search.plan(), snapshot);
    });
    if (!stats.empty()) write_file(stats, stats_json(search, output_clock.seconds(), clock.seconds()));

    std::string names;
    for (const Output& output : command.outputs)
        names += fmt::format("{}'{}'", names.empty() ? " Wrote " : ", ", output.name.string());
    host.log(loudest);
    host.log(fmt::format("Finished in {:.3g} s.{}{}", clock.seconds(), names, names.empty() ? "" : "."));
    return ExitCode::success;
}

}  // namespace cwsearch
