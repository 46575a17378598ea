#include "cli/follow_up_verb.hpp"
#include "formats/options/coherent_reader.hpp"
#include "formats/shard/merge.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/text.hpp"

#include <fmt/ranges.h>

namespace cwsearch {

namespace {

/// A file that is named twice stays twice, and one that is absent stays too, so that the merge can name them.
std::vector<std::filesystem::path> shard_files(const Options& options, Host& host) {
    const auto resolve = [&](const std::filesystem::path& name) { return host.resolve(name); };
    std::vector<std::filesystem::path> files;
    for (const std::string& operand : options.operands()) {
        const bool pattern = operand.starts_with("list:") || operand.find_first_of("*?[") != std::string::npos;
        if (std::error_code ignored; pattern && !exists(resolve(operand), ignored))
            std::ranges::copy(find_files(operand, "shard", resolve), std::back_inserter(files));
        else
            files.push_back(resolve(operand));
    }
    for (const std::filesystem::path& file : files) note_input(file, "shard");
    return files;
}

std::vector<std::string> output_names(const Options& options, const Shard& whole) {
    std::vector<std::string> names;
    names.reserve(whole.parts.size());
    for (const ShardPart& part : whole.parts) names.push_back(options.text("fnameout") + part.layout.suffix);
    for (const NamedOutput& output : named_outputs) {
        if (!options.given(output.option)) continue;
        const auto found = std::ranges::find(names, options.text("fnameout") + output.suffix);
        if (found == names.end()) options.reject(output.option, "The shards hold no such further file. Drop it.");
        *found = options.text(output.option);
    }
    return names;
}

ExitCode run_merge(const Options& options, Host& host) {
    if (options.operands().empty())
        fail(ExitCode::usage, "name the shards, as in: cwsearch merge -o toplist.dat toplist.dat.shard-*");
    require_outputs({host.resolve(options.text("fnameout"))});
    const std::vector<std::filesystem::path> files = shard_files(options, host);
    if (!files.empty() && is_follow_up_shard(files[0])) {
        merge_follow_up(files, options.text("fnameout"), host);
        return ExitCode::success;
    }
    const Shard whole = merge_shards(files, [&](const std::string& line) { host.log(line); });

    std::vector<std::filesystem::path> paths;
    const std::vector<std::string> names = output_names(options, whole);
    paths.reserve(names.size());
    for (const std::string& name : names) paths.push_back(host.resolve(name));
    require_outputs(paths);
    const std::string header = whole.header();
    write_together(paths,
                   [&](std::size_t index, AtomicFile& file) { whole.parts[index].write(file, header, whole.summary); });
    host.log(printable(whole.loudest));
    host.log(fmt::format("Wrote '{}'.", fmt::join(names, "', '")));
    return ExitCode::success;
}

}  // namespace

Verb merge_verb() {
    OptionGroup outputs{
        "Output",
        {{"fnameout", "FILE", "The first file. Further ones add to its name, as in a whole search", "", 'o'}}};
    for (const NamedOutput& output : named_outputs)
        outputs.options.push_back(
            {output.option, "FILE",
             fmt::format("That file of coherent. By default, the first's name with {} added", output.suffix)});
    return {{.verb = "merge",
             .summary = "Joins the shards of a search into its result files. Only those of a follow-up need the SFTs. "
                        "Each SHARD is a name, "
                        "a pattern or list:FILE.",
             .operands = "SHARD...",
             .example = "cwsearch merge -o toplist.dat 'toplist.dat.shard-*'",
             .groups = {outputs}},
            run_merge};
}

}  // namespace cwsearch
