// A follow-up and transient statistics on a GPU give the CPU's results, whatever the driver does.
#include "faults/rig.hpp"

#include "cwsearch/result.hpp"

namespace cwsearch::testing {

namespace {

/// A command, run through the faulty driver in a folder of its own.
class Analysis {
public:
    explicit Analysis(Words command) : command_(std::move(command)) {}

    Outcome run(const Words& options, const Words& environment = {}) const {
        std::filesystem::remove(folder_ / "trace");
        return run_cwsearch(command_ + options, folder_.path(), faulty_environment(folder_ / "trace") + environment);
    }

    std::string succeed(const Words& options, const Words& environment = {}) const {
        const Outcome outcome = run(options, environment);
        INFO(outcome.errors);
        REQUIRE(outcome.exit_code == 0);
        return outcome.errors;
    }

    const ScratchFolder& folder() const { return folder_; }
    auto launches(const std::string& kernel) const { return std::ranges::count(calls_in(folder_ / "trace"), kernel); }

private:
    Words command_;
    ScratchFolder folder_;
};

const Words strictly_on_opencl{"--backend=opencl", "--no-fallback"};

std::string rows_in(const std::string& text) { return text.substr(text.find('\n', text.rfind("\n%%") + 1)); }

}  // namespace

TEST_CASE("a follow-up on a GPU finds the CPU's signal") {
    const Analysis follow_up({"follow-up", "top", "-o", "out"});
    const ScratchFolder& folder = follow_up.folder();
    const std::string source = "{Alpha=1;Delta=-0.6;Freq=100.0002;f1dot=-4e-11;refTime=1371728000;h0=2e-25;cosi=0.4}";
    REQUIRE(run_cwsearch({"simulate", "--IFOs=H1,L1", "--sqrtSX=1e-23", "--startTime=1370000000", "--duration=3456000",
                          "--fmin=99.9", "--Band=0.2", "--randSeed=1", "--outSFTdir=.", "--injectionSources=" + source},
                         folder.path())
                .exit_code == 0);
    REQUIRE(run_cwsearch({"search", "--DataFiles1=*.sft", "--tStack=172800", "--mean-mismatch=0.3", "--Freq=100",
                          "--skyRegion=(0.9,-0.7),(1.1,-0.7),(1.1,-0.5),(0.9,-0.5)", "--FreqBand=0.0004",
                          "--f1dot=-1e-10", "--f1dotBand=1e-10", "--nCand1=40", "--backend=cpu", "-o", "top"},
                         folder.path())
                .exit_code == 0);
    const auto two_f = [&] {
        const std::vector<double> survivors = read_result(folder / "out").column_values("2F");
        REQUIRE(survivors.size() == 1);
        return survivors[0];
    };
    follow_up.succeed({"--backend=cpu"});
    const double expected = two_f();

    CHECK_THAT(follow_up.succeed(strictly_on_opencl + Words{"--threads=1"}), Mentions("Computing on opencl"));
    CHECK_THAT(two_f(), WithinRel(expected, 1e-3));
    REQUIRE(follow_up.launches("cw_chords") > 2);
    const std::string rows = rows_in(folder.read("out")) + rows_in(folder.read("out.dropped"));
    follow_up.succeed(strictly_on_opencl + Words{"--threads=3", "--memory-budget=16MiB"});
    CHECK(rows_in(folder.read("out")) + rows_in(folder.read("out.dropped")) == rows);

    for (const std::string fault : {"high", "low", "nan", "zeros", "segfault"}) {
        CAPTURE(fault);
        CHECK_THAT(follow_up.succeed(on_opencl, fault_at(fault, "cw_chords", 2)),
                   Mentions(fault == "segfault" ? driver_crashed() : "wrong results") &&
                       Mentions("Giving up this device"));
        CHECK_THAT(two_f(), WithinRel(expected, 1e-3));
    }
    CHECK_THAT(follow_up.succeed(on_opencl + Words{"--memory-budget=1MiB"}), Mentions("needs 16 MiB"));
    CHECK(follow_up.run(strictly_on_opencl, fault_at("low", "cw_chords")).exit_code == int(ExitCode::device));
    CHECK(exists(folder / "out.checkpoint"));
}

TEST_CASE("by default a follow-up takes a GPU only for large lattices") {
    const Analysis follow_up({"follow-up", "top", "-o", "out", "--threads=1"});
    const auto run = [&](const Words& command) {
        REQUIRE(run_cwsearch(command, follow_up.folder().path()).exit_code == 0);
    };
    run({"simulate", "--IFOs=H1,L1", "--sqrtSX=1e-23", "--startTime=1370000000", "--duration=10368000", "--fmin=99.9",
         "--Band=0.2", "--randSeed=1", "--outSFTdir=."});
    const bool has_sky_patch = GENERATE(false, true);
    run({"search", "--DataFiles1=*.sft", "--tStack=172800", "--mean-mismatch=0.5", "--Freq=100", "--FreqBand=0.01",
         has_sky_patch ? "--skyRegion=(1,-0.6),(1.02,-0.6),(1.02,-0.58),(1,-0.58)" : "--skyRegion=(1,-0.6)",
         "--f1dot=-1e-10", "--f1dotBand=1e-10", "--nCand1=200", "--backend=cpu", "-o", "top"});
    // A card that cannot be opened shows at once whether it was wanted.
    const Outcome outcome = follow_up.run({"--no-fallback"}, fault_at("lost", "open"));
    CHECK(outcome.exit_code == (has_sky_patch ? int(ExitCode::device) : 0));
}

TEST_CASE("transient statistics fall back from a GPU that is wrong") {
    const Analysis transients({"coherent", "--DataFiles=" + (noise_folder() / "*.sft").string(), "--Alpha=1",
                               "--Delta=0.5", "--Freq=100", "--FreqBand=2e-5", "--transient-WindowType=exp",
                               "--transient-t0Band=600000", "--transient-dt0=18000", "--transient-tau=18000",
                               "--transient-tauBand=90000", "--outputTransientStats=table"});
    const auto rows = [&] { return rows_in(transients.folder().read("table")); };
    transients.succeed({"--backend=cpu"});
    const std::string expected = rows();

    transients.succeed(strictly_on_opencl + Words{"--threads=1"});
    CHECK(transients.launches("cw_windows") > 0);
    const std::string on_gpu = rows();
    transients.succeed(strictly_on_opencl + Words{"--threads=3"});
    CHECK(rows() == on_gpu);

    for (const std::string fault : {"high", "low", "nan", "zeros"}) {
        CAPTURE(fault);
        CHECK_THAT(transients.succeed(on_opencl, fault_at(fault, "cw_windows")), Mentions("wrong results"));
        CHECK(rows() == expected);
    }
}

}  // namespace cwsearch::testing
