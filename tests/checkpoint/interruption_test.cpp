// Stops, kills and starves the real program, and expects the unbroken search's results from it in the end.
#include "checkpoint/snapshot.hpp"
#include "support/program.hpp"
#include "support/stopwatch.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <random>
#include <set>
#include <thread>
#include <utility>

namespace cwsearch::testing {

namespace {

using Words = std::vector<std::string>;

const Words& output_names() {
    static const Words names{"out", "out-BSGLtL", "out-BtSGLtL", "out_loudestTwoFPerSeg"};
    return names;
}

/// The pattern of two days of SFTs.
std::string sfts_of_seed(int seed) {
    static std::map<int, ScratchFolder> folders;
    const auto [folder, is_new] = folders.try_emplace(seed);
    if (is_new)
        REQUIRE(
            run_cwsearch({"simulate", "--IFOs=H1,L1", "--sqrtSX=1e-23", "--startTime=1368975618", "--duration=172800",
                          "--fmin=99.3", "--Band=3.9", "--outSFTdir=.", fmt::format("--randSeed={}", seed)},
                         folder->second.path())
                .exit_code == 0);
    return folder->second / "*.sft";
}

Words with_fault(const std::string& setting) {
    return {"LD_PRELOAD=" CWSEARCH_SIGNAL_AT_CALL, "ASAN_OPTIONS=verify_asan_link_order=0", setting};
}

/// A search in a folder of its own, with two toplist bands. Its search and its recalc each outlast a few of the
/// program's 0.1 s ticks.
class Trial {
public:
    /// `own` are options for all of its runs.
    explicit Trial(Words own = {}) : own_options(std::move(own)) {}

    Words command(const Words& more = {}) const {
        Words words = split(
            "search --tStack=43200 --nStacksMax=4 --gridType1=0 --skyRegion=(0.9,0.4),(1.1,0.4),(1.1,0.6),(0.9,0.6) "
            "--dAlpha=0.012 --dDelta=0.012 --Freq=100 --FreqBand=0.02 --dFreq=1e-5 --f1dot=-2e-9 --f1dotBand=2e-9 "
            "--df1dot=1e-9 --computeBSGL --getMaxFperSeg --SortToplist=7 --Fstar0sc=15 --nCand1=1000 "
            "--toplist-band=0.011 --recalcToplistStats --DtermsRecalc=900 --loudestSegOutput --loudestTwoFPerSeg "
            "--fnameout=out --backend=cpu --threads=1 --checkpoint-interval=0",
            " ");
        words.push_back("--DataFiles1=" + sfts_of_seed(1));
        words.insert(words.end(), own_options.begin(), own_options.end());
        words.insert(words.end(), more.begin(), more.end());
        return cwsearch_command(words);
    }
    Outcome run(const Words& more = {}, const Words& environment = {}) const {
        return Process(command(more), folder.path(), environment).wait();
    }
    Outcome stop_when(const std::function<bool(const Snapshot&)>& reached, int signal, const Words& more = {}) const {
        Process process(command(more), folder.path(), with_fault("SLOW=1"));
        const bool other_search = !more.empty() && has("out.checkpoint");
        REQUIRE(process.wait_until([&] {
            return (!other_search || process.errors().find("Searching on") != std::string::npos) && reached(saved());
        }));
        process.signal(signal);
        return process.wait();
    }

    bool has(const std::string& name) const { return exists(folder / name); }
    /// Empty if there is no such file. One that is there must be whole.
    Snapshot saved(const std::string& name = "out.checkpoint") const {
        std::string bytes;
        try {
            bytes = folder.read(name);
        } catch (const Error&) {
            return {};
        }
        return decode_snapshot(bytes);
    }
    std::set<std::string> files() const {
        std::set<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
            names.insert(entry.path().filename());
        return names;
    }
    /// All outputs, without the options in their headers.
    std::string results() const {
        std::string text;
        for (const std::string& name : output_names())
            for (const std::string& line : split(folder.read(name), "\n"))
                if (!line.starts_with("%% argv")) text += line + '\n';
        return text;
    }

    ScratchFolder folder;
    Words own_options;
};

/// Its band is too wide to be loaded at once.
Trial trial_in_slices() {
    return Trial({"--FreqBand=2.5", "--dFreq=2e-5", "--toplist-band=1.3", "--dAlpha=0.1", "--dDelta=0.1"});
}

struct Unbroken {
    std::string results;
    double seconds;
};

const Unbroken& unbroken(const Words& own_options = {}) {
    static std::map<Words, Unbroken> known;
    if (!known.contains(own_options)) {
        const Trial trial(own_options);
        const Words command = trial.command();
        const Stopwatch clock;
        REQUIRE(Process(command, trial.folder.path()).wait().exit_code == 0);
        REQUIRE(trial.files() == std::set(output_names().begin(), output_names().end()));
        known[own_options] = {trial.results(), clock.seconds()};
    }
    return known.at(own_options);
}

void require_unbroken_results(const Trial& trial, const Outcome& outcome) {
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    const bool same = trial.results() == unbroken(trial.own_options).results;
    REQUIRE(same);
    CHECK_FALSE(trial.has("out.checkpoint"));
    CHECK_FALSE(trial.has("out.checkpoint.previous"));
}

bool has_begun(const Snapshot& snapshot) { return snapshot.done.size() > 0; }
bool is_in_recalc(const Snapshot& snapshot) { return !snapshot.recalculations.empty(); }
std::string chunks_in(const Snapshot& snapshot) { return fmt::format("with {} of", snapshot.done.size()); }

constexpr int interrupted = int(ExitCode::interrupted);
constexpr int killed = 128 + SIGKILL;

}  // namespace

TEST_CASE("SIGINT and SIGTERM stop loading, the search and recalc, and the same command resumes") {
    const int signal = GENERATE(SIGINT, SIGTERM);
    const Trial trial = trial_in_slices();
    const auto stop_at_read = [&](int read) {
        return trial.run({"--checkpoint-interval=1000"}, with_fault(fmt::format("SIGNAL_AT_READ={} {}", signal, read)));
    };
    // Opening 192 SFTs takes 384 reads, and loading each slice 192 more.
    for (const int read : {1, 400}) {
        const Outcome loading = stop_at_read(read);
        CHECK(loading.exit_code == interrupted);
        CHECK_THAT(loading.errors, Mentions(read == 1 ? "before the search began" : "stopped at 0%"));
        CHECK(trial.files().empty());
    }

    // Between the slices. No timer writes this checkpoint, so the stop must.
    const Outcome searching = stop_at_read(600);
    CHECK(searching.exit_code == interrupted);
    CHECK_THAT(searching.errors, Mentions("resumes from 'out.checkpoint'"));
    const Snapshot early = trial.saved();
    REQUIRE(has_begun(early));

    const Outcome recalculating = trial.stop_when(is_in_recalc, signal);
    CHECK(recalculating.exit_code == interrupted);
    CHECK_THAT(recalculating.errors, Mentions(chunks_in(early)));
    CHECK_FALSE(trial.has("out"));

    const std::size_t recalculated = trial.saved().recalculations.size();
    const Outcome last = trial.run({"--threads=3"});
    CHECK_THAT(last.errors, Mentions(fmt::format("{} candidates recalculated", recalculated)));
    require_unbroken_results(trial, last);
}

TEST_CASE("an SFT file that is replaced in mid-run ends the search, and its checkpoint resumes", "[errors]") {
    const Trial trial = trial_in_slices();
    const auto copy_sfts = [&](int seed) {
        for (const auto& file :
             std::filesystem::directory_iterator(std::filesystem::path(sfts_of_seed(seed)).parent_path()))
            copy_file(file, trial.folder / file.path().filename(), std::filesystem::copy_options::overwrite_existing);
    };
    sfts_of_seed(2);
    copy_sfts(1);
    const Words own_sfts{"--DataFiles1=*.sft"};
    Process process(trial.command(own_sfts), trial.folder.path(), with_fault("SLOW=1"));
    REQUIRE(process.wait_until([&] { return has_begun(trial.saved()); }));
    copy_sfts(2);
    const Outcome refused = process.wait();
    CHECK(refused.exit_code == int(ExitCode::input));
    CHECK_THAT(refused.errors, Mentions("changed while it was in use"));
    CHECK_FALSE(trial.has("out"));

    copy_sfts(1);
    const Outcome resumed = trial.run(own_sfts);
    CHECK_THAT(resumed.errors, Mentions("Resuming"));
    require_unbroken_results(trial, resumed);
}

TEST_CASE("a device that fails while the SFTs load keeps its message and exit code", "[errors]") {
    const Trial trial;
    // Signal 0 only slows the reads.
    Words slow_loading = with_fault("SIGNAL_AT_READ=0 385");
    slow_loading.push_back("CWSEARCH_BACKEND_DIR=" + trial.folder.path().string());
    const Outcome outcome = trial.run({"--backend=cuda", "--no-fallback"}, slow_loading);
    CHECK(outcome.exit_code == int(ExitCode::device));
    CHECK_THAT(outcome.errors, Mentions("cuda failed") && !Mentions("stopped"));
}

TEST_CASE("whichever thread cannot start, the search ends and says so", "[errors]") {
    const Trial trial;
    for (int most = 0;; ++most) {
        CAPTURE(most);
        Process process(trial.command({"--threads=3", "--dAlpha=0.1", "--dDelta=0.1", "--nCand1=3"}),
                        trial.folder.path(), with_fault(fmt::format("MOST_THREADS={}", most)));
        process.wait_until([] { return false; });
        REQUIRE_FALSE(process.running());
        const Outcome outcome = process.wait();
        if (outcome.exit_code == 0 && most > 5) break;
        REQUIRE(outcome.exit_code == int(ExitCode::internal));
        CHECK_THAT(outcome.errors, Mentions("cannot start a thread"));
    }
}

TEST_CASE("SIGTERM ends a search that waits on a silent pipe", "[errors]") {
    const Trial trial;
    const std::filesystem::path pipe = trial.folder / "sky";
    REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
    Process process(trial.command({"--gridType1=3", "--skyGridFile=sky"}), trial.folder.path());
    int writer = -1;
    REQUIRE(
        process.wait_until([&] { return (writer = ::open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0; }));
    process.signal(SIGTERM);
    process.wait_until([] { return false; });
    REQUIRE_FALSE(process.running());
    CHECK(process.wait().exit_code == interrupted);
    ::close(writer);
}

TEST_CASE("a damaged checkpoint falls back to the previous one, and is kept") {
    const Trial trial;
    trial.stop_when([&](const Snapshot&) { return trial.has("out.checkpoint.previous"); }, SIGTERM);
    const Snapshot previous = trial.saved("out.checkpoint.previous");
    std::string damaged = trial.folder.read("out.checkpoint");
    damaged[damaged.size() / 2] ^= 1;
    trial.folder.write("out.checkpoint", damaged);

    const Outcome outcome = trial.run();
    CHECK_THAT(outcome.errors, Mentions("checksum") && Mentions("Resuming from 'out.checkpoint.previous'") &&
                                   Mentions(chunks_in(previous)));
    require_unbroken_results(trial, outcome);
    CHECK((trial.folder.read("out.checkpoint.unusable") == damaged));
}

TEST_CASE("searches that take turns on one checkpoint each find their own again") {
    const Trial trial;
    const std::vector<Words> searches{
        {"--nCand1=1000"}, {"--DataFiles1=" + sfts_of_seed(2)}, {"--DataFiles1=" + sfts_of_seed(3)}, {"--nCand1=999"}};
    const Words reasons{"", "other SFTs", "other SFTs", "another search"};
    std::vector<Snapshot> left;
    for (std::size_t turn = 0; turn < searches.size(); ++turn) {
        const Outcome outcome = trial.stop_when(has_begun, SIGTERM, searches[turn]);
        CHECK_THAT(outcome.errors, Mentions(reasons[turn]) && !Mentions("Resuming"));
        left.push_back(trial.saved());
    }
    for (std::size_t turn = searches.size() - 2; turn > 0; --turn)
        CHECK_THAT(trial.stop_when(has_begun, SIGTERM, searches[turn]).errors, Mentions(chunks_in(left[turn])));

    const Outcome first = trial.run();
    CHECK_THAT(first.errors, Mentions(chunks_in(left.front())));
    require_unbroken_results(trial, first);
    // Its files are gone with it, and the others' are not.
    std::set<std::pair<std::uint64_t, std::uint64_t>> owners;
    for (const std::string& name : trial.files())
        if (name.starts_with("out.checkpoint"))
            owners.emplace(trial.saved(name).plan_fingerprint, trial.saved(name).data_fingerprints.at(0));
    for (const Snapshot& snapshot : left)
        CHECK(owners.contains({snapshot.plan_fingerprint, snapshot.data_fingerprints.at(0)}) ==
              (&snapshot != &left.front()));
}

TEST_CASE("a full disk loses nothing") {
    const Trial trial;
    trial.stop_when(is_in_recalc, SIGTERM, {"--threads=1"});
    const std::string before = trial.folder.read("out.checkpoint");
    const std::set<std::string> files = trial.files();

    Words limited = trial.command();
    limited.insert(limited.begin(), {"prlimit", "--fsize=20000"});
    const Outcome starved = Process(limited, trial.folder.path()).wait();
    CHECK(starved.exit_code == int(ExitCode::output));
    CHECK_THAT(starved.errors, Mentions("The checkpoint was not updated") && Mentions("cannot write 'out'"));
    CHECK((trial.folder.read("out.checkpoint") == before));
    CHECK(trial.files() == files);

    require_unbroken_results(trial, trial.run());
}

TEST_CASE("the checkpoint goes only once every result is on disk") {
    const Trial trial;
    std::filesystem::create_symlink("/dev/full", trial.folder / "out-BtSGLtL");
    CHECK(trial.run({"--checkpoint-interval=1000"}).exit_code == int(ExitCode::output));
    CHECK_FALSE(trial.has("out"));
    const std::string finished = trial.folder.read("out.checkpoint");

    // From there, a kill in each file call in turn
    std::string calls;
    for (int call = 1;; ++call) {
        const Trial again;
        again.folder.write("out.checkpoint", finished);
        const Outcome outcome = again.run({}, with_fault(fmt::format("KILL_AT_CALL={}", call)));
        if (outcome.exit_code != killed) {
            require_unbroken_results(again, outcome);
            break;
        }
        CHECK((again.folder.read("out.checkpoint") == finished));
        if (again.has("out")) CHECK((again.results() == unbroken().results));
        calls += outcome.errors.substr(outcome.errors.rfind("killed in ") + 10);
    }
    // The first output comes last, its folder is synced, and only then is anything removed.
    CHECK(calls.ends_with("fsync \nrename out\nfsync \nremove out.checkpoint.previous\nremove out.checkpoint\n"));
}

TEST_CASE("a second run on the same output is refused, and the first is unharmed") {
    const Trial trial;
    Process first(trial.command(), trial.folder.path(), with_fault("SLOW=1"));
    REQUIRE(first.wait_until([&] { return has_begun(trial.saved()); }));
    first.signal(SIGSTOP);
    for (const Words& more : {Words{}, {"--fnameChkPoint=other"}, {"--fnameout=b", "--fnameChkPoint=out.checkpoint"}}) {
        const Outcome second = trial.run(more);
        CHECK(second.exit_code == int(ExitCode::output));
        CHECK_THAT(second.errors, Mentions("another search is running"));
    }
    first.signal(SIGCONT);
    require_unbroken_results(trial, first.wait());
}

// CWSEARCH_KILLS=200 makes it the long campaign.
TEST_CASE("a search that is killed again and again gives the unbroken search's results", "[kills]") {
    const char* asked = std::getenv("CWSEARCH_KILLS");
    const std::int64_t wanted = asked != nullptr ? parse_integer(asked).value() : 16;
    std::mt19937 random(4);
    int kills = 0, in_write = 0, in_recalc = 0, searches = 0;
    while (kills < wanted || in_write == 0 || in_recalc == 0) {
        REQUIRE(++searches <= wanted);
        const Trial trial;
        for (std::size_t work = 0;; ++kills) {
            const bool in_call = random() % 2 == 0;
            const Words command = trial.command({fmt::format("--threads={}", 1 + random() % 2)});
            const std::string call = fmt::format("KILL_AT_CALL={}", in_call ? 1 + random() % 12 : 0);
            const std::chrono::duration<double> delay(unbroken().seconds * static_cast<double>(random() % 1000) / 3000);
            Process process(command, trial.folder.path(), with_fault(call));
            if (!in_call) {
                std::this_thread::sleep_for(delay);
                process.signal(SIGKILL);
            }
            const Outcome outcome = process.wait();
            INFO(outcome.errors);
            REQUIRE_THAT(outcome.errors, !Mentions("aside"));
            if (outcome.exit_code != killed) {
                require_unbroken_results(trial, outcome);
                break;
            }
            const Snapshot saved =
                trial.saved(trial.has("out.checkpoint") ? "out.checkpoint" : "out.checkpoint.previous");
            if (trial.has("out")) continue;
            // What was saved stays saved.
            REQUIRE(std::exchange(work, saved.done.size() + saved.recalculations.size()) <=
                    saved.done.size() + saved.recalculations.size());
            const auto says = [&](std::string_view words) { return outcome.errors.find(words) != std::string::npos; };
            in_write += says("killed in write checkpoint") || says("killed in rename out.checkpoint") ? 1 : 0;
            in_recalc += is_in_recalc(saved) && !says("killed in write result") ? 1 : 0;
        }
    }
    fmt::print("{} kills in {} searches: {} inside a checkpoint write, {} after recalc had begun.\n", kills, searches,
               in_write, in_recalc);
}

}  // namespace cwsearch::testing
