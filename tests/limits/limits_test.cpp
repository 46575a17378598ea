// Predictions against published figures, and the short cut of upper limits against whole searches.
#include "analysis/limits/limit_tables.hpp"
#include "analysis/limits/prediction.hpp"
#include "cwsearch/context.hpp"
#include "support/program.hpp"

#include <fmt/format.h>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime run_start = GpsTime::from_seconds(1238166018);
const RunSettings one_core{.backend = Backend::cpu, .threads = 1};

Simulation two_detectors(double seconds) {
    const std::vector<GpsTime> starts = regular_starts(run_start, seconds, 1800);
    return {.detectors = {{Detector::H1, 1e-23, starts}, {Detector::L1, 2e-23, starts}},
            .bins = covering_bins(99.8, 0.4, 1800)};
}

std::vector<TimeSpan> stretches(int count, double seconds, double days_apart) {
    std::vector<TimeSpan> spans;
    for (int stretch = 0; stretch < count; ++stretch) {
        const GpsTime start = run_start + stretch * days_apart * 86400;
        spans.push_back({start, start + seconds});
    }
    return spans;
}

Simulation two_detectors_in(std::span<const TimeSpan> spans) {
    std::vector<GpsTime> starts;
    for (const TimeSpan& span : spans)
        std::ranges::copy(regular_starts(span.start, span.seconds(), 1800), std::back_inserter(starts));
    Simulation data = two_detectors(1800);
    for (SimulatedDetector& detector : data.detectors) detector.starts = starts;
    return data;
}

SearchSettings planned_all_sky(int segments, double segment_seconds, double mismatch) {
    SearchSettings search{.sfts = planned_sfts(two_detectors(segments * segment_seconds))};
    search.segments.seconds = segment_seconds;
    search.grid.spins[0] = {20, 0.001};
    search.grid.mean_mismatch = mismatch;
    search.method.noise.assumed = {1e-23};
    return search;
}

SearchSettings small_directed(const Simulation& data) {
    SearchSettings search{.sfts = simulate(data)};
    search.segments.seconds = 43200;
    search.sky.region = SkyRegion("(6.12,1.03)");
    search.grid.spins[0] = {100, 0.004};
    search.grid.spins[1] = {-2e-9, 2e-9};
    search.grid.mean_mismatch = 0.2;
    search.statistics.candidates = 3;
    return search;
}

/// In so short a segment, what a template keeps of a signal depends much on its orientation.
SearchSettings short_segments_over_a_year() {
    SearchSettings search;
    search.segments.spans = stretches(5, 10800, 75);
    Simulation data = two_detectors_in(search.segments.spans);
    data.bins = covering_bins(19.8, 0.5, 1800);
    search.sfts = simulate(data);
    search.grid.spins[0] = {20, 0.1};
    search.grid.mean_mismatch = 0.5;
    return search;
}

Injection injection_of(const AddedSignal& signal, GpsTime time, double h0) {
    const Spins& spins = signal.point.spins;
    Injection source{.sky = signal.point.sky,
                     .reference_time = time,
                     .spins = {spins[0], spins[1], spins[2], spins[3]},
                     .orbit = signal.point.orbit,
                     .psi = signal.psi,
                     .phi0 = signal.phi0};
    source.set_amplitude(h0, signal.cosi);
    return source;
}

/// Stops the work at its first checkpoint.
struct StoppingHost final : Host {
    bool checkpoint_due(bool /*interval_elapsed*/) override { throw Error(ExitCode::interrupted, "stopped"); }
};

}  // namespace

TEST_CASE("depths agree with those of octapps") {
    const SearchSettings few = planned_all_sky(20, 108000, 0.1);
    for (const auto& [false_alarm, depth] : {std::pair(1e-14, 37.95), {1e-12, 40.01}, {1e-10, 42.56}})
        CHECK_THAT(sensitivity(few, {.false_alarm = false_alarm, .per_template = true})[0].depth,
                   WithinRel(depth, 0.03));
    // Those figures are for 17,797 SFTs and no mismatch.
    const SearchSettings many = planned_all_sky(205, 43 * 1800, 0.02);
    for (const auto& [threshold, depth] : {std::pair(9.06, 40.0), {13.04, 30.0}, {24.27, 20.0}}) {
        const BandSensitivity found = sensitivity(many, {.threshold = threshold})[0];
        CHECK_THAT(found.depth * std::sqrt(17797.0 / (205 * 86) / (1 - found.mismatch)), WithinRel(depth, 0.03));
        CHECK_THAT(found.sqrt_s, WithinRel(1e-23, 1e-3));
    }
}

TEST_CASE("a source's 2F is PredictFstat's, and windows leave the noise level as it is") {
    Injection source{.sky = {6.12, 1.03}, .reference_time = run_start, .spins = {100}, .psi = 0.4};
    source.set_amplitude(1e-24, 0.3);
    Simulation data = two_detectors(180000);
    SearchSettings search{.sfts = simulate(data)};
    // From lalpulsar_PredictFstat 7.1.1.
    CHECK_THAT(predict_two_f(search, {&source, 1})[0].two_f, WithinRel(212.873, 0.04));
    search.method.noise.assumed = {1e-23, 2e-23};
    CHECK_THAT(predict_two_f(search, {&source, 1})[0].two_f, WithinRel(212.873, 1e-3));
    CHECK_THAT(predict_two_f(search, {&source, 1})[0].sigma, WithinRel(29.0429, 1e-3));

    data.window = SftWindow{SftWindow::Shape::hann};
    for (SimulatedDetector& detector : data.detectors) detector.starts = regular_starts(run_start, 180000, 1800, 900);
    CHECK_THAT(sensitivity(small_directed(data))[0].sqrt_s, WithinRel(std::sqrt(1.6) * 1e-23, 0.04));
}

TEST_CASE("whole searches find signals just above their least amplitudes, and not just below") {
    const std::string kind = GENERATE("ranges", "grid", "sky and lines", "loud", "orbits", "grid of orbits");
    CAPTURE(kind);
    SearchSettings search = small_directed(two_detectors(4 * 86400));
    UpperLimitSettings settings{.threshold = kind == "loud" ? 400 : 14, .precision = 0.5, .keep_signals = true};
    if (kind.ends_with("orbits")) {
        search.grid.spins[1] = {};
        search.grid.orbit = {run_start, {{{0.5, 0.02}, {4e5}, {0, 3000}}}};
    }
    if (kind.starts_with("grid")) {
        search.grid.mean_mismatch = 0;
        search.grid.spins[0].step = 8e-6;
        search.grid.spins[1].step = 4e-10;
        search.grid.orbit.of[OrbitBox<Range>::asini].step = 0.005;
        search.grid.orbit.of[OrbitBox<Range>::periapsis_time].step = 600;
        search.grid.reference_time = run_start;
    }
    if (kind == "sky and lines") {
        search.sky.region = SkyRegion({6, 0.5}, 0.2, 0.2);
        search.statistics = {.lists = {Statistic::bsgl}, .candidates = 3, .line_robust = true, .transition_scale = 40};
        settings.threshold = 4;
    }
    Context context(one_core);
    const UpperLimit limit = upper_limits(search, context.search(search)[0], settings, one_core)[0];
    const auto loudest = [&](const AddedSignal& signal, double factor) {
        search.injections = {injection_of(signal, limit.time, factor * signal.h0)};
        return std::ranges::max(
            context.search(search)[0].column_values(kind == "sky and lines" ? "log10BSGL" : "<2F>"));
    };
    for (const AddedSignal& signal : std::span(limit.signals).first(5)) {
        CHECK(loudest(signal, 1.04) > limit.threshold);
        CHECK(loudest(signal, 0.96) < limit.threshold);
    }
    if (kind != "sky and lines") CHECK_THAT(limit.h0, WithinRel(limit.predicted_h0, 0.1));
}

TEST_CASE("the predicted depth is that of signals in Gaussian noise, in a fine bank and a coarse one") {
    SearchSettings search = small_directed(two_detectors(4 * 86400));
    search.grid.spins[0].band = 0.02;
    search.grid.mean_mismatch = GENERATE(0.05, 0.6);
    const UpperLimit limit =
        upper_limits(search, Context(one_core).search(search)[0], {.threshold = 11, .precision = 0.01})[0];
    CHECK_THAT(limit.h0 / sensitivity(search, {.threshold = 11})[0].h0, WithinRel(1, 0.05));
}

TEST_CASE("the predicted depth is that of signals all over the sky, in short segments") {
    const SearchSettings search = short_segments_over_a_year();
    const UpperLimit limit =
        upper_limits(search, Context(one_core).search(search)[0], {.threshold = 12, .precision = 0.007})[0];
    CHECK(limit.predicted_h0 == sensitivity(search, {.threshold = 12})[0].h0);
    CHECK_THAT(limit.h0 / limit.predicted_h0, WithinRel(1, 0.03));
}

TEST_CASE("the phase model gives the share of each signal that its best template keeps") {
    SearchSettings search = short_segments_over_a_year();
    search.method.noise.assumed = {1e-23, 2e-23};
    // The noise adds nothing to so loud a signal.
    const UpperLimit limit = upper_limits(search, Context(one_core).search(search)[0],
                                          {.threshold = 1e6, .precision = 0.5, .keep_signals = true}, one_core)[0];
    Resources resources(0);
    HostPoll poll(silent_host(), 1);
    Predictor predictor(search, resources, 1, silent_host(), poll);
    const Population& population = predictor.population();
    // This weighs the detectors.
    predictor.of(population.frequencies(), {});
    for (const AddedSignal& signal : std::span(limit.signals).first(20)) {
        const Injection source = injection_of(signal, limit.time, signal.h0);
        const double kept = population.near(signal, Reach::wide)[0].kept * population.kept_by_method(20);
        CHECK_THAT(limit.threshold / predict_two_f(search, {&source, 1})[0].two_f, WithinAbs(kept, 0.015));
    }
}

TEST_CASE("a threshold that noise passes near most signals has no depth") {
    const SearchSettings search = small_directed(two_detectors(4 * 86400));
    // Noise passes the first in most templates, and the second in one of a signal's many neighbours.
    for (const double threshold : {2.0, 4.2})
        CHECK_THAT(error_message(ExitCode::usage, [&] { sensitivity(search, {.threshold = threshold}); }),
                   Mentions("noise alone"));
}

TEST_CASE("limits reach their precision, whatever the threads and interruptions") {
    SearchSettings search = small_directed(two_detectors(2 * 86400));
    const Result result = Context(one_core).search(search)[0];
    const UpperLimit whole = upper_limits(search, result, {}, one_core)[0];
    CHECK(whole.h0_error <= 0.02 * whole.h0);
    CHECK(whole.threshold == std::ranges::max(result.column_values("<2F>")));
    // Kept signals are all searched widely.
    CHECK(upper_limits(search, result, {.keep_signals = true}, one_core)[0].h0 == whole.h0);
    CHECK(upper_limits(search, result, {.seed = 2}, one_core)[0].h0 != whole.h0);

    const ScratchFolder folder;
    const RunSettings run{.threads = 2, .checkpoint = folder / "saved"};
    StoppingHost host;
    error_message(ExitCode::interrupted, [&] { upper_limits(search, result, {}, run, host); });
    const std::string saved = folder.read("saved");
    CHECK(upper_limits(search, result, {}, run)[0].h0 == whole.h0);
    for (const std::size_t size : {std::size_t{0}, std::size_t{12}, saved.size() / 2}) {
        folder.write("saved", saved.substr(0, size));
        CHECK(upper_limits(search, result, {}, run)[0].h0 == whole.h0);
    }
    CHECK(folder.read("saved.damaged").empty());

    search.grid.spins[1].band /= 2;
    CHECK_THAT(error_message(ExitCode::input, [&] { upper_limits(search, result); }), Mentions("templates"));
}

TEST_CASE("a larger budget reaches deeper, and each set-up fits its budget") {
    SearchSettings search = small_directed(two_detectors(10 * 86400));
    search.grid.spins[0].band = 0.05;
    search.grid.spins[1] = {-2e-8, 2e-8};
    const Setup quick = choose_setup(search, {0.3, 1}), slow = choose_setup(search, {3, 1});
    CHECK(quick.seconds <= 0.31);
    CHECK(slow.seconds <= 3.1);
    CHECK(slow.depth > 1.05 * quick.depth);
    search.segments = {.spans = slow.segments};
    search.grid.mean_mismatch = slow.mean_mismatch;
    CHECK_THAT(sensitivity(search)[0].depth, WithinRel(slow.depth, 1e-6));
    CHECK_THAT(error_message(ExitCode::usage, [&] { choose_setup(search, {1e-6, 1}); }), Mentions("quickest"));
}

TEST_CASE("a budget that just allows segments across long gaps still finds the deeper ones between them") {
    Simulation data = two_detectors_in(stretches(10, 86400, 30));
    data.bins = covering_bins(99.7, 0.7, 1800);
    SearchSettings search{.sfts = planned_sfts(data)};
    search.method.noise.assumed = {1e-23};
    search.sky.region = SkyRegion("(1.9,-0.4),(1.91,-0.4),(1.91,-0.39),(1.9,-0.39)");
    search.grid.spins[0] = {100, 0.05};
    search.grid.spins[1] = {-1e-9, 1e-9};
    search.segments.seconds = 86400;
    search.grid.mean_mismatch = 0.02;
    CHECK(choose_setup(search, {24, 1}).depth > 0.97 * sensitivity(search)[0].depth);
}

TEST_CASE("the speed that a timed choice reports repeats that choice") {
    SearchSettings search = small_directed(two_detectors(20 * 86400));
    search.grid.spins[0].band = 0.05;
    search.grid.spins[1] = {-2e-8, 2e-8};
    const Setup timed = choose_setup(search, {.seconds = 10}, {}, one_core);
    const Setup repeated = choose_setup(search, {10, timed.speed});
    CHECK(repeated.segments.size() == timed.segments.size());
    CHECK(repeated.mean_mismatch == timed.mean_mismatch);
}

TEST_CASE("the program's limits mark stand-ins and disturbed bands, and merge from shards") {
    const ScratchFolder folder;
    const auto run = [&](const std::vector<std::string>& arguments, int code = 0) {
        Outcome outcome = run_cwsearch(arguments, folder.path());
        INFO(outcome.errors);
        REQUIRE(outcome.exit_code == code);
        return outcome;
    };
    run({"simulate", "--IFOs=H1,L1", "--sqrtSX=1e-23", "--startTime=1238166018", "--duration=172800", "--fmin=99.8",
         "--Band=0.5", "--randSeed=1", "--outSFTdir=.",
         "--injectionSources={Alpha=1;Delta=0.5;Freq=100.01;refTime=1238166018;h0=1e-20;cosi=1}"});
    folder.write("ranges.cfg", "DataFiles1=*.sft\nskyRegion=(1,0.5)\nFreq=100\nFreqBand=0.15\nnCand1=1\n");
    run({"sensitivity", "@ranges.cfg", "--budget=1 min", "--speed=1", "-o", "search.cfg"});
    run({"search", "@search.cfg", "--backend=cpu", "--toplist-band=0.1", "-o", "result"});
    const std::vector<std::string> limits{"upper-limits", "result", "--band=0.05", "--precision=0.1", "--distance=2"};
    const auto limits_with = [&](std::vector<std::string> more) {
        more.insert(more.begin(), limits.begin(), limits.end());
        run(more);
    };
    limits_with({"-o", "whole"});
    const std::vector<UpperLimit> rows = read_limits(folder / "whole");
    REQUIRE(rows.size() == 3);
    CHECK(rows[0].disturbed);
    CHECK_THAT(folder.read("whole"), Mentions("\n100 0.05 nan nan nan "));
    CHECK_THAT(rows[2].h0, WithinRel(rows[2].predicted_h0, 0.3));
    CHECK_FALSE(exists(folder / "whole.checkpoint"));

    for (const char* shard : {"--shard=0/2", "--shard=1/2"}) limits_with({"-o", "part", shard});
    run({"merge", "-o", "merged", "part.shard-*"});
    const auto table_of = [&](const char* name) {
        return folder.read(name).substr(folder.read(name).find("%% rows:"));
    };
    CHECK(table_of("merged") == table_of("whole"));

    run({"report", "result", "--limits=merged"});
    CHECK_THAT(folder.read("result.html"), Mentions("too disturbed"));
    run({"report", "result", "--limits=result"}, 3);
    std::string renamed = folder.read("whole");
    folder.write("renamed", renamed.replace(renamed.find(" sqrtS "), 7, " noise "));
    CHECK_THAT(run({"report", "result", "--limits=renamed"}, 3).errors, Mentions("'renamed' holds no upper limits"));
    CHECK_THAT(run({"upper-limits", "result", "--confidence=90", "-o", "x"}, 2).errors, Mentions("--confidence"));
    CHECK_THAT(run({"upper-limits", "result", "result", "-o", "x"}, 2).errors, Mentions("same frequencies"));
    run({"upper-limits", "result", "-o", "result"}, 2);
    run({"sensitivity", "@ranges.cfg", "--budget=soon", "-o", "x"}, 2);
}

TEST_CASE("a bench file stands for its fastest device, without the time that a search takes to start") {
    const ScratchFolder folder;
    const auto speed_for = [&](double search_seconds) {
        const auto timing = [](const char* device, double seconds) {
            return fmt::format(R"({{"workload": "vela", "backend": "cuda", "device": "{}", "driver": "1", "tasks": 1,
                "templates": 1e9, "median_seconds": 50,
                "stages": {{"search": {{"seconds": {}}}, "recalc": {{"seconds": 0}}}}}})",
                               device, seconds);
        };
        folder.write(
            "bench.json",
            fmt::format(R"({{"format": "cwsearch bench 1", "version": "1", "size": "quick", "results": [{}, {}]}})",
                        timing("slow", 40), timing("fast", search_seconds)));
        const Outcome outcome =
            run_cwsearch({"sensitivity", "--IFOs=H1", "--assumeSqrtSX=1", "--startTime=1238166018", "--duration=86400",
                          "--skyRegion=(1,0.5)", "--Freq=100", "--FreqBand=0.01", "--budget=1h", "--bench=bench.json",
                          "-o", "search.cfg"},
                         folder.path());
        constexpr std::string_view before = "cuda, fast, as fast as ";
        REQUIRE_THAT(outcome.errors, Mentions(std::string(before)));
        return std::stod(outcome.errors.substr(outcome.errors.find(before) + before.size()));
    };
    CHECK_THAT(speed_for(1), WithinRel(4 * speed_for(4), 0.02));
}

TEST_CASE("a band without a candidate takes the toplist's lowest value") {
    const SearchSettings search = small_directed(two_detectors(2 * 86400));
    const Result result = Context(one_core).search(search)[0];
    const std::vector<UpperLimit> limits = upper_limits(search, result, {.band = 0.001, .precision = 0.5}, one_core);
    REQUIRE(limits.size() == 4);
    const auto empty = std::ranges::find(limits, true, &UpperLimit::stand_in);
    REQUIRE(empty != limits.end());
    CHECK(empty->threshold == std::ranges::min(result.column_values("<2F>")));
    CHECK(std::ranges::count(limits, false, &UpperLimit::stand_in) > 0);
}

TEST_CASE("the ellipticity has its usual scale") {
    // h0 = 1.06e-26 for 1e-6 at 100 Hz and 1 kpc.
    CHECK_THAT(ellipticity(1.057e-26, 100, 1), WithinRel(1e-6, 1e-3));
}
