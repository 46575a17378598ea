#pragma once

#include "formats/shard/shard.hpp"

namespace cwsearch {

/// The whole search, as its only shard would be. It holds one file at a time, beside the best rows so far.
/// Unless `files` hold each shard of one search once, it logs a line on each fault and fails.
/// A checkpoint or lock that a pattern caught beside its shard is passed over.
Shard merge_shards(std::span<const std::filesystem::path> files, const std::function<void(const std::string&)>& log);

}  // namespace cwsearch
