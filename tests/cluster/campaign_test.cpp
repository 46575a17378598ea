// A campaign's scripts, under stand-ins for Slurm's commands. slurm.sh runs them under the real ones.
#include "cluster/small_search.hpp"
#include "platform/environment.hpp"
#include "support/program.hpp"

#include <sys/stat.h>

namespace cwsearch::testing {

namespace {

class SlurmCampaign : public SmallSearch {
public:
    SlurmCampaign() {
        // The queue takes four jobs, and counts each task of an array.
        install("sbatch", R"sh(size=1
for word; do case $word in --array=0-*) size=$((${word#*0-} + 1)) ;; esac; done
queued=$(($(cat "$0.queued" 2>/dev/null) + size))
[ $queued -le 4 ] || { echo QOSMaxSubmitJobPerUserLimit >&2; exit 1; }
[ "$1" != --test-only ] || exit 0
echo $queued | tee "$0.queued"
echo "$*" >>"$0.log")sh");
        install("scontrol",
                R"sh(echo "$*" >>"$0.log"; [ "$1" != show ] || echo 'ReqNodeList=(null) ExcNodeList=old')sh");
    }

    void split_search(const Words& more) const {
        run(Words{"split", "--for=slurm", "--jobs=7", "--program=" + cwsearch_command({})[0], "--"} + search + more);
    }

    Outcome shell(const std::string& command) const {
        const std::string path = folder.path().string() + ":" + environment_variable("PATH").value_or("");
        return Process({"sh", "-c", command}, folder / "campaign", {"PATH=" + path, "CUDA_VISIBLE_DEVICES="}).wait();
    }

private:
    void install(const std::string& name, const std::string& script) const {
        permissions(folder.write(name, "#!/bin/sh\n" + script + "\n"), std::filesystem::perms::owner_all);
    }
};

}  // namespace

TEST_CASE_METHOD(SlurmCampaign, "A campaign that is larger than the queue is shared among the tasks that fit",
                 "[linux]") {
    run(search + Words{"-o", "whole"});
    split_search({"-o", "merged"});
    REQUIRE_THAT(shell("./submit.sh -p long").output, Mentions("Submitted 3 tasks for "));
    CHECK(folder.read("sbatch.log") ==
          "--parsable --hold -p long merge.sh\n--parsable --hold --array=0-2 -p long job.sh 0 tasks-1\n");
    CHECK(folder.read("scontrol.log") == "update JobId=1 Dependency=afterany:4\nrelease 1\nrelease 4\n");
    REQUIRE(shell("for task in 0 1 2; do SLURM_ARRAY_TASK_ID=$task ./job.sh 0 tasks-1 || exit; done; ./merge.sh")
                .exit_code == 0);
    CHECK(std::distance(std::filesystem::directory_iterator("campaign/shards"), {}) > 3);
    CHECK(without_options(folder.read("merged")) == without_options(folder.read("whole")));

    const Outcome full = shell("./submit.sh");
    CHECK(full.exit_code == 1);
    CHECK_THAT(full.errors, Mentions("QOSMaxSubmitJobPerUserLimit"));
}

TEST_CASE_METHOD(SlurmCampaign, "The merge of a GPU campaign asks for no GPU") {
    split_search({"-o", "merged", "--backend=cuda"});
    const auto [given, expected] = GENERATE(table<std::string, std::string>(
        {{"-p gpu -A 'our group' --gres gpu:a100:1 --constraint=a100 --gpus-per-task=1", "-A our group"},
         {"--partition=gpu -A ours -- -p short", "-p short"}}));
    REQUIRE(shell("./submit.sh " + given).exit_code == 0);
    const Words submitted = split(folder.read("sbatch.log"), "\n");
    CHECK(submitted.at(0) == "--parsable --hold " + expected + " merge.sh");
    CHECK_THAT(submitted.at(1), Mentions("gpu -A our") && !Mentions("short"));
}

TEST_CASE_METHOD(SlurmCampaign, "A GPU job on a node without a card goes back into the queue, but not for ever") {
    split_search({"-o", "merged", "--backend=cuda"});
    CHECK_THAT(folder.read("campaign/job.sh"), Mentions("--no-fallback"));
    shell("for node in a b c d e f g; do SLURMD_NODENAME=$node SLURM_ARRAY_JOB_ID=9 SLURM_ARRAY_TASK_ID=0 ./job.sh 0; "
          "done");
    CHECK(is_empty(folder / "campaign/shards"));
    CHECK(std::ranges::count(split(folder.read("scontrol.log"), "\n"), "requeue 9_0") == 5);
    CHECK_THAT(folder.read("scontrol.log"), Mentions("update JobId=9_0 ExcNodeList=old,a,b,c,d,e\n"));
}

TEST_CASE_METHOD(SmallSearch, "split copies a pipe for the jobs, or refuses it", "[linux]") {
    REQUIRE(::mkfifo("named", 0600) == 0);
    const auto split_with = [&](const std::string& system, const std::string& file) {
        const Words command =
            cwsearch_command(Words{"split", "--for=" + system, "--jobs=2", "--folder=" + system, "--"} + search +
                             Words{"-o", "out", "--skyGridFile=" + file});
        return Process(Words{"sh", "-c", R"(echo 1 0.2 | "$@")", "sh"} + command, ".").wait();
    };
    for (const Outcome& refused :
         {split_with("slurm", "/dev/stdin"), split_with("slurm", "named"), split_with("htcondor", "named")}) {
        CHECK(refused.exit_code == 2);
        CHECK_THAT(refused.errors, Mentions("--skyGridFile") && Mentions("cannot read a pipe"));
    }
    const Outcome copied = split_with("htcondor", "/dev/stdin");
    INFO(copied.errors);
    REQUIRE(copied.exit_code == 0);
    CHECK(folder.read("htcondor/inputs/common/skyGridFile.dat") == "1 0.2\n");
}

}  // namespace cwsearch::testing
