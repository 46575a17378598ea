#include "cluster/small_search.hpp"
#include "cwsearch/search.hpp"
#include "support/program.hpp"

#include <map>

#include <sys/stat.h>
#include <unistd.h>

using namespace cwsearch;
using namespace cwsearch::testing;
namespace fs = std::filesystem;

namespace {

struct QuickSearch : SmallSearch {
    const Words quick = search + Words{"--FreqBand=0.001"};
};

std::map<std::string, std::string> files_in(const ScratchFolder& folder) {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::directory_iterator(folder.path()))
        if (entry.is_regular_file()) files[entry.path().filename()] = folder.read(entry.path());
    return files;
}

struct stat status_of(const fs::path& path) {
    struct stat status {};
    REQUIRE(::stat(path.c_str(), &status) == 0);
    return status;
}

mode_t mode_of(const fs::path& path) { return status_of(path).st_mode & ACCESSPERMS; }

}  // namespace

TEST_CASE_METHOD(QuickSearch, "No output replaces an input, however either is named", "[outputs]") {
    const std::string sft = fs::directory_iterator(".")->path().filename();
    folder.write("options", "gammaRefine = 3\n");
    folder.write("list", sft + "\n");
    folder.write("pulsar", "Alpha=1\nDelta=0.2\nFreq=100\nh0=1e-24\ncosi=1\nrefTime=1368975618\n");
    fs::copy(stored("timing/earth.dat"), "earth");
    for (const char* name :
         {"sky", "a-BSGLtL", "b.checkpoint", "c.checkpoint.previous", "d.checkpoint.lock", "e.shard-0-of-2"})
        folder.write(name, "1 0.2\n");
    fs::create_directory("below");
    fs::create_symlink("../sky", "below/link");
    fs::create_hard_link(sft, "twin");
    const auto before = files_in(folder);

    const std::vector<Words> commands{
        quick + Words{"-o", sft},
        quick + Words{"-o", "out", "--outputTiming=twin"},
        quick + Words{"-o", "out", "--fnameChkPoint=" + sft},
        quick + Words{"--shard=0/2", "-o", "out", "--shard-file=" + sft},
        quick + Words{"@options", "-o", "below/../options"},
        quick + Words{"--DataFiles1=list:list", "-o", "out", "--stats-json=list"},
        quick + Words{"--injectionSources=pulsar", "-o", (folder / "pulsar").string()},
        quick + Words{"--ephemEarth=earth", "-o", "earth"},
        quick + Words{"--skyGridFile=sky", "-o", "below/link"},
        quick + Words{"--skyGridFile=a-BSGLtL", "-o", "a"},
        quick + Words{"--skyGridFile=b.checkpoint", "-o", "b"},
        quick + Words{"--skyGridFile=c.checkpoint.previous", "-o", "c"},
        quick + Words{"--skyGridFile=d.checkpoint.lock", "-o", "d", "--fnameChkPoint=state"},
        quick + Words{"--skyGridFile=e.shard-0-of-2", "-o", "e", "--shard=0/2"},
        coherent + Words{"--outputFstat=" + sft},
        coherent + Words{"--outputGrid=" + sft},
        Words{"split", "--for=slurm", "--jobs=2", "--"} + quick + Words{"-o", sft},
        Words{"merge", "-o", "list", "list:list"},
    };
    for (const Words& command : commands) {
        CAPTURE(command);
        LoggingHost host;
        CHECK_THAT(error_message(ExitCode::usage, [&] { run_program(command, host); }),
                   Mentions("would replace an input"));
        CHECK_THAT(host.text, !Mentions("Searching"));
        const bool unchanged = files_in(folder) == before;
        REQUIRE(unchanged);
    }
    CHECK_THAT(error_message(ExitCode::usage,
                             [&] {
                                 run(quick + Words{"-o", "f.previous", "--fnameChkPoint=f"});
                             }),
               Mentions("two outputs"));
}

TEST_CASE_METHOD(QuickSearch, "An input is still known after the working folder changes", "[outputs]") {
    fs::create_directory("below");
    folder.write("options", "FreqBand = 0\n");
    const Outcome outcome = run_cwsearch(coherent + Words{"@options", "--DataFiles=" + (folder / "*.sft").string(),
                                                          "--workingDir=below", "--outputFstat=../options"});
    CHECK_THAT(outcome.errors, Mentions("would replace an input"));
    CHECK(folder.read("options") == "FreqBand = 0\n");
}

TEST_CASE_METHOD(QuickSearch, "One process may read a file in one command and replace it in the next", "[outputs]") {
    folder.write("sky", "1 0.2\n");
    run(quick + Words{"--skyGridFile=sky", "-o", "out"});
    run({"report", "out"});
    SearchPlan(Sfts("*.sft"), quick + Words{"--skyGridFile=sky", "-o", "out"}).run();
    error_message(ExitCode::usage, [&] { SearchPlan(Sfts("*.sft"), quick + Words{"--skyGridFile=sky", "-o", "sky"}); });
    SearchPlan(Sfts("*.sft"), quick + Words{"-o", "sky"}).run();
    CHECK(read_result("sky").values == read_result("out").values);
}

TEST_CASE_METHOD(QuickSearch, "An output that names an open descriptor is written through it", "[outputs][linux]") {
    fs::create_symlink("/dev/stdout", "link");
    const auto shell = [&](const std::string& script) {
        return Process(Words{"sh", "-c", script, "sh"} + cwsearch_command(coherent + Words{"--FreqBand=0"}), ".")
            .wait()
            .exit_code;
    };
    for (const std::string name : {"/dev/stdout", "/dev/fd/3", "/proc/self/fd/1", "link"}) {
        CAPTURE(name);
        REQUIRE(shell("(echo before; \"$@\" --outputFstat=" + name + "; echo after) >all 3>&1") == 0);
        CHECK((folder.read("all").starts_with("before\n%%") && folder.read("all").ends_with("%DONE\nafter\n")));
    }
    const std::string earlier = folder.read("all");
    REQUIRE(shell(R"("$@" --outputFstat=/dev/stdout >>all)") == 0);
    CHECK(folder.read("all").starts_with(earlier + "%%"));
    const std::string both = folder.read("all");
    CHECK(shell(R"("$@" --outputFstat=/dev/stdin <all)") == int(ExitCode::output));
    CHECK(shell(R"("$@" --outputFstat=/dev/stdout --stats-json=all >>all)") == int(ExitCode::usage));
    CHECK(folder.read("all") == both);
}

TEST_CASE_METHOD(QuickSearch, "A rewritten result keeps its permissions, and lends them to its new side files",
                 "[outputs]") {
    const mode_t mode = GENERATE(0600, 0664);
    ::chmod(folder.write("out", "old").c_str(), mode);
    const bool given_away = ::chown("out", 1234, 5678) == 0;
    ::chmod(folder.write("out-BSGLtL", "old").c_str(), 0640);
    // The results cannot be delivered, so the checkpoint stays.
    struct Obstructing : LoggingHost {
        void progress(double, double) override { fs::create_directory("out-BtSGLtL"); }
    } host;
    error_message(ExitCode::output, [&] { run_program(quick + Words{"-o", "out"}, host); });
    CHECK(mode_of("out.checkpoint") == mode);

    fs::remove("out-BtSGLtL");
    run(quick + Words{"-o", "out"});
    CHECK(folder.read("out") != "old");
    CHECK(mode_of("out") == mode);
    CHECK(mode_of("out-BSGLtL") == 0640);
    CHECK(mode_of("out-BtSGLtL") == mode);
    if (given_away) CHECK((status_of("out").st_uid == 1234 && status_of("out").st_gid == 5678));
}

TEST_CASE_METHOD(QuickSearch, "The checkpoint of an analysis takes its output's permissions", "[outputs]") {
    const std::string verb = GENERATE("follow-up", "upper-limits");
    run(quick + Words{"-o", "result"});
    ::chmod(folder.write("out", "old").c_str(), 0600);
    struct Stopping : LoggingHost {
        bool checkpoint_due(bool) override { throw Error(ExitCode::interrupted, "stopped"); }
    } host;
    error_message(ExitCode::interrupted, [&] { run_program(Words{verb, "result", "-o", "out", "--threads=1"}, host); });
    CHECK(mode_of("out.checkpoint") == 0600);
}
