// The order in which a team of threads works through a job.
#pragma once

#include "backend/job.hpp"

namespace cwsearch::cpu {

struct Step {
    enum class Kind : std::uint8_t { series, row, tile };

    Kind kind;
    int cell;
    /// A segment's stream, a segment, or a tile of the cell. A row is one step, or threads would fight over its cache
    /// lines.
    int part;
    /// So many of the first steps must have ended before it starts.
    std::size_t prerequisites;
};

/// Cells whose rows exist at once. A team selects from one while it makes the next.
constexpr int held_cells(int threads) { return threads > 1 ? 2 : 1; }

/// Steps lie well behind their prerequisites, so that threads seldom wait. `open` says that a toplist is not yet full.
std::vector<Step> schedule(const Job& job, int streams, int threads, bool open);

}  // namespace cwsearch::cpu
