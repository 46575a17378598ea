#pragma once

#include "plan/plan.hpp"

#include <optional>

namespace cwsearch {

inline constexpr std::uint64_t most_shards = 10'000'000;

/// A process's place in a job that mpiexec or Slurm started.
struct Launch {
    Share share;
    unsigned local_rank = 0;  ///< Among the job's processes on this node
    unsigned cores = 0;       ///< Its part of the node's, or 0 if that is not known
};

/// From the environment of MPICH, Open MPI, srun or a Slurm job array. Fails if there is none of them.
Launch launch_from_environment();

/// "I/N", with I from 0.
std::optional<Share> parse_share(std::string_view text);

/// As in ".shard-3-of-8".
std::string shard_suffix(Share share);

}  // namespace cwsearch
