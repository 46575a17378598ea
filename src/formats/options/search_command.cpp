#include "formats/options/search_command.hpp"

#include "formats/options/coherent_reader.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/search_reader.hpp"
#include "formats/options/sharding.hpp"
#include "formats/results/search_table.hpp"
#include "formats/shard/launcher.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"

#include <fmt/ranges.h>

#include <map>

namespace cwsearch {

namespace {

/// The shards of a search have the same options, and so each adds its suffix to the files that they name.
std::filesystem::path own_file(const Options& options, std::string_view option, Share share, Host& host) {
    if (!options.given(option) || !options.given("shard") || is_stream(options.path(option)))
        return options.path(option);
    return host.resolve(options.text(option) + shard_suffix(share));
}

}  // namespace

SearchVerb search_verb_named(std::string_view name) {
    if (name == "search") return {search_usage(), read_search_settings, read_search_command, "DataFiles1", "fnameout"};
    if (name == "coherent")
        return {coherent_usage(), read_coherent_settings, read_coherent_command, "DataFiles", "outputFstat"};
    fail(ExitCode::usage, "'{}' is no kind of search. Start with search or coherent.", name);
}

RunSettings read_run_options(const Options& options) {
    RunSettings run = read_device_options(options);
    run.exhaustive = options.flag("exhaustive");
    run.checkpoint_interval = options.real("checkpoint-interval");
    options.naming_options([&] { require_valid(run); });
    read_shard_options(options, run);
    return run;
}

Output table_output(const std::string& name, const std::string& suffix, const TableMaker& table) {
    return {name + suffix,
            [table](AtomicFile& file, Search& search, const Snapshot& snapshot, std::string_view header) {
                write_result(file, header, table(search, snapshot));
            },
            [table, suffix](Search& search, const Snapshot& snapshot) {
                return table_part(suffix, table(search, snapshot), search.plan().ranking().capacity);
            }};
}

Output part_output(const std::string& name, const std::string& suffix,
                   const std::function<ShardPart(Search&, const Snapshot&)>& part) {
    return {name + suffix,
            [part](AtomicFile& file, Search& search, const Snapshot& snapshot, std::string_view header) {
                part(search, snapshot).write(file, header, snapshot.summary);
            },
            [part, suffix](Search& search, const Snapshot& snapshot) {
                ShardPart made = part(search, snapshot);
                made.layout.suffix = suffix;
                return made;
            }};
}

std::vector<std::pair<std::string, std::string>> search_values(const Options& options) {
    auto values = options.given_values();
    std::erase_if(values, [](const auto& value) { return value.first == "shard" || value.first == "shard-file"; });
    return values;
}

void require_outputs(const std::vector<std::filesystem::path>& paths) {
    std::map<std::filesystem::path, bool> streams;  // By file: whether its first name was a stream
    for (const std::filesystem::path& path : paths) {
        require_writable(path);
        std::error_code ignored;
        const std::filesystem::path file = weakly_canonical(absolute(link_target(path)), ignored);
        const auto [first, is_new] = streams.emplace(file, is_stream(path));
        if (!is_new && !(first->second && is_stream(path)))
            fail(ExitCode::usage, "two outputs are both '{}'. Give each its own name.", path.string());
    }
}

void write_together(const std::vector<std::filesystem::path>& paths,
                    const std::function<void(std::size_t, AtomicFile&)>& write) {
    std::vector<AtomicFile> files;
    for (std::size_t index = 0; index < paths.size(); ++index) {
        const bool named_after_first = paths[index].native().starts_with(paths[0].native());
        write(index, files.emplace_back(paths[index], named_after_first ? paths[0] : ""));
    }
    for (AtomicFile& file : files) file.sync();
    // Scripts wait for the first file, so it comes last.
    for (auto file = files.rbegin(); file != files.rend(); ++file) file->commit();
}

void run_search_command(const SearchCommand& command, const Options& options, Host& host,
                        const SearchObserver& observe) {
    const Stopwatch clock;
    const FileGuard guard;
    RunSettings run = read_run_options(options);
    const bool sharded = options.given("shard");
    const std::vector<Output> outputs =
        sharded ? std::vector{shard_output(command, options, run.share)} : command.outputs;
    std::vector<std::filesystem::path> paths;
    paths.reserve(outputs.size());
    for (const Output& output : outputs) paths.push_back(host.resolve(output.name));
    std::filesystem::path usual_checkpoint;
    if (!paths.empty() && !is_stream(paths[0]))
        usual_checkpoint = host.resolve(outputs[0].name.string() + ".checkpoint");
    run.checkpoint =
        options.given("fnameChkPoint") ? own_file(options, "fnameChkPoint", run.share, host) : usual_checkpoint;
    const std::filesystem::path stats = own_file(options, "stats-json", run.share, host);
    std::vector<std::filesystem::path> all = paths;
    if (!run.checkpoint.empty()) std::ranges::copy(CheckpointStore::files_at(run.checkpoint), std::back_inserter(all));
    const std::optional<FurtherWork>& further = command.further_work;
    const std::filesystem::path further_checkpoint = further ? further->checkpoint(run.checkpoint) : "";
    if (!further_checkpoint.empty()) all.push_back(further_checkpoint);
    if (!stats.empty()) all.push_back(stats);
    for (const TimingFile& file : command.timing_files) all.push_back(file.path);
    // The usual checkpoint's lock also stands for the output, so hold it whichever checkpoint is used.
    const bool locks_output =
        !usual_checkpoint.empty() && (run.checkpoint.empty() || weakly_canonical(absolute(usual_checkpoint)) !=
                                                                    weakly_canonical(absolute(run.checkpoint)));
    if (locks_output) all.emplace_back(usual_checkpoint.string() + ".lock");
    require_outputs(all);

    // This reads the last inputs, so no file may change before it.
    Search search = command.problem ? Search(command.problem, run, host) : Search(command.settings, run, host);
    std::optional<FileLock> output_lock;
    if (locks_output) output_lock.emplace(all.back());
    if (further) further->prepare(search);
    for (const std::string& line : describe_plan(search.plan())) host.log(line);
    if (sharded) {
        const auto [first, end] = search.chunks();
        host.log(fmt::format("Shard {} of {} has {} of the chunks.", run.share.index, run.share.count, end - first));
        if (is_finished_shard(paths[0], command, search)) {
            host.log(fmt::format("It is already finished in '{}'.", outputs[0].name.string()));
            return;
        }
    }
    std::string loudest;
    Stopwatch output_clock;
    const auto deliver = [&](const Snapshot& snapshot) {
        output_clock.lap();
        const std::string header =
            plan_header({command.verb, search_values(options)}, search.plan(), snapshot.plan_fingerprint) +
            run_header(snapshot.data_fingerprints, snapshot.notes);
        if (further) further->run(search, run, snapshot, header);
        if (observe) observe(search, snapshot, header);
        write_together(paths, [&](std::size_t index, AtomicFile& file) {
            outputs[index].write(file, search, snapshot, header);
            if (sharded) set_foreign_shard_aside(paths[index], snapshot.plan_fingerprint, host);
        });
        loudest = describe_loudest(search.plan(), snapshot);
    };
    search.run(deliver, paths.empty() ? "" : paths[0]);
    if (std::error_code ignored; !further_checkpoint.empty()) remove(link_target(further_checkpoint), ignored);
    if (!stats.empty()) write_file(stats, stats_json(search, output_clock.seconds(), clock.seconds()));
    for (const TimingFile& file : command.timing_files) file.append(file.path, search, clock.seconds());

    std::vector<std::string> names;
    names.reserve(outputs.size());
    for (const Output& output : outputs) names.push_back(output.name.string());
    host.log(loudest);
    host.log(fmt::format("Finished in {:.3g} s.{}", clock.seconds(),
                         names.empty() ? "" : fmt::format(" Wrote '{}'.", fmt::join(names, "', '"))));
}

}  // namespace cwsearch
