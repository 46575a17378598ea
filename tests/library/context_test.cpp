#include "cluster/small_search.hpp"
#include "cwsearch/search.hpp"
#include "cwsearch/simulation.hpp"
#include "reference/f_statistic.hpp"
#include "support/files.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <numeric>
#include <thread>
#include <utility>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime first_start = GpsTime::from_seconds(1368975618);
const RunSettings on_one_core{.backend = Backend::cpu, .threads = 1};
const Template pulsar_template{{1, 0.2}, {100.001, -1e-9}};

/// What SmallSearch writes to files, in a narrower band.
Simulation half_a_day() {
    const std::vector<GpsTime> starts = regular_starts(first_start, 43200, 1800);
    return {.detectors = {{Detector::H1, 1e-23, starts}, {Detector::L1, 1e-23, starts}},
            .bins = covering_bins(99.5, 1, 1800)};
}

Injection pulsar(double h0) {
    Injection source{.sky = pulsar_template.sky, .reference_time = first_start, .spins = {100.001, -1e-9}};
    source.set_amplitude(h0, 0.3);
    return source;
}

SearchSettings around_pulsar(const Sfts& sfts) {
    return {
        .sfts = sfts,
        .segments = {.seconds = 14400},
        .grid = {.reference_time = first_start, .spins = {Range{100, 0.002, 2e-5}, Range{-1e-9}}, .refinement = {1, 1}},
        .sky = {.region = SkyRegion(pulsar_template.sky, 0, 0)}};
}

template <class Call> Words settings_named_by(const Call& call) {
    try {
        call();
    } catch (const Error& error) {
        CHECK_THAT(error.what(), !Mentions("--"));
        return error.settings();
    }
    return {"no error"};
}

}  // namespace

TEST_CASE_METHOD(SmallSearch, "Typed settings give the program's candidates, with all of their digits") {
    const Words wide = search + Words{"--Dterms=31", "--DtermsRecalc=31", "--refTime=1368975618"};
    run(wide + Words{"-o", "out"});
    const Result file = read_result("out-BSGLtL");
    const SearchOptions read = read_options(wide);
    const std::vector<Result> toplists = Context(read.run).search(read.settings);
    REQUIRE(toplists.size() == 3);
    const Result& found = toplists[1];
    REQUIRE(found.columns == file.columns);
    REQUIRE(found.rows() == file.rows());
    CHECK(found.statistic == file.statistic);
    CHECK(found.field("plan fingerprint") == file.field("plan fingerprint"));
    CHECK(found.column_values("<2F>") != file.column_values("<2F>"));
    for (std::size_t index = 0; index < file.values.size(); ++index)
        REQUIRE_THAT(found.values[index],
                     WithinAbs(file.values[index], std::min(5.01e-7, 1e-3 * std::abs(file.values[index]))));

    SECTION("and so do the settings in a result's header, which write nothing") {
        std::filesystem::remove("out");
        const SearchSettings recorded = recorded_settings(file);
        CHECK(Context(on_one_core).search(recorded).at(1).values == found.values);
        CHECK(!std::filesystem::exists("out"));
        CHECK(recorded_settings(file, {"@{nCand1=3}"}).statistics.candidates == 3);
        CHECK_THAT(error_message(ExitCode::input, [&] { recorded_settings(found); }), Mentions("header"));
    }
    SECTION("and evaluating the candidates gives their recalculation") {
        const TimedTemplates rows = templates_of(found);
        const Evaluation again = Context(read.run).evaluate(read.settings, rows.templates, rows.reference_time.value());
        for (std::size_t row = 0; row < found.rows(); ++row) {
            CHECK_THAT(again.two_f[row] / 3, WithinAbs(found.column_values("<2Fr>")[row], 0.1));
            CHECK_THAT(again.log10_bsgl[row], WithinAbs(found.column_values("log10BSGLr")[row], 0.1));
        }
    }
    SECTION("and the program searches them as a template list") {
        run({"search", "--DataFiles1=*.sft", "--tStack=14400", "--template-list=out-BSGLtL", "--nCand1=99",
             "--backend=cpu", "-o", "listed"});
        const Result listed = read_result("listed");
        REQUIRE(listed.rows() == file.rows());
        for (const char* column : {"freq", "f1dot"})
            for (std::size_t row = 0; row < file.rows(); ++row)
                CHECK_THAT(listed.column_values(column)[row], WithinRel(file.column_values(column)[row], 1e-12));
        for (std::size_t row = 0; row < file.rows(); ++row)
            CHECK_THAT(listed.column_values("<2F>")[row], WithinAbs(file.column_values("<2Fr>")[row], 0.1));
    }
}

TEST_CASE_METHOD(SmallSearch, "A header's settings take only the SFTs that its search had") {
    const Result later = SearchPlan(Sfts("*.sft", first_start + 7200), search + Words{"--FreqBand=0.01"}).run().front();
    CHECK(Context(on_one_core).search(recorded_settings(later)).front().field("data fingerprint") ==
          later.field("data fingerprint"));
}

TEST_CASE_METHOD(SmallSearch, "SFTs in memory are those in files, and go to arrays and back") {
    Simulation simulation = half_a_day();
    simulation.injections = {pulsar(1e-24)};
    simulation.folder = "more";
    std::filesystem::create_directory(simulation.folder);
    CHECK(write_simulation(simulation).size() == 2);
    const Sfts files("more/*.sft"), memory = cwsearch::simulate(simulation);
    CHECK(memory.bins() == simulation.bins);
    const std::vector<SftArray> arrays = files.arrays();
    REQUIRE(arrays.size() == 2);
    CHECK(arrays[1].detector == Detector::L1);
    CHECK(arrays[1].starts == simulation.detectors[1].starts);
    CHECK(arrays[1].bins == memory.arrays()[1].bins);
    CHECK(memory.arrays(BinRange{180000, 180002})[0].bins.at(3) == arrays[0].bins[1800 + 901]);
    Context context(on_one_core);
    CHECK(context.search(around_pulsar(Sfts(arrays)))[0].values == context.search(around_pulsar(files))[0].values);
    error_message(ExitCode::input, [&] { memory.arrays(BinRange{0, 10}); });

    std::vector<SftArray> bad = arrays;
    bad[1].bins[2000] = NAN;
    CHECK_THAT(error_message(ExitCode::input, [&] { Sfts{bad}; }), Mentions("L1's SFT 1"));
    bad[0].bins.pop_back();
    CHECK(settings_named_by([&] { Sfts{bad}; }) == Words{"bins", "starts"});
    error_message(ExitCode::input, [&] { Sfts(std::vector{arrays[0], arrays[0]}); });
    error_message(ExitCode::input, [&] { Sfts(std::vector<SftArray>{}); });
}

TEST_CASE("An evaluation has the reference's 2F in each segment and detector, and their sums") {
    Simulation simulation = half_a_day();
    simulation.injections = {pulsar(2e-24)};
    const Sfts sfts = simulate(simulation);
    SearchSettings settings{
        .sfts = sfts, .segments = {.spans = {{first_start, first_start + 18000}, {first_start + 21600, sfts.end()}}}};
    settings.method = {.noise = {.assumed = {1e-23}}, .least_terms = 31};
    const std::vector<Template> templates{{{4, -1}, {100.2}}, pulsar_template};
    const Evaluation found = Context(on_one_core).evaluate(settings, templates, first_start, {true, true});
    REQUIRE(found.segment_detector_two_f.size() == 8);
    CHECK(found.detectors == Words{"H1", "L1"});
    CHECK(found.log10_bsgl.empty());
    for (std::size_t segment = 0; segment < 2; ++segment) {
        Simulation part = simulation;
        for (SimulatedDetector& site : part.detectors)
            std::erase_if(site.starts, [&](GpsTime start) {
                return start < found.segments[segment].start || start >= found.segments[segment].end;
            });
        const reference::FStatistic truth(*simulate(part).catalog(), simulation.bins,
                                          {.sqrt_sx = {{Detector::H1, 1e-23}, {Detector::L1, 1e-23}}});
        for (std::size_t index = 0; index < templates.size(); ++index) {
            const reference::TwoF expected = truth.two_f(templates[index], first_start, 32);
            CHECK_THAT(std::sqrt(found.segment_two_f[2 * index + segment]), WithinAbs(std::sqrt(expected.all), 0.05));
            CHECK_THAT(std::sqrt(found.segment_detector_two_f[4 * index + 2 * segment + 1]),
                       WithinAbs(std::sqrt(expected.single.at(Detector::L1)), 0.05));
        }
    }
    CHECK(found.two_f[1] == double(found.segment_two_f[2]) + found.segment_two_f[3]);
    CHECK(found.detector_two_f[2] == double(found.segment_detector_two_f[4]) + found.segment_detector_two_f[6]);
}

TEST_CASE("What a Context did before changes no result") {
    SearchSettings settings = around_pulsar(simulate(half_a_day()));
    Context used(on_one_core);
    const std::vector<std::function<void()>> changes{[] {},
                                                     [&] { settings.injections = {pulsar(3e-24)}; },
                                                     [&] { settings.injections[0].psi = 1; },
                                                     [&] { settings.segments.seconds = 21600; },
                                                     [&] { settings.method.noise.assumed = {2e-23}; },
                                                     [&] { settings.method.least_terms = 60; },
                                                     [&] { settings.precision = TimingPrecision::none; },
                                                     [&] {
                                                         Simulation other = half_a_day();
                                                         other.seed = 2;
                                                         settings.sfts = simulate(other);
                                                     }};
    double before = 0;
    for (const auto& change : changes) {
        change();
        const double now = used.evaluate(settings, {&pulsar_template, 1}, first_start).two_f.at(0);
        CHECK(now != std::exchange(before, now));
        CHECK(now == Context(on_one_core).evaluate(settings, {&pulsar_template, 1}, first_start).two_f.at(0));
        CHECK(used.search(settings)[0].values == Context(on_one_core).search(settings)[0].values);
    }
}

TEST_CASE("An error names the setting, and the same fault in options names the option") {
    const SearchSettings good = around_pulsar(simulate(half_a_day()));
    const auto named = [&](const std::function<void(SearchSettings&)>& spoil) {
        SearchSettings settings = good;
        spoil(settings);
        return settings_named_by([&] { Context(on_one_core).search(settings); });
    };
    CHECK(named([](auto& settings) { settings.grid.spins[1].first = NAN; }) == Words{"grid.spins[1]"});
    CHECK(named([](auto& settings) { settings.segments.seconds = 10; }) == Words{"segments.seconds"});
    CHECK(named([](auto& settings) { settings.statistics.lists = {Statistic::bsgl}; }) ==
          Words{"statistics.lists", "statistics.line_robust"});
    CHECK(named([](auto& settings) { settings.injections = {pulsar(1), pulsar(NAN)}; }) == Words{"injections[1]"});
    CHECK(named([](auto& settings) { settings.method.noise.assumed = {0}; }) == Words{"method.noise.assumed"});
    CHECK(named([](auto& settings) { settings.grid.spins[0].step = 0; }) == Words{"grid.spins[0].step"});
    CHECK(settings_named_by([] { Context({.memory_budget = 5}); }) == Words{"memory_budget"});

    const auto message = [&](const std::string& option) {
        return error_message(ExitCode::usage, [&] {
            SearchPlan(*good.sfts, {"search", "--tStack=14400", "--skyRegion=(1,0)", option});
        });
    };
    CHECK(message("--tStack=10") == "--tStack=10 is shorter than one SFT of 1800 s. Raise it.");
    CHECK(message("--FreqBand=1") == "the search has a band in Freq, so it needs a step. Give --dFreq above 0.");
    CHECK(message("--SortToplist=2") == "--SortToplist=2: That ranking needs --computeBSGL.");
    CHECK(message("--toplist-band=0") == "--toplist-band=0: Give a width in Hz above 0.");
}

TEST_CASE("A Context that is busy or forked refuses the call, and goes on working") {
    const SearchSettings settings = around_pulsar(simulate(half_a_day()));
    Context context(on_one_core);
    const std::vector<double> expected = context.search(settings)[0].values;
    const auto is_refused = [&] {
        try {
            context.search(settings);
        } catch (const Error& error) {
            return error.code() == ExitCode::usage;
        }
        return false;
    };
    struct Meddler : Host {
        void progress(double, double) override { std::thread(meddle).join(); }
        std::function<void()> meddle;
    } host;
    bool refused = false;
    host.meddle = [&] { refused = is_refused(); };
    CHECK(context.search(settings, host)[0].values == expected);
    CHECK(refused);

    const pid_t child = fork();
    if (child == 0) {
        const bool right = is_refused();
        context.~Context();
        _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(context.search(settings)[0].values == expected);
}

TEST_CASE_METHOD(SmallSearch, "A host resolves the names of all inputs and outputs") {
    struct Slot : Host {
        std::filesystem::path resolve(const std::filesystem::path& name) override { return "slot" / name; }
    } host;
    std::filesystem::create_directory("slot");
    std::string names;
    for (const auto& file : write_simulation([] {
             Simulation made = half_a_day();
             made.folder = "slot";
             return made;
         }()))
        names += file.filename().string() + ";";
    write_file("slot/segments", "1368975618 1368990018\n1368990018 1369004418\n");
    write_file("slot/options", "segmentList=segments\nskyRegion=(1,0)\nFreqBand=0.001\ndFreq=1e-5\nbackend=cpu\n");
    const Result planned = SearchPlan(Sfts(SftFiles{names}, host), {"search", "@options"}, host).run().front();
    run_search({"search", "@options", "--DataFiles1=" + names, "-o", "out", "--shard=0/1"}, host);
    run({"merge", "slot/out.shard-0-of-1", "-o", "merged"});
    CHECK(read_result("merged").values == planned.values);
}
