#include "batch/sft_bands.hpp"

#include <fmt/format.h>

namespace cwsearch {

namespace {

// The submit files and the DAG hold only names of our own, so users' paths meet no quoting rules but the shell's.
constexpr std::string_view condor_job_script = R"sh(#!/bin/sh
# One shard, in HTCondor's scratch folder. When timeout stops it, HTCondor fetches the checkpoint and starts it again.
mkdir -p shards
{gpu_test} >&2 || {{ echo "This machine has no usable GPU." >&2; exit 5; }}
exec timeout {seconds} {program} {verb} @search.cfg "--shard=$1/{jobs}" "--shard-file=shards/{name}.shard-$1-of-{jobs}"
)sh";

constexpr std::string_view condor_job = R"(executable = job.sh
arguments = $(shard)
request_cpus = {threads}
request_gpus = {gpus}
request_memory = {memory}M
request_disk = {disk}M

should_transfer_files = YES
when_to_transfer_output = ON_EXIT
transfer_input_files = inputs/common/, inputs/band-$(band)/
transfer_output_files = shards
transfer_checkpoint_files = shards
checkpoint_exit_code = 124
# Unlike a retry by the DAG, these keep the checkpoint.
max_retries = 3

log = logs/jobs.log
error = logs/shard-$(shard).log
queue
)";

constexpr std::string_view condor_merge = R"(universe = local
executable = merge.sh
log = logs/jobs.log
error = logs/merge.log
queue
)";

constexpr std::string_view condor_submission = R"sh(#!/bin/sh
# Submits the jobs and their merge. Arguments go to condor_submit_dag, as in: submit.sh -append accounting_group=cw
# Run it again after a failure: only the unfinished jobs are repeated.
cd "$(dirname "$0")" || exit
exec condor_submit_dag -update_submit "$@" search.dag
)sh";

}  // namespace

void write_htcondor_campaign(const Campaign& campaign, const Problem& problem, const JobInputs& files,
                             std::int64_t checkpoint_seconds) {
    using fmt::arg;
    const JobNeeds& needs = campaign.needs;
    const SftBands bands = write_sft_bands(campaign, problem, [](std::size_t band, const std::string& name) {
        return fmt::format("inputs/band-{}/{}", band, name);
    });
    double disk_bytes = bands.most_bytes + needs.written_bytes();
    for (const auto& [name, bytes] : files) {
        campaign.write("inputs/common/" + name, bytes);
        disk_bytes += static_cast<double>(bytes.size());
    }
    create_directories(campaign.folder / "logs");
    campaign.write_script("job.sh",
                          fmt::format(condor_job_script, arg("seconds", checkpoint_seconds),
                                      arg("gpu_test", campaign.gpu_test()),
                                      arg("program", shell_word(campaign.program.string())), arg("verb", campaign.verb),
                                      arg("jobs", campaign.jobs), arg("name", campaign.name)));
    campaign.write("job.sub", fmt::format(condor_job, arg("threads", needs.threads), arg("gpus", needs.gpu ? 1 : 0),
                                          arg("memory", whole_mebibytes(needs.host_bytes)),
                                          arg("disk", whole_mebibytes(disk_bytes))));
    campaign.write_script("merge.sh", campaign.merge_script());
    campaign.write("merge.sub", condor_merge);

    std::string dag = "JOB merge merge.sub\n";
    for (std::uint64_t job = 0; job < campaign.jobs; ++job)
        dag += fmt::format("\nJOB shard-{0} job.sub\nVARS shard-{0} shard=\"{0}\" band=\"{1}\"\nRETRY shard-{0} 2\n"
                           "PARENT shard-{0} CHILD merge\n",
                           job, bands.of_job[job]);
    campaign.write("search.dag", dag);
    campaign.write_script("submit.sh", condor_submission);
}

}  // namespace cwsearch
