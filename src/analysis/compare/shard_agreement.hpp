// The checks of results, for the shards that a campaign's work units upload.
#pragma once

#include "analysis/compare/agreement.hpp"
#include "formats/shard/shard.hpp"

namespace cwsearch {

/// A whole shard, whose toplists are possible and whose keys rank each row as it is printed.
struct CheckedShard {
    /// Fails with the reason if it is not. A file over `most_bytes` is not read.
    CheckedShard(const std::filesystem::path& path, std::uint64_t most_bytes);

    std::string name;  ///< In quotes
    Shard shard;
    /// By the number of their part.
    std::map<std::size_t, CheckedResult> toplists;
};

bool is_shard_file(const std::filesystem::path& path);

/// Fails unless they are the same shard of one search, and their toplists agree.
Agreement require_agreement(const CheckedShard& one, const CheckedShard& other);

}  // namespace cwsearch
