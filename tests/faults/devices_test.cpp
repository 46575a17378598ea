// Choosing, listing and testing devices; their limits; the kernel cache.
#include "faults/rig.hpp"

#include "formats/shard/shard.hpp"
#include "support/files.hpp"

namespace cwsearch::testing {

namespace {

const Words only_pocl{"OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd"};

Outcome run_verb(const Words& arguments, const Words& environment = {}) {
    const ScratchFolder folder;
    Outcome outcome =
        run_cwsearch(arguments, folder.path(),
                     faulty_environment("/dev/null") + environment + Words{"TMPDIR=" + folder.path().string()});
    CHECK(is_empty(folder.path()));
    return outcome;
}

void require_quietly_on_cpu(Run& run) {
    run.require_right_candidates();
    CHECK_THAT(run.header(), Mentions("device: cpu") && !Mentions("opencl") && !Mentions("fallback:"));
}

}  // namespace

TEST_CASE("auto passes over an OpenCL CPU device, and over a GPU for a tiny search") {
    Run tiny({});
    require_quietly_on_cpu(tiny);
    CHECK(tiny.calls().empty());
    // Naming a device makes any search wait for a GPU.
    Run on_gpu({"--device=0"});
    on_gpu.require_done_by_gpu();
    Run on_cpu({"--device=0"}, only_pocl);
    require_quietly_on_cpu(on_cpu);
}

TEST_CASE("the executable needs no GPU library and no back-end program", "[linux]") {
    const Outcome libraries = Process({"ldd", cwsearch_command({})[0]}, ".").wait();
    CHECK_THAT(libraries.output, Mentions("libc.so") && !Mentions("libcuda") && !Mentions("libcufft") &&
                                     !Mentions("libOpenCL") && !Mentions("libclFFT"));

    const ScratchFolder empty;
    const ScratchFolder unloadable;
    unloadable.write("libOpenCL.so.1", "");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"CWSEARCH_BACKEND_DIR=" + empty.path().string(), "no opencl back end"},
        {"LD_LIBRARY_PATH=" + unloadable.path().string(), "libOpenCL.so.1"},
        {"OCL_ICD_VENDORS=" + empty.path().string(), "no OpenCL driver is installed"}};
    for (const auto& [setting, cause] : cases) {
        INFO(setting);
        Run automatic({"--device=0"}, {setting});
        require_quietly_on_cpu(automatic);
        Run named(on_opencl, {setting});
        named.require_right_candidates();
        CHECK_THAT(named.header(), Mentions("fallback: opencl failed") && Mentions(cause));
        CHECK_THAT(run_verb({"devices"}, {setting}).output, Mentions("opencl: unavailable: ") && Mentions(cause));
    }
}

TEST_CASE("a back end from another version is named, and the CPU takes over", "[linux]") {
    std::string program = read_file(std::filesystem::path(CWSEARCH_BINARY_DIR) / "cwsearch-opencl", "program");
    const std::string stamp = CWSEARCH_VERSION "/";
    REQUIRE(program.find(stamp) != std::string::npos);
    for (std::size_t place = 0; (place = program.find(stamp, place)) != std::string::npos;) program[place] = '?';
    const ScratchFolder other;
    other.write("cwsearch-opencl", program);
    permissions(other.path() / "cwsearch-opencl", std::filesystem::perms::owner_all);

    Run mixed(on_opencl, {"CWSEARCH_BACKEND_DIR=" + other.path().string()});
    mixed.require_right_candidates();
    CHECK_THAT(mixed.header(), Mentions("the back end is from another version") && Mentions("device: cpu"));
}

TEST_CASE("a card whose every launch is delayed is not given ever smaller ones") {
    const Words refined = on_opencl + Words{"--gammaRefine=201"};
    Run alone(refined);
    Run shared(refined, {"FAULTY_DELAY=200"});
    REQUIRE(shared.outcome().exit_code == 0);
    CHECK_THAT(shared.header(), !Mentions("fallback:"));
    CHECK(shared.rows() == alone.rows());
    CHECK(shared.count("cw_select") < 10 * alone.count("cw_select"));
}

TEST_CASE("a GPU with small limits searches, in the memory that --dry-run gives") {
    const std::string needs = Run({"--dry-run"}).outcome().output;
    const std::string label = "Device memory: ";
    REQUIRE_THAT(needs, Mentions(label));
    const double predicted = std::stod(needs.substr(needs.find(label) + label.size())) * (1 << 20);
    Run small(on_opencl, {"FAULTY_SMALL=1"});
    small.require_done_by_gpu();
    CHECK_THAT(small.log(), !Mentions("clFFT"));
    CHECK_THAT(small.figure("/peak_device_bytes"), WithinRel(predicted, 0.1));
    CHECK_THAT(clean_run().figure("/peak_device_bytes"), WithinRel(predicted, 0.1));
}

TEST_CASE("the kernel cache is shared, mended and optional", "[linux]") {
    clean_run();
    const ScratchFolder home;
    const Words at_home{"XDG_CACHE_HOME=", "HOME=" + home.path().string()};
    const auto compilations = [](const Words& environment) {
        Run run(on_opencl, environment);
        run.require_done_by_gpu();
        return run.count("compile");
    };
    Run first(on_opencl, at_home);
    Run second(on_opencl, at_home);
    first.require_done_by_gpu();
    second.require_done_by_gpu();
    const std::vector<std::filesystem::path> entries(
        std::filesystem::directory_iterator(home / ".cache/cwsearch/opencl"), {});
    REQUIRE(entries.size() == 3);  // Our kernels and two FFTs
    CHECK(compilations(at_home) == 0);

    // One entry is swapped for another, one has a changed bit, and one is cut short.
    std::string bytes = read_file(entries[1], "entry");
    write_file(entries[0], bytes);
    bytes[bytes.size() - 100] ^= 1;
    write_file(entries[1], bytes);
    resize_file(entries[2], 7);
    CHECK(compilations(at_home) == 3);
    CHECK(compilations(at_home) == 0);

    CHECK(compilations({"XDG_CACHE_HOME=", "HOME=" + home.write("not a folder", "").string()}) == 3);
}

TEST_CASE("devices lists each device, and survives its driver") {
    const Outcome two = run_verb({"devices"}, {"FAULTY_GPUS=2"});
    CHECK(two.exit_code == 0);
    CHECK_THAT(two.output, Mentions("cuda: unavailable: ") && Mentions("opencl 0 (Test GPU): 1024 MiB") &&
                               Mentions("opencl 1 (Test GPU)") && Mentions("bus 0000:e1:00") && Mentions("\ncpu: "));
    CHECK_THAT(run_verb({"devices"}, only_pocl).output, Mentions("not a GPU"));
    for (const auto& [fault, cause] :
         {std::pair("segfault", driver_crashed()), {"hang", "the driver hung"}, {"lost", "finding devices failed"}}) {
        const Outcome outcome =
            run_verb({"devices", fault == std::string("hang") ? "--device-timeout=1" : "--device-timeout=60"},
                     fault_at(fault, "discover"));
        CHECK(outcome.exit_code == 0);
        CHECK_THAT(outcome.output, Mentions(std::string("opencl: unavailable: ") + cause) && Mentions("\ncpu: "));
    }
}

TEST_CASE("selftest tells a sound device from a faulty one") {
    const Words second_is_faulty = fault_at("low", "cw_direct") + Words{"FAULTY_GPUS=2", "FAULTY_GPU=1"};
    const Outcome both = run_verb({"selftest"}, second_is_faulty);
    CHECK(both.exit_code == 1);
    CHECK_THAT(both.output, Mentions("cpu: passed") && Mentions("opencl 0 (Test GPU): passed") &&
                                Mentions("opencl 1 (Test GPU): FAILED: wrong results"));
    const Outcome first = run_verb({"selftest", "--backend=opencl", "--device=0"}, second_is_faulty);
    CHECK(first.exit_code == 0);
    CHECK_THAT(first.output, Mentions("opencl 0") && !Mentions("opencl 1") && !Mentions("cuda"));

    CHECK(run_verb({"selftest"}, fault_at("segfault", "discover")).exit_code == 1);
    CHECK(run_verb({"selftest", "--backend=cpu"}, fault_at("segfault", "discover")).exit_code == 0);
    CHECK(run_verb({"selftest", "--backend=cuda"}).exit_code == 5);
    CHECK(run_verb({"selftest", "--device=7"}).exit_code == 5);
}

}  // namespace cwsearch::testing
