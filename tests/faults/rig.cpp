#include "faults/rig.hpp"

#include "platform/environment.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

namespace cwsearch::testing {

namespace {

bool is_by_ranges(const Words& options) { return std::ranges::count(options, by_ranges[0]) > 0; }

Words search_command(const Words& options) {
    const Words steps{"--skyGridFile=" + (noise_folder() / "sky.txt").string(), "--dFreq=8e-6", "--df1dot=1e-10",
                      "--gammaRefine=15"};
    return cwsearch_command(Words{"search", "--DataFiles1=" + (noise_folder() / "*.sft").string(), "--tStack=86400",
                                  "--nStacksMax=8", "--Freq=100", "--FreqBand=0.01", "--f1dot=-1e-9",
                                  "--f1dotBand=3e-10", "--nCand1=30", "--computeBSGL", "--SortToplist=3",
                                  "--recalcToplistStats", "--threads=2", "--fnameout=top", "--stats-json=stats.json"} +
                            (is_by_ranges(options) ? Words{} : steps) + options);
}

std::string lines_of(const std::string& text, bool comments) {
    std::string kept;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);)
        if (line.starts_with('%') == comments) kept.append(line).append("\n");
    return kept;
}

}  // namespace

Words operator+(Words first, const Words& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

const std::filesystem::path& noise_folder() {
    static const ScratchFolder folder;
    if (!exists(folder / "sky.txt")) {
        REQUIRE(run_cwsearch({"simulate", "--IFOs=H1,L1", "--sqrtSX=1e-23", "--startTime=1370000000",
                              "--duration=691200", "--fmin=99.7", "--Band=0.7", "--randSeed=3", "--outSFTdir=."},
                             folder.path())
                    .exit_code == 0);
        folder.write("sky.txt", "1 0.5\n2 -0.3\n3 0.1\n4 1\n5 -1\n");
    }
    return folder.path();
}

Words faulty_environment(const std::filesystem::path& trace) {
    const std::string pocl(trim(read_file("/etc/OpenCL/vendors/pocl.icd", "name of PoCL's library")));
    const std::string cache = CWSEARCH_BINARY_DIR "/tests/cache";
    return {std::string("OCL_ICD_VENDORS=") + CWSEARCH_FAULTY_DRIVER,
            "FAULTY_LIBRARY=" + pocl,
            "FAULTY_TRACE=" + trace.string(),
            "CUDA_VISIBLE_DEVICES=",
            "XDG_CACHE_HOME=" + cache,
            "POCL_CACHE_DIR=" + cache + "/pocl"};
}

Words fault_at(const std::string& fault, const std::string& call, std::size_t at) {
    return {"FAULTY_FAULT=" + fault, "FAULTY_CALL=" + call, "FAULTY_AT=" + std::to_string(at)};
}

Words calls_in(const std::filesystem::path& trace) {
    Words calls;
    std::ifstream stream(trace);
    for (std::string process, call; stream >> process >> call;) calls.push_back(call);
    return calls;
}

Run::Run(const Words& options, const Words& environment)
    : is_by_ranges_(is_by_ranges(options)),
      process_(search_command(options), folder_.path(), faulty_environment(folder_ / "trace") + environment) {}

const Outcome& Run::outcome() {
    if (!outcome_) outcome_ = process_.wait();
    return *outcome_;
}

pid_t Run::wait_for_strike() {
    pid_t driver = 0;
    REQUIRE(process_.wait_until([&] {
        std::ifstream stream(folder_ / "trace");
        for (std::string call; stream >> driver >> call;)
            if (call == "struck") return true;
        return false;
    }));
    return driver;
}

Words Run::calls() {
    outcome();
    return calls_in(folder_ / "trace");
}

std::size_t Run::count(const std::string& call) { return std::ranges::count(calls(), call); }

std::string Run::header() {
    outcome();
    return lines_of(folder_.read("top"), true);
}

std::string Run::rows() {
    outcome();
    return lines_of(folder_.read("top") + folder_.read("top-BSGL"), false);
}

double Run::figure(const std::string& pointer) {
    outcome();
    return nlohmann::json::parse(folder_.read("stats.json")).at(nlohmann::json::json_pointer(pointer));
}

void Run::require_right_candidates() {
    static std::array<Words, 2> of_cpu;
    Words& expected = of_cpu[is_by_ranges_ ? 1 : 0];
    if (expected.empty())
        expected = split(Run(Words{"--backend=cpu"} + (is_by_ranges_ ? by_ranges : Words{})).rows(), "\n");
    INFO(log());
    REQUIRE(outcome().exit_code == 0);
    const Words found = split(rows(), "\n");
    REQUIRE(expected.size() >= 60);
    REQUIRE(found.size() == expected.size());
    for (std::size_t row = 0; row < found.size(); ++row) {
        const auto alike = [column = 0](const std::string& a, const std::string& b) mutable {
            constexpr int parameters = 5;
            return column++ < parameters ? a == b : std::abs(std::stod(a) - std::stod(b)) < 1e-3;
        };
        INFO(found[row] << " should be\n" << expected[row]);
        REQUIRE(std::ranges::equal(split(found[row], " "), split(expected[row], " "), alike));
    }
}

void Run::require_done_by_gpu() {
    require_right_candidates();
    REQUIRE_THAT(header(), Mentions("device: opencl") && !Mentions("device: cpu") && !Mentions("fallback:"));
}

std::string driver_crashed() {
    return environment_variable("CWSEARCH_EXE") ? "the driver's process ended"
                                                : "the driver's process crashed with signal 11";
}

Run& clean_run() {
    static Run run(on_opencl);
    run.require_done_by_gpu();
    return run;
}

}  // namespace cwsearch::testing
