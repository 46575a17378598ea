#include "physics/spins.hpp"
#include "report/report_page.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <fmt/format.h>
#include <gsl/gsl_cdf.h>

#include <cmath>
#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime run_start = GpsTime::from_seconds(1'238'166'018);

/// Ten segments over 100 days. Each row is: freq alpha delta f1dot <2F> <2F_H1> <2F_L1>.
std::string result_with(std::string_view rows, std::string_view more_header = {}) {
    return fmt::format("%% program: cwsearch 0.1.0 search\n%% segments: 10\n%% templates: 1000000\n%% median bins: 0\n"
                       "%% start time: 1238166018\n%% end time: 1246806018\n%% reference time: 1238166018\n{}"
                       "%% columns:\n%% freq alpha delta f1dot <2F> <2F_H1> <2F_L1>\n{}%DONE\n",
                       more_header, rows);
}

/// As "low-high comment;" for each line.
std::string lines_read_from(std::string_view text) {
    const ScratchFolder folder;
    const KnownLines lines(std::array{folder.write("lines", text)});
    std::string list;
    for (const KnownLines::Line& line : lines.all())
        list += fmt::format("{:g}-{:g} {};", line.band.low, line.band.high, lines.comment(line));
    return list;
}

}  // namespace

TEST_CASE("facts of a run are taken only where they are certain") {
    const RunFacts coherent = facts_of(read_result(stored("results/cfs.dat")), {});
    CHECK(coherent.segments == 1);
    CHECK(coherent.templates == 201);  // The rows that ComputeFstatistic_v2 writes without a threshold
    CHECK(coherent.end == run_start + 345600);

    const RunFacts counted = facts_of(read_result(stored("results/gct.dat")), {});
    CHECK(counted.segments == 4);
    CHECK(counted.reference_time == run_start);
    CHECK_FALSE(counted.templates);
    CHECK_FALSE(counted.start);

    Result uncounted = read_result(stored("results/gct-unwritten-columns.dat"));
    CHECK_FALSE(facts_of(uncounted, {}).segments);
    CHECK(facts_of(uncounted, {.segments = 3}).segments == 3);
    uncounted.options = {{"T", "86400"}};
    CHECK(facts_of(uncounted, {}).segments == 1);
    uncounted.options.push_back({"@", "more.cfg"});
    CHECK_FALSE(facts_of(uncounted, {}).segments);
}

TEST_CASE("a track's range holds what a detector receives, and little more") {
    std::mt19937 random(5);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    const Ephemeris ephemeris;
    for (const double days : {3, 300}) {
        const RunFacts facts{.start = run_start, .end = run_start + days * 86400, .reference_time = run_start + 1e5};
        std::vector<GpsTime> times;
        for (int index = 0; index <= 4001; ++index) times.push_back(run_start + days * 86400 * index / 4001);
        const auto states = detector_states(ephemeris, Detector::L1, times);
        std::vector<Reception> receptions(states.size());
        TrackSampler sampler(facts, ephemeris, 65);
        for (int trial = 0; trial < 60; ++trial) {
            Template point{{between(0, 6.28), between(-1.5, 1.5)}, {1000, between(-3e-9, 0), between(0, 1e-16)}};
            const double period = days * 86400 * (trial % 3 == 1 ? between(0.1, 0.9) : between(1.1, 5));
            if (trial % 3 > 0) point.orbit = {2e-5 * period, period, run_start, between(0, 6.28), between(0, 0.5)};
            receive(states, point.sky, point.orbit, receptions);
            double low = 1e9, high = 0;
            for (std::size_t index = 0; index < times.size(); ++index) {
                const double seconds = times[index] - *facts.reference_time + receptions[index].delay;
                const double frequency = extrapolated(point.spins, seconds)[0] * (1 + receptions[index].rate);
                low = std::min(low, frequency);
                high = std::max(high, frequency);
            }
            const FrequencyRange range = sampler.range(point);
            CHECK((range.low <= low && range.high >= high));
            if (trial % 3 != 1) CHECK(range.high - range.low < 1.02 * (high - low) + 0.004);
        }
    }
}

TEST_CASE("lines files are read as people write them") {
    for (const std::string_view text :
         {"60 0.2 mains\n61.5\n", "Known lines\r\nf\twidth\r\n61.5\r\n\r\n60\t0.2\tmains\r\n",
          "f,width,comment\n60,0.2,\"mains\"\n61.5,,\n", "60.0; 0.2; mains\n61.5 # other\n",
          "f half-width\n60 0.1 mains\n61.5 0\n"})
        CHECK(lines_read_from(text) == "59.9-60.1 mains;61.5-61.5 ;");
    CHECK(lines_read_from(
              "Frequency or frequency spacing [Hz],Type (0:line; 1:comb),Offset,First,Last,Left,Right,Comments\n"
              "16,0,0,1,1,0.1,0.2,calibration, X arm\n10,1,20.5,1,2,0.1,0.1,a\n100,2,0,2,3,0.1,0.2,2 b\n") ==
          "15.9-16.2 calibration, X arm;30.4-30.6 a;40.4-40.6 a;199.8-200.4 2 b;299.7-300.6 2 b;");
    for (const std::string_view text : {"60,5\n",
                                        "60,5;0,1\n",
                                        "60 0,1\n",
                                        "60,5 0,1\n",
                                        "59.9 60.1\n",
                                        "60 10 mHz\n",
                                        "60 0.1Hz\n",
                                        "120 60 Hz comb\n",
                                        "60 0.1 3\n",
                                        "6O.0 0.1\n61\n",
                                        "60\nsixty\n",
                                        "60 nan\n",
                                        "n/a,0.1,fan\n61.0\n",
                                        "f,width\n,0.1\n",
                                        "60.0 Hz,0.1,a\n",
                                        "60.0,0.5 (about)\n",
                                        "mains line 60 0.1\n61\n",
                                        "# none\n",
                                        "1,1,0,1,1e15,0,0\n",
                                        "1,3,0,1,2,0,0\n"}) {
        INFO(text);
        CHECK_THAT(error_message(ExitCode::input, [&] { lines_read_from(text); }), Mentions("the lines file"));
    }
}

TEST_CASE("a wide line is found behind narrow ones") {
    const ScratchFolder folder;
    const KnownLines lines(std::array{folder.write("a", "50 10\n46\n"), folder.write("b", "47\n70\n")});
    REQUIRE(lines.overlapping({54, 56}) != nullptr);
    CHECK(lines.overlapping({54, 56})->frequency == 50);
    CHECK(lines.overlapping({56, 69}) == nullptr);
    CHECK(lines.overlapping({1, 44}) == nullptr);
}

TEST_CASE("a loud signal gathers its shadows, but not a second signal whose track crosses it") {
    const ScratchFolder folder;
    const Findings findings({.result = folder.write("r", result_with("100.00001 1 0.5 0 80 40 40\n"
                                                                     "100 1 0.5 0 100 50 50\n"
                                                                     "100.0002 1 0.5 -5e-11 15 9 9\n"
                                                                     "100.004 1 0.5 -1e-9 30 17 17\n"
                                                                     "100 4 -0.5 0 20 12 12\n"
                                                                     "100.05 1 0.5 0 7 5 5\n"))});
    std::vector<std::pair<std::size_t, std::size_t>> found;
    found.reserve(findings.clusters.size());
    for (const Cluster& cluster : findings.clusters) found.emplace_back(cluster.row, cluster.members);
    CHECK(found == decltype(found){{1, 3}, {3, 1}, {4, 1}, {5, 1}});
    CHECK(findings.notable_clusters().first == 3);
}

TEST_CASE("a notable candidate does not hide behind a quieter one that ranks higher") {
    const ScratchFolder folder;
    const Findings findings(
        {.result = folder.write("r", result_with("100 1 0.5 0 10 6 6\n100 1 0.5 0 12 5 8\n",
                                                 "%% candidates selected by <2F_H1> as toplist statistic\n"))});
    CHECK(findings.clusters.front().row == 0);
    CHECK(findings.notable_clusters().first == 1);
}

TEST_CASE("report writes a page and a table of clusters", "[linux]") {
    const ScratchFolder folder;
    // At the ecliptic's pole there is no Doppler shift. The second candidate spins down through the line.
    folder.write("<i>.dat", result_with("100 4.7124 1.1617 0 50 26 27\n100.505 4.7124 1.1617 -1e-9 40 20 21\n"
                                        "100.503 4.7124 1.1617 0 30 55 4\n",
                                        "%% fallback: <script>a</script>\n%% argv[1]: '--<u>=\"><img src=x>'\n"));
    folder.write("lines", "100.5 0.001 </div><script>\n");
    REQUIRE(run_cwsearch({"report", "<i>.dat", "--lines=lines", "--clusters=c"}, folder.path()).exit_code == 0);
    const std::string page = folder.read("<i>.dat.html");
    CHECK_THAT(page, Mentions("3 clusters stand out") && Mentions("1 of them shows no sign") &&
                         Mentions("crosses 100.5 Hz") && Mentions("louder in H1 alone") &&
                         Mentions("Fallback: &#60;script&#62;"));
    for (const std::string markup : {"<script", "<img", "<u>", "<i>", "http:", "https:"})
        CHECK_THAT(page, !Mentions(markup));

    const Result clusters = read_result(folder / "c");
    REQUIRE(clusters.rows() == 3);
    for (std::size_t row = 0; row < 3; ++row) {
        CHECK(clusters.at(row, *clusters.column("line")) == (row == 1 ? 100.5 : 0));
        CHECK(clusters.at(row, *clusters.column("onedetector")) == (row == 2 ? 1 : 0));
    }
    CHECK_THAT(clusters.at(0, *clusters.column("log10FAP")), WithinAbs(6 + std::log10(gsl_cdf_chisq_Q(500, 40)), 1e-4));
}

TEST_CASE("report neither guesses nor overwrites") {
    const ScratchFolder folder;
    const std::string text = read_file(stored("results/gct.dat"), "sample");
    folder.write("r", text);
    folder.write("lines", "100\n");
    const auto report = [&](std::vector<std::string> options) {
        options.insert(options.begin(), {"report", "r"});
        return run_cwsearch(options, folder.path());
    };
    CHECK_THAT(report({}).errors, Mentions("Add --templates."));
    CHECK_THAT(folder.read("r.html"), !Mentions("False-alarm<br>"));
    CHECK_THAT(report({"--templates=36063"}).errors, Mentions("1 cluster stands out"));
    CHECK_THAT(report({"--lines=lines"}).errors, Mentions("error: --lines needs") && Mentions("--start and --end"));
    for (const std::string option : {"--output=./r", "--clusters=r", "--clusters=r.html"})
        CHECK(report({option}).exit_code == int(ExitCode::usage));
    CHECK(folder.read("r") == text);
}

TEST_CASE("the page is small for any number of candidates") {
    std::mt19937 random(1);
    const auto unit = [&] { return std::uniform_real_distribution(0.0, 1.0)(random); };
    const ScratchFolder folder;
    for (const std::size_t count : {0, 1, 100'000}) {
        std::string rows;
        for (std::size_t row = 0; row < count; ++row)
            rows += fmt::format("{} {} {} {} {} {} 5\n", 100 + unit(), 6 * unit(), unit(), -1e-9 * unit(), 8 + unit(),
                                9 * unit());
        const Findings findings({.result = folder.write("r", result_with(rows))});
        std::size_t members = 0;
        for (const Cluster& cluster : findings.clusters) members += cluster.members;
        CHECK(members == count);
        const std::string page = report_page(findings, 20);
        CHECK(page.size() < 600'000);
        CHECK_THAT(page, Mentions(count == 0 ? "holds no candidate" : "Nothing stands out") && !Mentions("nan%"));
    }
}
