#include "formats/shard/launcher.hpp"

#include "platform/environment.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <thread>

namespace cwsearch {

namespace {

std::optional<std::uint64_t> number_in_environment(const char* name) {
    const std::optional<std::string> text = environment_variable(name);
    if (!text) return std::nullopt;
    const std::optional<std::int64_t> value = parse_integer(*text);
    if (!value || *value < 0 || *value > std::int64_t{most_shards})
        fail(ExitCode::usage, "--shard=auto cannot use {}={}. Give --shard=I/N.", name, *text);
    return *value;
}

struct LauncherVariables {
    const char *rank, *ranks, *local_rank, *local_ranks;
};

/// mpiexec comes first, since inside a Slurm job its ranks also inherit Slurm's variables. Only srun sets
/// SLURM_STEP_NUM_TASKS, whereas a batch script has SLURM_NTASKS though it is one process.
constexpr LauncherVariables launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"},
};

std::optional<Launch> rank_in_environment() {
    for (const LauncherVariables& names : launchers) {
        const auto ranks = number_in_environment(names.ranks);
        const auto rank = ranks ? number_in_environment(names.rank) : std::nullopt;
        if (!rank) continue;
        if (*rank >= *ranks)
            fail(ExitCode::usage, "--shard=auto cannot use {}={} with {}={}. Give --shard=I/N.", names.rank, *rank,
                 names.ranks, *ranks);
        Launch launch{{*rank, *ranks}};
        // srun with PMI sets the rank as MPICH does, but only its own local one.
        launch.local_rank =
            number_in_environment(names.local_rank).value_or(number_in_environment("SLURM_LOCALID").value_or(0));
        if (const std::uint64_t neighbours = number_in_environment(names.local_ranks).value_or(0); neighbours > 0)
            launch.cores = std::max<unsigned>(std::thread::hardware_concurrency() / neighbours, 1);
        return launch;
    }
    return std::nullopt;
}

std::optional<Share> array_task_in_environment() {
    const auto task = number_in_environment("SLURM_ARRAY_TASK_ID");
    if (!task) return std::nullopt;
    const std::uint64_t least = number_in_environment("SLURM_ARRAY_TASK_MIN").value_or(0);
    const std::uint64_t most = number_in_environment("SLURM_ARRAY_TASK_MAX").value_or(0);
    const std::uint64_t count = number_in_environment("SLURM_ARRAY_TASK_COUNT").value_or(0);
    if (least > 1 || *task < least || *task > most || most - least + 1 != count)
        fail(ExitCode::usage, "--shard=auto needs a Slurm array that counts from 0 or 1 without gaps. To repeat some "
                              "of its tasks, give --shard=$SLURM_ARRAY_TASK_ID/N.");
    return Share{*task - least, count};
}

}  // namespace

Launch launch_from_environment() {
    const std::optional<Launch> ranked = rank_in_environment();
    const std::optional<Share> task = array_task_in_environment();
    if (!ranked && !task)
        fail(ExitCode::usage,
             "--shard=auto found no rank. Start it with mpiexec, srun or a Slurm job array, or give --shard=I/N.");
    Launch launch = ranked.value_or(Launch{});
    if (task) launch.share = {task->index * launch.share.count + launch.share.index, task->count * launch.share.count};
    if (launch.share.count > most_shards)
        fail(ExitCode::usage, "--shard=auto found {} processes, and a search can have {} shards. Start fewer.",
             launch.share.count, most_shards);
    launch.cores = number_in_environment("SLURM_CPUS_PER_TASK").value_or(launch.cores);
    return launch;
}

std::optional<Share> parse_share(std::string_view text) {
    const std::vector<std::string> parts = split(text, "/");
    if (parts.size() != 2) return std::nullopt;
    const std::int64_t index = parse_integer(parts[0]).value_or(-1);
    const std::int64_t count = parse_integer(parts[1]).value_or(-1);
    if (index < 0 || index >= count || count > std::int64_t{most_shards}) return std::nullopt;
    return Share{static_cast<std::uint64_t>(index), static_cast<std::uint64_t>(count)};
}

std::string shard_suffix(Share share) { return fmt::format(".shard-{}-of-{}", share.index, share.count); }

}  // namespace cwsearch
