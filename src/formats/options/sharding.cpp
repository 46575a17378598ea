#include "formats/options/sharding.hpp"

#include "formats/results/search_table.hpp"
#include "formats/shard/launcher.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

Shard shard_of(const SearchCommand& command, Search& search, const Snapshot& snapshot) {
    Shard shard{.share = search.share(),
                .plan_fingerprint = search.problem().fingerprint(),
                .data_fingerprints = snapshot.data_fingerprints,
                .notes = snapshot.notes,
                .loudest = describe_loudest(search.plan(), snapshot),
                .summary = snapshot.summary};
    for (const Output& output : command.outputs) shard.parts.push_back(output.part(search, snapshot));
    shard.parts[0].layout.suffix.clear();
    return shard;
}

std::optional<Shard> shard_at(const std::filesystem::path& path) {
    if (std::error_code ignored; !exists(path, ignored) || is_stream(path)) return std::nullopt;
    try {
        return decode_shard(read_own_file(path, "shard"));
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

std::optional<Share> read_share(const Options& options) {
    if (lower_case(trim(options.text("shard"))) == "auto") return std::nullopt;
    const std::optional<Share> share = parse_share(options.text("shard"));
    if (!share)
        options.reject("shard", fmt::format("Give auto, or I/N with I from 0 to N - 1 and N up to {}.", most_shards));
    return share;
}

void read_shard_options(const Options& options, RunSettings& run) {
    if (!options.given("shard")) {
        if (options.given("shard-file")) options.reject("shard-file", "It needs --shard.");
        return;
    }
    if (const std::optional<Share> share = read_share(options)) {
        run.share = *share;
        return;
    }
    const Launch launch = launch_from_environment();
    run.share = launch.share;
    if (options.given("shard-file") && run.share.count > 1)
        options.reject("shard-file", "With --shard=auto, every process would write it. Drop the option.");
    if (launch.cores > 0 && !options.given("threads") && !options.given("nthreads"))
        run.threads = std::min(run.threads, launch.cores);
    if (!run.devices.empty())
        run.devices = {run.devices[launch.local_rank % run.devices.size()]};
    else if (!run.all_devices)
        run.local_rank = launch.local_rank;
}

void require_mergeable(const SearchCommand& command) {
    if (command.outputs.empty()) fail(ExitCode::usage, "shards need an output to be merged into. Name one.");
    for (const Output& output : command.outputs)
        if (!output.part)
            fail(ExitCode::usage,
                 "the output '{}' cannot be merged from shards. Leave it out, or run the search whole.",
                 output.name.string());
}

Output shard_output(const SearchCommand& command, const Options& options, Share share) {
    require_mergeable(command);
    return {options.given("shard-file") ? options.text("shard-file")
                                        : command.outputs[0].name.string() + shard_suffix(share),
            [&](AtomicFile& file, Search& search, const Snapshot& snapshot, std::string_view /*header*/) {
                Shard shard = shard_of(command, search, snapshot);
                shard.plan_header =
                    plan_header({command.verb, search_values(options)}, search.plan(), shard.plan_fingerprint);
                file.write(encode(shard));
            }};
}

bool is_finished_shard(const std::filesystem::path& path, const SearchCommand& command, Search& search) {
    const std::optional<Shard> found = shard_at(path);
    return found && found->share == search.share() && found->identity() == shard_of(command, search, {}).identity() &&
           search.has_data(found->data_fingerprints);
}

void set_foreign_shard_aside(const std::filesystem::path& path, std::uint64_t plan_fingerprint, Host& host) {
    const std::optional<Shard> found = shard_at(path);
    if (!found || found->plan_fingerprint == plan_fingerprint) return;
    const std::filesystem::path file = link_target(path);
    const std::filesystem::path aside = set_aside(file, file.string() + aside_suffix(found->plan_fingerprint));
    host.log(fmt::format("Set '{}' aside as '{}', because it is a shard of another search or version of cwsearch.",
                         path.string(), aside.string()));
}

}  // namespace cwsearch
