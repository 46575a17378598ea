#include "batch/campaign.hpp"

#include <fmt/format.h>

#include <cmath>

namespace cwsearch {

namespace {

/// Four times the estimate, taking a GPU for no more than 20 cores, and time to load. A job that reaches the limit is
/// requeued, so a day is enough for any.
std::int64_t time_limit_minutes(const JobNeeds& needs) {
    const double seconds = 4 * needs.core_seconds / (needs.gpu ? 20 : needs.threads);
    return static_cast<std::int64_t>(std::min(15 + std::ceil(seconds / 60), 24.0 * 60));
}

constexpr std::string_view slurm_job = R"sh(#!/bin/sh
#SBATCH --job-name={name}
#SBATCH --cpus-per-task={threads}
#SBATCH --mem={memory}M
#SBATCH --time={minutes}
{gpu}#SBATCH --output=logs/job-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
# One shard. Its number is the array task's, plus the first argument.
shard=$((SLURM_ARRAY_TASK_ID + $1))
cd {working_folder} || exit

# Just before the time limit, write a checkpoint and go back into the queue.
trap 'kill $!; wait; exec scontrol requeue "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID"' USR1
for _ in 1 2 3; do
    {program} {verb} "--shard=$shard/{jobs}" --shard-file={shards}".shard-$shard-of-{jobs}"{options} &
    wait $!
    status=$?
    # Only a search that a signal killed is tried again. It resumes.
    [ $status -gt 128 ] || break
done
exit $status
)sh";

constexpr std::string_view slurm_submission = R"sh(#!/bin/sh
# Submits the jobs and their merge. Arguments go to sbatch, as in: submit.sh --partition=long
# Run it again after a failure: shards resume, and finished ones do no work.
set -e
cd "$(dirname "$0")"
# Slurm's default limit on an array is 1001 tasks.
first=0
arrays=
while [ $first -lt {jobs} ]; do
    count=$(({jobs} - first < 1000 ? {jobs} - first : 1000))
    id=$(sbatch --parsable --array=0-$((count - 1)) "$@" job.sh $first)
    arrays=$arrays:${{id%%;*}}
    first=$((first + count))
done
sbatch "--dependency=afterany$arrays" "$@" merge.sh
)sh";

}  // namespace

void write_slurm_campaign(const Campaign& campaign, std::span<const std::string> options) {
    using fmt::arg;
    const JobNeeds& needs = campaign.needs;
    create_directories(campaign.folder / "logs");
    campaign.write_script("job.sh",
                          fmt::format(slurm_job, arg("name", campaign.name), arg("threads", needs.threads),
                                      arg("memory", whole_mebibytes(needs.host_bytes)),
                                      arg("minutes", time_limit_minutes(needs)),
                                      arg("gpu", needs.gpu ? "#SBATCH --gres=gpu:1\n" : ""),
                                      arg("working_folder", shell_word(campaign.working_folder.string())),
                                      arg("program", shell_word(campaign.program.string())), arg("verb", campaign.verb),
                                      arg("jobs", campaign.jobs),
                                      arg("shards", shell_word((campaign.folder / "shards" / campaign.name).string())),
                                      arg("options", shell_words(options))));
    // The merge is taken to read 20 MB a second.
    const double merge_minutes = 15 + static_cast<double>(campaign.jobs) * needs.shard_bytes / 20e6 / 60;
    campaign.write_script(
        "merge.sh",
        campaign.merge_script(fmt::format("#SBATCH --job-name={}-merge\n#SBATCH --mem={}M\n#SBATCH --time={:.0f}\n"
                                          "#SBATCH --output=logs/merge-%j.log\n",
                                          campaign.name, whole_mebibytes(needs.merge_bytes), merge_minutes),
                              shell_word(campaign.folder.string())));
    campaign.write_script("submit.sh", fmt::format(slurm_submission, arg("jobs", campaign.jobs)));
}

}  // namespace cwsearch
