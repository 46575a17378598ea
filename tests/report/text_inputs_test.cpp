// The forms of text file that LALPulsar and analysts write, as the program reads them.
#include "analysis/known_lines.hpp"
#include "bank/sky/layers.hpp"
#include "data/sft/file_patterns.hpp"
#include "data/simulate/timestamps.hpp"
#include "formats/results/result_reader.hpp"
#include "support/program.hpp"

#include <fmt/format.h>

#include <algorithm>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

/// 40 SFTs from GPS 1300000000.
struct TwentyHours : ScratchFolder {
    TwentyHours() {
        REQUIRE(run_cwsearch({"simulate", "--IFOs=H1", "--startTime=1300000000", "--duration=72000", "--fmin=79.8",
                              "--Band=0.4", "--sqrtSX=1e-23", "--randSeed=7", "--outSFTdir=."},
                             path())
                    .exit_code == 0);
    }

    Outcome search(const std::string& segments, const std::string& sky = "{2.1 -0.3}") const {
        return run_cwsearch({"search", "--DataFiles1=list:{*.sft}", "--segmentList=" + segments, "--gridType1=3",
                             "--skyGridFile=" + sky, "--Freq=80", "--FreqBand=0.001", "--dFreq=1e-5", "--nCand1=20",
                             "--fnameout=out"},
                            path());
    }

    void shell(const std::string& command) const {
        REQUIRE(Process({"sh", "-c", command}, path()).wait().exit_code == 0);
    }
};

constexpr const char* two_segments = "{1300000000 1300036000; 1300036000 1300072000}";

}  // namespace

TEST_CASE("a segment list gives the same search in every layout") {
    const TwentyHours data;
    REQUIRE(data.search(two_segments).exit_code == 0);
    const Result wanted = read_result(data / "out");
    CHECK(wanted.field("segments") == "2");
    CHECK(wanted.field("SFTs") == "40");
    for (const char* text :
         {"1300000000 1300036000 20; 1300036000 1300072000 20 # count\n",
          "1300000000 1300036000 10.0 20\n1300036000 \\\n1300072000 10.0 20\n",
          "1300000000 1300036000 36000\n1300036000 1300072000 36000\n",
          "# seg start stop duration\n 0 1300000000 1300036000 36000\n 1 1300036000 1300072000 36000\n",
          "1 1300000000 1300036000\n2 1300036000 1300072000\n",
          "1300000000 1300036000 first night\n1300036000 1300072000\n",
          "Hours,GPS start,GPS end\n10,1300000000,1300036000\n10,1300036000,1300072000\n"}) {
        INFO(text);
        data.write("list", text);
        REQUIRE(data.search("list").exit_code == 0);
        CHECK(read_result(data / "out").values == wanted.values);
    }
    CHECK_THAT(data.search("{1300000000 1300036000 10}").errors, Mentions("expects 10 SFTs") && Mentions("duration"));
    CHECK_THAT(data.search("{1 1300000000 1300036000 20}").errors, Mentions("index start end duration"));
}

TEST_CASE("a sky grid may be in braces, compressed, continued or annotated") {
    const TwentyHours data;
    data.write("rows", "2.1 -0.3; 2.2\\\n -0.4 # 1 1; 1 1\n");
    data.write("notes", "2.1 -0.3 7 Vela\n2.2 -0.4\n");
    data.shell("echo 2.1 -0.3 | gzip > joined.gz; echo 2.2 -0.4 | gzip >> joined.gz; head -c 20 joined.gz > cut.gz");
    for (const std::filesystem::path& name :
         {{"{ 2.1 -0.3; 2.2 -0.4; }"}, data / "rows", data / "notes", data / "joined.gz"}) {
        const std::vector<SkyPosition> points = read_sky_grid(name);
        REQUIRE(points.size() == 2);
        CHECK((points[0].alpha == 2.1 && points[1].delta == -0.4));
    }
    CHECK_THAT(error_message(ExitCode::input, [&] { read_sky_grid(data / "cut.gz"); }), Mentions("gzip"));
    CHECK_THAT(error_message(ExitCode::input, [&] { read_sky_grid("{1 1 deg}"); }), Mentions("'deg'"));
}

TEST_CASE("timestamps are found among other columns") {
    const ScratchFolder folder;
    const std::vector wanted{GpsTime::from_seconds(1'300'000'000), GpsTime::from_seconds(1'300'001'800)};
    CHECK(read_timestamps("{1300000000 0; 1300001800 0}") == wanted);
    for (const char* text :
         {"1300000000;1300001800\n", "1300000000;0\n1300001800;0\n", "gps duration\n1300000000 1800\n1300001800 1800\n",
          "Index,GPS start,Detector\n1,1300000000,H1\n2,1300001800,H1\n",
          "start;end\n1300000000;1300001800\n1300001800;1300003600\n", "detector,gps\nH1,1300000000\nH1,1300001800\n",
          "gps,,duration\ns,,s\n1300000000,,1800\n1300001800,,1800\n",
          "gps_s gps_ns note\n1300000000 0 a\n1300001800 0 b\n"})
        CHECK(read_timestamps(folder.write("t", text)) == wanted);
    CHECK_THAT(error_message(ExitCode::input, [] { read_timestamps("{1 1300000000 0}"); }), Mentions("which column"));
    CHECK_THAT(error_message(ExitCode::input, [] { read_timestamps("{start end; 1300000000 1300036000}"); }),
               Mentions("segment list"));
}

TEST_CASE("patterns take braces, sets and lists with semicolons") {
    const ScratchFolder folder;
    create_directory(folder / "run[1]");
    const std::string run = (folder / "run[1]").string();
    const std::vector wanted{folder.write("run[1]/H1.sft", ""), folder.write("run[1]/L1.sft", "")};
    folder.write("list", fmt::format("{0}/H1.sft; {0}/\\\nL1.sft\n", run));
    for (const std::string& patterns :
         {run + "/{H1,L1}.sft", run + "/[^V][0-9].sft", fmt::format("list:{{{0}/H*; {0}/L*}}", run),
          "list:" + (folder / "list").string()})
        CHECK(find_files(patterns, "SFT file") == wanted);
    CHECK_THAT(error_message(ExitCode::input, [&] { find_files(run + "/{H1,V1}*", "SFT file"); }), Mentions("V1*"));
}

TEST_CASE("a row of five numbers is a run of harmonics") {
    const KnownLines lines(
        std::array<std::filesystem::path, 1>{"{0.0 20.0 10 0.05 0.05 /*comb*/; 123.4 0.0 1 0.2 0.3 /*one*/}"});
    CHECK(lines.all().size() == 11);
    CHECK(lines.comment(*lines.overlapping({80.04, 80.04})) == "comb");
    CHECK(lines.comment(*lines.overlapping({123.69, 123.69})) == "one");
    for (const double clean : {80.06, 123.19, 200.0}) CHECK(lines.overlapping({clean, clean}) == nullptr);
}

TEST_CASE("a sorted result keeps its header and rows") {
    const ScratchFolder folder;
    const auto sorted = [](std::vector<double> values) {
        std::ranges::sort(values);
        return values;
    };
    for (const char* name : {"results/format1.dat", "results/gct.dat", "results/cfs.dat"})
        for (const char* command : {"sort", "sort -k7 -g -r", "sort -k7,7g", "tac"}) {
            INFO(command << ' ' << name);
            const Result wanted = read_result(stored(name));
            const std::string text =
                Process({"sh", "-c", std::string(command) + " \"$0\"", stored(name)}, folder.path()).wait().output;
            const Result found = read_result(folder.write("sorted", text), EditedRows::accept);
            CHECK(starts_like_result(text));
            CHECK(found.columns == wanted.columns);
            CHECK(found.statistic == wanted.statistic);
            CHECK(found.fields.size() == wanted.fields.size());
            CHECK(std::ranges::equal(found.options, wanted.options, {}, &Result::Entry::value, &Result::Entry::value));
            CHECK(sorted(found.values) == sorted(wanted.values));
            CHECK_THAT(error_message(ExitCode::input,
                                     [&] { read_result(folder.write("two", text + text), EditedRows::accept); }),
                       Mentions("joined"));
        }
}
