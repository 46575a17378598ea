// A whole follow-up.
#pragma once

#include "analysis/follow_up/findings.hpp"

namespace cwsearch::following {

/// Takes from `run` the threads, one device, the checkpoint and the share. The checkpoint is removed once `take` has
/// returned. One of several shares does not call it, and leaves its outcomes in the checkpoint, under `shard_header` if
/// there is one.
void follow_up(const SearchSettings& search, std::span<const Result> results, const FollowUpSettings& settings,
               const RunSettings& run, Resources& resources, Host& host,
               const std::function<void(const Findings&)>& take, const std::string& shard_header = {});

}  // namespace cwsearch::following
