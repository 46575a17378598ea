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
# Searches shards in turn. The first has the array task's number plus the first argument. The second argument names a
# file with the number of tasks, which is the step to the next shard.
logs={logs}
step={jobs}
[ -z "$2" ] || step=$(cat "$logs/$2") || exit
task=${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID
# It outlasts a requeuing.
state=$logs/job-$task.state
shard=$((SLURM_ARRAY_TASK_ID + $1)) failure=0 bad_gpus=0 bad_nodes=
[ ! -s "$state" ] || read -r shard failure bad_gpus bad_nodes <"$state"
save() {{ echo "$shard $failure $bad_gpus $bad_nodes" >"$state.new" && mv "$state.new" "$state"; }}
cd {working_folder} || exit

# Goes back into the queue, five times at most, and asks for another node.
leave_node() {{
    echo "The GPU of $SLURMD_NODENAME cannot search." >&2
    [ $((bad_gpus += 1)) -le 5 ] || exit 5
    bad_nodes=${{bad_nodes:-$(scontrol show job "$task" | sed -n '/ExcNodeList=(null)/d; s/.*ExcNodeList=//p')}}
    bad_nodes=${{bad_nodes:+$bad_nodes,}}$SLURMD_NODENAME
    save
    trap '' TERM
    scontrol requeue "$task" && scontrol update "JobId=$task" "ExcNodeList=$bad_nodes"
    exit 5
}}
{gpu_test} || leave_node

# Just before the time limit, write a checkpoint and go back into the queue.
trap 'kill $!; wait; exec scontrol requeue "$task"' USR1
while [ "$shard" -lt {jobs} ]; do
    for _ in 1 2 3; do
        {program} {verb} "--shard=$shard/{jobs}" --shard-file={shards}".shard-$shard-of-{jobs}"{options} &
        wait $!
        status=$?
        # Only a search that a signal killed is tried again. It resumes.
        [ $status -gt 128 ] || break
    done
    [ $status != 5 ] || leave_node
    # It was told to stop.
    [ $status != 6 ] || exit 6
    [ $status = 0 ] || failure=$status
    shard=$((shard + step))
    save
done
rm -f "$state"
exit "$failure"
)sh";

constexpr std::string_view slurm_submission = R"sh(#!/bin/sh
# Submits the jobs and their merge. Arguments go to sbatch, as in: submit.sh --partition=long
# Those after two dashes are for the merge, which then gets no others: submit.sh -p gpu -- -p short
# Run it again after a failure: shards resume, and finished ones do no work.
set -e
cd "$(dirname "$0")"
jobs={jobs}
on_gpus={on_gpus}

# submit own|cpu|jobs ARGUMENT...: runs sbatch with $options, the arguments that suit, and $script. Prints the job's id.
submit() {{
    kind=$1 part=jobs is_value=false
    shift
    for word; do
        shift
        case $is_value:$kind:$part:$word in
        true:*) is_value=false ;;
        *:jobs:--) part=own ;;
        *:cpu:*:-[pCGqw] | *:cpu:*:--partition | *:cpu:*:--constraint | *:cpu:*:--qos | *:cpu:*:--nodelist) is_value=true ;;
        *:cpu:*:-[pCGqw]* | *:cpu:*:--partition=* | *:cpu:*:--constraint=* | *:cpu:*:--qos=* | *:cpu:*:--nodelist=*) ;;
        *:cpu:*:--gres*=* | *:cpu:*:--*gpu*=*) ;;
        *:cpu:*:--gres | *:cpu:*:--gpu* | *:cpu:*:--*-per-gpu) is_value=true ;;
        *:cpu:* | *:own:own:* | *:jobs:jobs:*) set -- "$@" "$word" ;;
        esac
    done
    # Where the queue is full, sbatch itself would try again for minutes.
    sbatch --test-only $options "$@" $script 2>logs/sbatch.log && id=$(sbatch --parsable --hold $options "$@" $script) &&
        echo "${{id%%;*}}"
}}

# All is held until it is known how many tasks the queue takes. The merge comes first, so that it has a place.
held=
trap '[ -z "$held" ] || {{ cat logs/sbatch.log >&2; scancel $held; }}' EXIT
trap 'exit 1' INT TERM HUP
kinds=jobs
! $on_gpus || kinds='cpu jobs'
for word; do [ "$word" != -- ] || kinds=own; done
options= script=merge.sh
for kind in $kinds; do
    ! merge=$(submit "$kind" "$@") || break
done
[ -n "$merge" ] || {{ cat logs/sbatch.log >&2; exit 1; }}
held=$merge

# Slurm's default limit on an array is 1001 tasks. An array that is refused is tried at half its size.
tasks=0 size=1000 arrays=
while [ $tasks -lt $jobs ] && [ $size -gt 0 ]; do
    size=$((jobs - tasks < size ? jobs - tasks : size))
    options=--array=0-$((size - 1)) script="job.sh $tasks tasks-$merge"
    if array=$(submit jobs "$@"); then
        tasks=$((tasks + size)) arrays=$arrays:$array held="$held $array"
    else
        size=$((size / 2))
    fi
done
[ $tasks -gt 0 ]
echo $tasks >"logs/tasks-$merge"
scontrol update "JobId=$merge" "Dependency=afterany$arrays"
for id in $held; do scontrol release "$id"; done
held=
echo "Submitted $tasks tasks for $jobs shards, and the merge as job $merge."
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
                                      arg("jobs", campaign.jobs), arg("gpu_test", campaign.gpu_test()),
                                      arg("logs", shell_word((campaign.folder / "logs").string())),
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
    campaign.write_script("submit.sh",
                          fmt::format(slurm_submission, arg("jobs", campaign.jobs), arg("on_gpus", needs.gpu)));
}

}  // namespace cwsearch
