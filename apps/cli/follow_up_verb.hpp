#pragma once

#include "cli/verb.hpp"

namespace cwsearch {

Verb follow_up_verb();

bool is_follow_up_shard(const std::filesystem::path& file);
/// Ends the follow-up that the shards' headers describe. That needs its results and SFTs.
void merge_follow_up(const std::vector<std::filesystem::path>& shards, const std::string& output, Host& host);

}  // namespace cwsearch
