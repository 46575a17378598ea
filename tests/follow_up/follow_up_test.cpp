#include "cwsearch/context.hpp"
#include "cwsearch/simulation.hpp"
#include "physics/barycentre.hpp"
#include "support/program.hpp"

#include <algorithm>
#include <numbers>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime run_start = GpsTime::from_seconds(1368975618);
constexpr double day = 86400, run_seconds = 16 * day;
constexpr GpsTime run_middle = run_start + run_seconds / 2;
const RunSettings one_thread{.backend = Backend::cpu, .threads = 1};
const Template hidden{{1, -0.6}, {100.0013, -4e-10}};

Injection source_at(const Template& point, double h0) {
    Injection source{.sky = point.sky,
                     .reference_time = run_middle,
                     .spins = {point.spins[0], point.spins[1]},
                     .orbit = point.orbit,
                     .psi = 0.3,
                     .phi0 = 2};
    source.set_amplitude(h0, 0.4);
    return source;
}

Sfts data_with(std::vector<Injection> sources, std::uint64_t seed = 1, GpsTime start = run_start) {
    const std::vector<GpsTime> starts = regular_starts(start, run_seconds, 1800);
    return simulate({.detectors = {{Detector::H1, 1e-23, starts}, {Detector::L1, 1e-23, starts}},
                     .bins = covering_bins(99.9, 0.2, 1800),
                     .seed = seed,
                     .injections = std::move(sources),
                     .threads = 1});
}

SearchSettings search_of(const Sfts& sfts, bool over_the_sky = false) {
    SearchSettings search{.sfts = sfts,
                          .segments = {.seconds = 2 * day},
                          .grid = {.spins = {Range{100, 0.003}, Range{-1e-9, 1e-9}}, .mean_mismatch = 0.3},
                          .sky = {.region = SkyRegion(hidden.sky, 0, 0)}};
    if (over_the_sky) search.sky.region = SkyRegion({0.9, -0.7}, 0.2, 0.2);
    search.statistics.candidates = 30;
    return search;
}

FollowUp followed(const SearchSettings& search, const FollowUpSettings& settings = {}) {
    Context context(one_thread);
    return context.follow_up(search, context.search(search), settings);
}

double cell(const Result& table, const std::string& column, std::size_t row = 0) {
    return table.column_values(column).at(row);
}

/// In standard deviations.
double miss(const Result& survivors, const std::string& column, double truth) {
    return std::abs(cell(survivors, column) - truth) / cell(survivors, "d" + column);
}

bool some_dropped_as(const FollowUp& found, Verdict verdict) {
    return std::ranges::count(found.dropped.column_values("reason"), static_cast<double>(verdict)) > 0;
}

double coherent_two_f(const Sfts& sfts, const Template& point) {
    SearchSettings settings{.sfts = sfts};
    settings.method.least_terms = 31;
    return Context(one_thread).evaluate(settings, {&point, 1}, run_middle).two_f[0];
}

/// A sinusoid of constant frequency, whose amplitude is given in units of the noise in one bin.
void add_line(SftArray& sfts, double frequency, double amplitude) {
    using std::numbers::pi;
    const std::size_t width = sfts.bins.size() / sfts.starts.size();
    for (std::size_t sft = 0; sft < sfts.starts.size(); ++sft)
        for (std::size_t bin = 0; bin < width; ++bin) {
            const double offset = frequency * 1800 - static_cast<double>(sfts.first_bin + std::int64_t(bin)) + 1e-9;
            sfts.bins[sft * width + bin] += std::complex<float>(
                std::polar(amplitude * 30e-23, 2 * pi * frequency * (sfts.starts[sft] - run_start) + pi * offset) *
                std::sin(pi * offset) / (pi * offset));
        }
}

/// At the detectors, in the middle of the run.
double received_frequency(const Template& point) {
    return point.spins[0] * (1 + dot(direction_of(point.sky),
                                     detector_states(Ephemeris(), Detector::H1, {&run_middle, 1})[0].motion.velocity));
}

}  // namespace

TEST_CASE("A signal is recovered once, with its parameters and amplitudes") {
    const bool over_the_sky = GENERATE(false, true);
    const Sfts sfts = data_with({source_at(hidden, 3e-25)});
    const auto [survivors, dropped, samples] = followed(search_of(sfts, over_the_sky), {.samples = 500});
    REQUIRE(survivors.rows() == 1);
    CHECK(dropped.rows() == 29);
    CHECK(cell(survivors, "2F") >= 0.999 * coherent_two_f(sfts, hidden));
    CHECK_THAT(cell(survivors, "2F"), WithinRel(coherent_two_f(sfts, templates_of(survivors).templates[0]), 1e-4));
    CHECK(cell(survivors, "log10FAP") < -20);
    CHECK(miss(survivors, "freq", hidden.spins[0]) < 4);
    CHECK(miss(survivors, "f1dot", hidden.spins[1]) < 4);
    CHECK(miss(survivors, "h0", 3e-25) < 4);
    CHECK(miss(survivors, "cosi", 0.4) < 4);
    CHECK(miss(survivors, "psi", 0.3) < 4);
    CHECK(samples.rows() == 500);
    if (over_the_sky) {
        CHECK(miss(survivors, "alpha", hidden.sky.alpha) < 4);
        CHECK(miss(survivors, "delta", hidden.sky.delta) < 4);
    } else {
        CHECK(cell(survivors, "alpha") == hidden.sky.alpha);
        // The Cramer-Rao bounds for evenly spread data.
        const double rho = std::sqrt(cell(survivors, "2F") - 4), pi = std::numbers::pi;
        CHECK_THAT(cell(survivors, "dfreq"), WithinRel(std::sqrt(3.0) / (pi * run_seconds * rho), 0.1));
        CHECK_THAT(cell(survivors, "df1dot"),
                   WithinRel(std::sqrt(180.0) / (pi * run_seconds * run_seconds * rho), 0.1));
    }
}

TEST_CASE("A signal's orbit is refined") {
    const bool eccentric = GENERATE(false, true);
    Template binary = hidden;
    binary.spins[1] = 0;
    binary.orbit = {0.1, 70000, run_middle + 1000.0, eccentric ? 1.0 : 0, eccentric ? 0.3 : 0};
    const Sfts sfts = data_with({source_at(binary, 4e-25)});
    SearchSettings search = search_of(sfts);
    search.grid = {.spins = {Range{100.0012, 2e-4, 3e-6}},
                   .refinement = {1, 1},
                   .orbit = {run_middle, {Range{0.0953, 0.01, 0.002}, Range{69951, 80, 20}, Range{730, 600, 150}}}};
    if (eccentric) {
        search.grid.spins[0] = {100.00128, 4e-5, 3e-6};
        search.grid.orbit.of = {Range{0.0973, 0.005, 0.001}, Range{69981, 40, 20}, Range{730, 600, 150},
                                Range{0.97, 0.05, 0.0125}, Range{0.275, 0.04, 0.01}};
    }
    const Result survivors = followed(search).survivors;
    REQUIRE(survivors.rows() == 1);
    CHECK(cell(survivors, "2F") >= 0.999 * coherent_two_f(sfts, binary));
    CHECK(miss(survivors, "asini", 0.1) < 4);
    CHECK(miss(survivors, "period", 70000) < 4);
    CHECK(miss(survivors, "tp", binary.orbit.periapsis_time.seconds()) < 4);
    if (eccentric) {
        CHECK(miss(survivors, "argp", 1) < 4);
        CHECK(miss(survivors, "ecc", 0.3) < 4);
    }
}

TEST_CASE("The errors and samples allow for the side peaks that regular gaps make") {
    // Half a day of data in every 8 days gives side peaks 1 / (8 days) apart, which keep 98.7% of the 2F.
    std::vector<GpsTime> starts;
    for (int burst = 0; burst < 6; ++burst)
        std::ranges::copy(regular_starts(run_start + burst * 8 * day, day / 2, 1800), std::back_inserter(starts));
    const Template steady{hidden.sky, {hidden.spins[0]}};
    int held = 0, on_side_peaks = 0;
    for (std::uint64_t seed = 1; seed <= 30; ++seed) {
        SearchSettings search = search_of(simulate({.detectors = {{Detector::H1, 1e-23, starts}},
                                                    .bins = covering_bins(99.9, 0.2, 1800),
                                                    .seed = seed,
                                                    .injections = {source_at(steady, 9e-25)},
                                                    .threads = 1}));
        search.segments.seconds = day / 2;
        search.grid.spins[1] = {};
        search.statistics.candidates = 2;
        const FollowUp found = followed(search, {.samples = 1000});
        CAPTURE(seed, found.dropped.values);
        REQUIRE(found.survivors.rows() == 1);
        const double peak = cell(found.survivors, "freq");
        const auto is_aside = [&](double frequency) { return std::abs(frequency - peak) > 0.5 / (8 * day); };
        held += miss(found.survivors, "freq", steady.spins[0]) < 1.645 ? 1 : 0;
        on_side_peaks += is_aside(steady.spins[0]) ? 1 : 0;
        CHECK_THAT(double(std::ranges::count_if(found.samples.column_values("freq"), is_aside)) / 1000,
                   WithinAbs(cell(found.survivors, "sidePeaks"), 0.02));
    }
    CHECK(on_side_peaks >= 9);
    CHECK(held >= 23);
}

TEST_CASE("A loud signal hides no other, and its side peaks do not survive") {
    Template other = hidden;
    other.spins = {100.00135, -7e-10};
    SearchSettings search = search_of(data_with({source_at(hidden, 1e-24), source_at(other, 3e-25)}));
    search.statistics.candidates = 2000;
    const Result survivors = followed(search).survivors;
    REQUIRE(survivors.rows() == 2);
    CHECK_THAT(cell(survivors, "freq", 1), WithinAbs(other.spins[0], 2e-7));
}

TEST_CASE("The false-alarm probability of the loudest noise is even") {
    std::vector<double> chances;
    for (std::uint64_t seed = 1; seed <= 24; ++seed) {
        // With one segment, the search finds the loudest peak of all.
        SearchSettings search = search_of(data_with({}, seed));
        search.segments = {};
        search.grid.spins[1] = {-1e-10, 1e-10};
        chances.push_back(std::pow(10, cell(followed(search, {.false_alarm = 1}).survivors, "log10FAP")));
    }
    std::ranges::sort(chances);
    CAPTURE(chances);
    // Kolmogorov's test, at 1%.
    for (std::size_t rank = 0; rank < chances.size(); ++rank)
        CHECK_THAT(chances[rank], WithinAbs((double(rank) + 0.5) / 24, 0.3));
}

TEST_CASE("Noise, lines and other impostors do not survive") {
    Injection source = source_at(hidden, 6e-25);
    SECTION("noise") {
        const FollowUp found = followed(search_of(data_with({}), true));
        CHECK(found.survivors.rows() == 0);
        CHECK(some_dropped_as(found, Verdict::too_weak));
    }
    SECTION("a line") {
        const double amplitude = GENERATE(1.0, 3.0, 30.0);
        const std::size_t detectors = GENERATE(1, 2);
        std::vector<SftArray> arrays = data_with({}).arrays();
        for (std::size_t detector = 0; detector < detectors; ++detector)
            add_line(arrays[detector], received_frequency(hidden), amplitude);
        const FollowUp found = followed(search_of(Sfts(arrays), true));
        CHECK(std::ranges::max(found.dropped.column_values("2F")) > 30);
        CHECK(found.survivors.rows() == 0);
    }
    SECTION("a signal in one detector") {
        const FollowUp found = followed(search_of(Sfts({data_with({source}).arrays()[0], data_with({}).arrays()[1]})));
        CHECK(found.survivors.rows() == 0);
        CHECK(some_dropped_as(found, Verdict::one_detector));
    }
    SECTION("a signal that ends") {
        source.transient = {Transient::Shape::rectangular, run_start, 0.6 * run_seconds};
        CHECK(followed(search_of(data_with({source}))).survivors.rows() == 0);
    }
    SECTION("a signal on a known line") {
        const ScratchFolder folder;
        const auto list = folder.write("lines.txt", std::to_string(received_frequency(hidden)) + " 0.004\n");
        const FollowUp found = followed(search_of(data_with({source})), {.lines = {list}});
        CHECK(found.survivors.rows() == 0);
        CHECK(some_dropped_as(found, Verdict::known_line));
    }
}

TEST_CASE("Other SFTs confirm a signal, or refute it") {
    const Injection source = source_at(hidden, 3e-25);
    const SearchSettings search = search_of(data_with({source}), true);
    const GpsTime later = run_start + 40 * day;
    const Sfts with_it = data_with({source}, 2, later);
    const Result survivors = followed(search, {.confirmation = with_it}).survivors;
    REQUIRE(survivors.rows() == 1);
    CHECK(cell(survivors, "confirm2F") >= 0.999 * coherent_two_f(with_it, hidden));
    CHECK(cell(survivors, "confirmLog10FAP") < -20);

    const FollowUp refuted = followed(search, {.confirmation = data_with({}, 2, later)});
    CHECK(refuted.survivors.rows() == 0);
    CHECK(some_dropped_as(refuted, Verdict::unconfirmed));
    CHECK_THAT(error_message(ExitCode::usage, [&] { followed(search, {.confirmation = search.sfts}); }),
               Mentions("overlap"));
}

TEST_CASE("A follow-up that is stopped resumes from its checkpoint") {
    struct Stopper : Host {
        bool checkpoint_due(bool) override { return true; }
        void checkpoint_finished() override {
            if (++written == 3) throw Error(ExitCode::interrupted, "stopped");
        }
        void log(std::string_view line) override { lines += line; }
        int written = 0;
        std::string lines;
    } host;
    const SearchSettings search = search_of(data_with({source_at(hidden, 2e-25)}));
    const std::vector<Result> toplists = Context(one_thread).search(search);
    const ScratchFolder folder;
    Context context({.backend = Backend::cpu, .threads = 1, .checkpoint = folder / "checkpoint"});
    error_message(ExitCode::interrupted, [&] { context.follow_up(search, toplists, {}, host); });
    const std::string saved = folder.read("checkpoint");
    const FollowUp resumed = context.follow_up(search, toplists, {}, host), whole = followed(search);
    CHECK(resumed.survivors.values == whole.survivors.values);
    CHECK(resumed.dropped.values == whole.dropped.values);
    const auto clusters = 30 - std::ranges::count(whole.dropped.column_values("reason"), 1.0);
    CHECK_THAT(host.lines, Mentions("Following " + std::to_string(clusters - 3) + " of"));
    CHECK(std::filesystem::is_empty(folder.path()));

    folder.write("checkpoint", saved);
    context.follow_up(search, toplists, {.seed = 2});
    CHECK(folder.read("checkpoint.other") == saved);
}

TEST_CASE("The program follows up a result from its header") {
    const ScratchFolder folder;
    const auto run = [&](const std::vector<std::string>& arguments) { return run_cwsearch(arguments, folder.path()); };
    const auto succeed = [&](const std::vector<std::string>& arguments) {
        const Outcome outcome = run(arguments);
        INFO(outcome.errors);
        REQUIRE(outcome.exit_code == 0);
        return outcome.errors;
    };
    const auto values_in = [&](const std::string& name) { return read_result(folder / name).values; };
    succeed(
        {"simulate", "--IFOs=H1,L1", "--sqrtSX=1e-23", "--startTime=1368975618", "--duration=691200", "--fmin=99.9",
         "--Band=0.2", "--randSeed=1", "--outSFTdir=.",
         "--injectionSources={Alpha=1;Delta=-0.6;Freq=100.0013;f1dot=-4e-10;refTime=1369321218;h0=4e-25;cosi=0.4}"});
    succeed({"search", "--DataFiles1=*.sft", "--tStack=172800", "--skyRegion=(1,-0.6)", "--mean-mismatch=0.3",
             "--Freq=100", "--FreqBand=0.003", "--f1dot=-1e-9", "--f1dotBand=1e-9", "--nCand1=40", "--backend=cpu",
             "-o", "top"});
    CHECK_THAT(succeed({"follow-up", "top", "-o", "one", "--threads=1", "--samples=20"}), Mentions("1 of 40"));
    CHECK(read_result(folder / "one.samples").rows() == 20);
    const std::string top = folder.read("top"), columns = "%% columns:\n%% freq alpha delta f1dot f2dot nc <2F>\n";
    const std::string header = top.substr(0, top.find("%% rows:")) + columns,
                      near = "100.001301 1 -0.6 -4.1e-10 0 4 60\n";

    SECTION("with the same tables from threads and shards") {
        succeed({"follow-up", "top", "-o", "threads", "--threads=3"});
        succeed({"follow-up", "top", "-o", "joined", "--shard=1/2"});
        const std::vector<std::string> merge{"merge", "-o", "joined", "joined.shard-*"};
        CHECK_THAT(run(merge).errors, Mentions("shard 0 of 2 is missing"));
        succeed({"follow-up", "top", "-o", "joined", "--shard=0/2", "--seed=5"});
        CHECK(run(merge).exit_code == 3);
        succeed({"follow-up", "top", "-o", "joined", "--shard=0/2"});
        CHECK_THAT(succeed(merge), Mentions("Following 0 of"));
        for (const std::string name : {"threads", "joined"}) {
            CHECK(values_in(name) == values_in("one"));
            CHECK(values_in(name + ".dropped") == values_in("one.dropped"));
        }
    }
    SECTION("or several results") {
        folder.write("near", header + near + "%DONE\n");
        CHECK_THAT(succeed({"follow-up", "near", "top", "-o", "out"}), Mentions("1 of 41"));
        CHECK_THAT(cell(read_result(folder / "out"), "2F"), WithinRel(cell(read_result(folder / "one"), "2F"), 1e-3));
    }
    SECTION("and reports it") {
        succeed({"report", "one"});
        for (const char* words : {"1 of 40", "2F against time", "2F against stage", "90% region of freq and f1dot"})
            CHECK_THAT(folder.read("one.html"), Mentions(words));
    }
    SECTION("or from HierarchSearchGCT's") {
        folder.write("gct", "%% argv[0]: 'lalpulsar_HierarchSearchGCT'\n%% argv[1]: '--DataFiles1=gone/*.sft'\n"
                            "%% argv[2]: '--tStack=172800'\n%% argv[3]: '--skyRegion=(1,-0.6)'\n"
                            "%% argv[4]: '--f1dotBand=1e-9'\n%% argv[5]: '--df1dot=1e-10'\n" +
                                columns + near + "%DONE\n");
        CHECK(run({"follow-up", "gct", "-o", "out"}).exit_code == 3);
        succeed({"follow-up", "gct", "-o", "out", "--DataFiles1=*.sft"});
        CHECK_THAT(cell(read_result(folder / "out"), "2F"), WithinRel(cell(read_result(folder / "one"), "2F"), 1e-3));
    }
    SECTION("and loses no candidate to a bad one") {
        folder.write("mixed", header + "99.901 1 -0.6 -4e-10 0 4 90\n" + near + "%DONE\n");
        CHECK_THAT(succeed({"follow-up", "mixed", "-o", "out"}), Mentions("For candidate 1"));
        CHECK(cell(read_result(folder / "out"), "candidate") == 2);
        CHECK(cell(read_result(folder / "out.dropped"), "reason") == static_cast<double>(Verdict::not_covered));
    }
    SECTION("and refuses what it cannot follow") {
        folder.write("empty", header + "%DONE\n");
        folder.write("outside", header + "150 1 -0.6 -4e-10 0 4 90\n%DONE\n");
        CHECK_THAT(run({"follow-up", "empty", "-o", "out"}).errors, Mentions("no candidate to follow up"));
        CHECK_THAT(run({"follow-up", "outside", "-o", "out"}).errors, Mentions("no candidate can be followed"));
        CHECK_THAT(run({"follow-up", "one", "-o", "out"}).errors, Mentions("options of a search"));
        CHECK_THAT(run({"follow-up", "top", "-o", "out", "--false-alarm=0"}).errors, Mentions("--false-alarm"));
        CHECK(run({"follow-up", "top", "-o", "top"}).exit_code == 2);
        CHECK(!exists(folder / "out"));
    }
}
