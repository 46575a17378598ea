// A search finishes with the right candidates, whatever the driver does.
#include "faults/rig.hpp"

#include <csignal>
#include <fstream>
#include <thread>

namespace cwsearch::testing {

namespace {

const Words impatient{"--backend=opencl", "--device-timeout=2"};

struct Misbehaviour {
    std::string fault;
    std::string cause;  ///< In the log and the header
    std::string call;   ///< The calls that can show it
};

const std::vector<Misbehaviour> misbehaviours{
    {"create", "allocating", "allocate"},
    {"first_use", "allocating memory failed: CL_MEM_OBJECT_ALLOCATION_FAILURE", "fill"},
    {"build", "error: the compiler is out of order", "build"},
    {"lost", " failed: ", ""},
    {"segfault", driver_crashed(), ""},
    {"hang", "the driver hung", ""},
    {"stall", "the driver hung", "read"},
    {"high", "wrong results", "read"},
    {"low", "wrong results", "read"},
    {"nan", "wrong results", "read"},
    {"zeros", "wrong results", "read"},
};

/// Which of the clean run's calls to strike at: some of start-up, of the search and of the recalculation.
/// CWSEARCH_FAULT_SWEEP sets how many of each.
std::vector<std::size_t> strike_points(const std::string& prefix) {
    const char* asked = std::getenv("CWSEARCH_FAULT_SWEEP");
    const std::size_t most = asked == nullptr ? 2 : std::stoul(asked);
    std::array<std::vector<std::size_t>, 3> phases;
    std::size_t phase = 0;
    std::size_t seen = 0;
    for (const std::string& call : clean_run().calls()) {
        phase = std::max<std::size_t>(phase, call == "cw_resample" ? 1 : call == "cw_direct" ? 2 : 0);
        if (call.starts_with(prefix)) phases[phase].push_back(++seen);
    }
    std::vector<std::size_t> points;
    for (const std::vector<std::size_t>& calls : phases)
        for (std::size_t part = 0, parts = std::min(most, calls.size()); part < parts; ++part)
            points.push_back(calls[(2 * part + 1) * calls.size() / (2 * parts)]);
    // The last allocation is for the recalculation.
    if (prefix == "allocate" || prefix == "fill") points.push_back(seen);
    return points;
}

void require_fallback(Run& run, const std::string& cause) {
    run.require_right_candidates();
    REQUIRE_THAT(run.log(), Mentions(cause));
    const std::string header = run.header();
    REQUIRE_THAT(header, Mentions("fallback: opencl"));
    REQUIRE_THAT(header.substr(header.find("fallback: opencl")), Mentions(cause));
}

bool is_alive(pid_t process) {
    std::string id, name, state;
    std::ifstream("/proc/" + std::to_string(process) + "/stat") >> id >> name >> state;
    return !state.empty() && state != "Z";
}

}  // namespace

TEST_CASE("every fault at any call leaves the candidates right, and its cause on record", "[sweep]") {
    for (const auto& [fault, cause, call] : misbehaviours) {
        const std::vector<std::size_t> points = strike_points(call);
        std::size_t noticed = 0;
        for (const std::size_t at : points) {
            INFO(fault << " from call " << at << " of '" << call << "'");
            Run run(cause == "the driver hung" ? impatient : on_opencl,
                    // A buffer is doomed as it is made, just before it is filled. The pinned one is never filled.
                    fault == "first_use" ? fault_at(fault, "allocate", at + 1) : fault_at(fault, call, at));
            run.require_right_candidates();
            // Timing decides how many calls a run makes, so a late one may never come.
            if (run.count("struck") == 0) continue;
            require_fallback(run, cause);
            ++noticed;
        }
        INFO(fault);
        REQUIRE(noticed > points.size() / 2);
    }
}

TEST_CASE("a driver that crashes or hangs in device discovery is left behind") {
    Run crashing(on_opencl, fault_at("segfault", "discover"));
    require_fallback(crashing, driver_crashed());
    Run hanging(impatient, fault_at("hang", "discover"));
    require_fallback(hanging, "the driver hung");
}

TEST_CASE("chunks that a device finished are kept") {
    clean_run();
    Run in_search(on_opencl, fault_at("lost", "cw_resample", 4));
    require_fallback(in_search, "CL_DEVICE_NOT_AVAILABLE");
    CHECK_THAT(in_search.header(), Mentions("device: opencl 0 (Test GPU)") && Mentions("device: cpu"));

    Run in_recalculation(on_opencl, fault_at("segfault", "cw_direct"));
    require_fallback(in_recalculation, "opencl 0 (Test GPU) failed: " + driver_crashed());
    CHECK(in_recalculation.figure("/devices/1/seconds/resample") == 0);
    CHECK(in_recalculation.figure("/devices/1/seconds/direct") > 0);
}

TEST_CASE("FFTs that turn weak in mid-search are caught") {
    for (const std::size_t job : {1, 3, 5}) {
        Run run(on_opencl, fault_at("weak_vkfft", "cw_resample", job));
        require_fallback(run, "wrong results");
    }
}

TEST_CASE("long toplists, which put the first check off, let no wrong result through") {
    const Words long_lists{"--nCand1=20000"};
    Run on_cpu(long_lists + Words{"--backend=cpu"});
    Run faulty(long_lists + on_opencl, fault_at("high", "cw_resample"));
    REQUIRE(faulty.outcome().exit_code == 0);
    CHECK_THAT(faulty.header(), Mentions("wrong results") && !Mentions("device: opencl"));
    CHECK((faulty.rows() == on_cpu.rows()));
}

TEST_CASE("clFFT takes over from a VkFFT that fails its check, unless VkFFT was asked for") {
    Run automatic(on_opencl, fault_at("weak_vkfft", "open"));
    automatic.require_done_by_gpu();
    CHECK_THAT(automatic.log(), Mentions("VkFFT is unusable") && Mentions("is off by") && Mentions("Trying clFFT"));
    Run named(on_opencl + Words{"--opencl-fft=vkfft"}, fault_at("weak_vkfft", "open"));
    require_fallback(named, "wrong results: an FFT of");
}

TEST_CASE("a library takes over the short FFTs from kernels that fail their check") {
    CHECK(clean_run().count("cw_swap_tasks") == 0);
    Run run(on_opencl, fault_at("weak_series", "open"));
    run.require_done_by_gpu();
    CHECK(run.count("cw_two_f") == 1);
    Run later(on_opencl, fault_at("weak_series", "cw_resample", 4));
    require_fallback(later, "do not keep the power");
}

TEST_CASE("a search by ranges survives its device, or resumes without it") {
    Run healthy(on_opencl + by_ranges);
    healthy.require_done_by_gpu();
    const std::size_t late = healthy.count("cw_lay_tables") * 2 / 3;
    for (const auto& [fault, cause] : {std::pair("lost", "CL_DEVICE_NOT_AVAILABLE"), {"low", "wrong results"}}) {
        Run run(on_opencl + by_ranges, fault_at(fault, "cw_lay_tables", late));
        require_fallback(run, cause);
    }
    Run stopped(on_opencl + by_ranges + Words{"--no-fallback"}, fault_at("segfault", "cw_lay_tables", late));
    CHECK(stopped.outcome().exit_code == 5);
    Run resumed(by_ranges +
                Words{"--backend=cpu", "--fnameChkPoint=" + (stopped.folder() / "top.checkpoint").string()});
    resumed.require_right_candidates();
    CHECK(resumed.figure("/resumed_chunks") > 0);
}

TEST_CASE("with --no-fallback a fault is an error, and the same command then resumes") {
    const Words strict = on_opencl + Words{"--no-fallback"};
    Run run(strict, fault_at("lost", "cw_direct"));
    CHECK(run.outcome().exit_code == 5);
    CHECK_THAT(run.log(), Mentions("CL_DEVICE_NOT_AVAILABLE") && Mentions("--no-fallback"));
    CHECK(!exists(run.folder() / "top"));
    Run resumed(strict + Words{"--fnameChkPoint=" + (run.folder() / "top.checkpoint").string()});
    resumed.require_done_by_gpu();
    CHECK(resumed.count("cw_resample") == 0);
}

TEST_CASE("less memory gives smaller batches and the same bytes") {
    const auto peak_of = [](Run& run) { return static_cast<std::uint64_t>(run.figure("/peak_device_bytes")); };
    const std::uint64_t usual = peak_of(clean_run());
    Run crowded(on_opencl, {"FAULTY_FREE=" + std::to_string(usual - 1)});
    require_fallback(crowded, "CL_MEM_OBJECT_ALLOCATION_FAILURE. Trying smaller batches");
    CHECK_THAT(crowded.header(), !Mentions("device: cpu"));
    CHECK(crowded.rows() == clean_run().rows());

    const std::uint64_t least = peak_of(crowded);
    for (const std::uint64_t budget : {usual - 1, least}) {
        // The driver refuses all beyond the budget, FFT checks and tables included, and one empty buffer's 16 bytes.
        Run run(on_opencl + Words{"--memory-budget=" + std::to_string(budget)},
                {"FAULTY_FREE=" + std::to_string(budget + 16)});
        run.require_done_by_gpu();
        CHECK(run.rows() == clean_run().rows());
        // Streamed SFTs take several launches of cw_resample for one batch of FFTs.
        if (budget == least) CHECK(run.count("cw_resample") > 2 * run.count("cw_block_series"));
    }
    Run starved(on_opencl + Words{"--memory-budget=" + std::to_string(least - 1)});
    require_fallback(starved, "MiB is the budget");
}

TEST_CASE("several devices share a search, and outlast one that hangs") {
    clean_run();
    Run healthy(on_opencl + Words{"--device=0,1"}, {"FAULTY_GPUS=3"});
    healthy.require_done_by_gpu();
    CHECK(healthy.rows() == clean_run().rows());
    CHECK_THAT(healthy.log(), !Mentions("opencl 2"));

    for (const std::string devices : {"0,1", "all"}) {
        // Whichever device is ready first may finish alone, so try each as the one that hangs.
        bool hung = false;
        for (int gpu = 0; gpu < 2 && !hung; ++gpu) {
            Run run(on_opencl + Words{"--device-timeout=4", "--device=" + devices},
                    fault_at("hang", "cw_two_f") + Words{"FAULTY_GPUS=2", "FAULTY_GPU=" + std::to_string(gpu)});
            hung = run.count("struck") > 0;
            if (!hung) continue;
            require_fallback(run, "opencl " + std::to_string(gpu) + " (Test GPU) failed: the driver hung");
            CHECK_THAT(run.header(), Mentions("device: opencl " + std::to_string(1 - gpu)) && !Mentions("device: cpu"));
        }
        CHECK(hung);
    }
}

TEST_CASE("a job that is stopped and continued has not hung") {
    clean_run();
    Run run(on_opencl + Words{"--device-timeout=4"}, fault_at("wait", "cw_two_f", 3));
    const pid_t driver = run.wait_for_strike();
    run.process().signal(SIGSTOP);
    ::kill(driver, SIGSTOP);
    std::this_thread::sleep_for(std::chrono::seconds(5));
    // The parent wakes first, and finds the driver still silent.
    run.process().signal(SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    run.folder().write("go", "");
    ::kill(driver, SIGCONT);
    run.require_done_by_gpu();
}

TEST_CASE("a hung driver does not outlive a killed search") {
    for (const std::string call : {"discover", "cw_select"}) {
        Run run(on_opencl, fault_at("hang", call));
        const pid_t driver = run.wait_for_strike();
        REQUIRE(is_alive(driver));
        run.process().signal(SIGKILL);
        CHECK(run.outcome().exit_code == 128 + SIGKILL);
        for (int tries = 0; tries < 1000 && is_alive(driver); ++tries)
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        CHECK(!is_alive(driver));
    }
}

}  // namespace cwsearch::testing
