// OpenCL as volunteers have it: several platforms, drivers that do not load, and other makers' cards.
#include "faults/rig.hpp"

namespace cwsearch::testing {

namespace {

std::string listed_devices(const Words& environment) {
    return run_cwsearch({"devices"}, ".", faulty_environment("/dev/null") + environment).output;
}

}  // namespace

TEST_CASE("a card that an OpenCL 1.1 platform lists first is listed once, and used through the other") {
    const Words twins{"FAULTY_TWINS=1.1", "FAULTY_GPUS=2"};
    CHECK_THAT(listed_devices(twins), Mentions("opencl 0 (Test GPU)") && Mentions("opencl 1 (Test GPU)") &&
                                          !Mentions("opencl 2") && !Mentions("unusable"));
    Run run(on_opencl + Words{"--device=all"}, twins);
    run.require_done_by_gpu();
    CHECK_THAT(run.log(), !Mentions("Twin") && !Mentions("other driver"));
}

TEST_CASE("a card whose first driver cannot open it is used through its second") {
    Run run(on_opencl, {"FAULTY_TWINS=1.2"});
    run.require_done_by_gpu();
    CHECK_THAT(run.log(), Mentions("opening the device failed") && Mentions("Trying the card's other driver"));
}

TEST_CASE("a driver that does not load is named, with the reason", "[linux]") {
    const ScratchFolder vendors;
    const std::string library = vendors.write("libbroken.so", "").string();
    vendors.write("broken.icd", library + "\n");
    CHECK_THAT(listed_devices({"OCL_ICD_VENDORS=" + vendors.path().string()}),
               Mentions("the OpenCL driver '" + library + "' does not load") && Mentions("file too short"));
}

TEST_CASE("clFFT's build log is reported") {
    // The first build is of our own kernels.
    Run run(on_opencl + Words{"--opencl-fft=clfft", "--no-fallback"}, fault_at("build", "build", 2));
    CHECK(run.outcome().exit_code == 5);
    CHECK_THAT(run.log(), Mentions("building clFFT's kernels failed: error: the compiler is out of order"));
}

TEST_CASE("Mesa's devices are timed by the host") {
    Run run(on_opencl, {"FAULTY_PLATFORM=rusticl"});
    run.require_done_by_gpu();
    CHECK(run.rows() == clean_run().rows());
}

TEST_CASE("pinned memory takes none of a card that would mirror it", "[linux]") {
    const auto needed = static_cast<long>(clean_run().figure("/peak_device_bytes"));
    Run run(on_opencl, {"FAULTY_MIRRORS=1", "FAULTY_FREE=" + std::to_string(needed + (1 << 20))});
    run.require_done_by_gpu();
    CHECK(run.figure("/peak_device_bytes") == needed);
}

TEST_CASE("VkFFT's kernels for each maker's cards give the right candidates") {
    constexpr int amd = 0x1002, intel = 0x8086, nvidia = 0x10de;
    const int vendor = GENERATE_COPY(amd, intel, nvidia);
    Run run(on_opencl + Words{"--opencl-fft=vkfft"}, {"FAULTY_VENDOR=" + std::to_string(vendor)});
    run.require_done_by_gpu();
}

}  // namespace cwsearch::testing
