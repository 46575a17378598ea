// What --shard changes in a search.
#pragma once

#include "formats/options/search_command.hpp"

namespace cwsearch {

/// That --shard gives, or none for auto.
std::optional<Share> read_share(const Options& options);
/// Sets the share and, under --shard=auto, this process's part of its node's GPUs and cores.
void read_shard_options(const Options& options, RunSettings& run);

/// Fails unless `merge` could write every output.
void require_mergeable(const SearchCommand& command);

/// The one file that a shard writes in place of the command's outputs. It refers to `command` and `options`.
Output shard_output(const SearchCommand& command, const Options& options, Share share);

/// Whether `path` already holds the result of this share of this search, on these SFTs.
bool is_finished_shard(const std::filesystem::path& path, const SearchCommand& command, Search& search);
/// Keeps a finished shard of another plan under a name of its own. Call it just before `path` is replaced.
void set_foreign_shard_aside(const std::filesystem::path& path, std::uint64_t plan_fingerprint, Host& host);

}  // namespace cwsearch
