#include "cli/search_command.hpp"
#include "cli/verb.hpp"
#include "shard/merge.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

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
    return files;
}

ExitCode run_merge(const Options& options, Host& host) {
    if (options.operands().empty())
        fail(ExitCode::usage, "name the shards, as in: cwsearch merge -o toplist.dat toplist.dat.shard-*");
    const std::string name = options.text("fnameout");
    require_outputs({host.resolve(name)});
    const std::vector<std::filesystem::path> files = shard_files(options, host);
    const Shard whole = merge_shards(files, [&](const std::string& line) { host.log(line); });

    std::vector<std::filesystem::path> paths;
    std::string names;
    for (const ShardPart& part : whole.parts) {
        const std::string own = name + part.layout.suffix;
        paths.push_back(host.resolve(own));
        names += fmt::format("{}'{}'", names.empty() ? "" : ", ", own);
        for (const std::filesystem::path& file : files)
            if (std::error_code ignored; equivalent(file, paths.back(), ignored))
                fail(ExitCode::usage, "the output '{}' is one of the shards. Give -o another name.", own);
    }
    require_outputs(paths);
    const std::string header = whole.header();
    write_together(paths,
                   [&](std::size_t index, AtomicFile& file) { whole.parts[index].write(file, header, whole.tally); });
    host.log(printable(whole.loudest));
    host.log(fmt::format("Wrote {}.", names));
    return ExitCode::success;
}

}  // namespace

Verb merge_verb() {
    return {{.verb = "merge",
             .summary = "Joins the shards of a search into its result files. It needs no SFTs. Each SHARD is a name, "
                        "a pattern or list:FILE.",
             .operands = "SHARD...",
             .example = "cwsearch merge -o toplist.dat 'toplist.dat.shard-*'",
             .groups = {{"Output",
                         {{"fnameout", "FILE", "The first result. Others add to its name, as they do in a whole search",
                           "", 'o'}}}}},
            run_merge};
}

}  // namespace cwsearch
