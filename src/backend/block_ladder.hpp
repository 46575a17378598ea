#pragma once

#include "backend/job.hpp"

namespace cwsearch {

inline int blocks_in(const CwLevel& level) { return level.blocks1 * level.blocks2; }
inline int members_of_block(const CwLevel& level) { return (level.step1 * level.step2) << level.bin_shift; }

/// Ever larger blocks for a job, each 1.3 to 2 times the last. Level 0 is single templates.
std::vector<CwLevel> block_ladder(const Job& job);

}  // namespace cwsearch
