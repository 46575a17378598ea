// `cwsearch search` as a user runs it.
#include "cwsearch/result.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <set>

namespace cwsearch::testing {
namespace {

/// The stored small search, with its SFTs.
class SmallSearch {
public:
    SmallSearch() {
        std::filesystem::copy(stored("search"), folder.path());
        REQUIRE(run_cwsearch({"simulate", "@data.cfg"}, folder.path()).exit_code == 0);
    }

    Outcome run(std::vector<std::string> options) const {
        options.insert(options.begin(), {"search", "@search.cfg", "--fnameout=out"});
        return run_cwsearch(options, folder.path());
    }

    std::set<std::string> files() const {
        std::set<std::string> names;
        for (const auto& file : std::filesystem::directory_iterator(folder.path()))
            names.insert(file.path().filename());
        return names;
    }

    /// The run ends with one line that has these words, and leaves no file behind.
    void expect_error(std::vector<std::string> options, ExitCode code, const std::vector<std::string>& words) const {
        const std::set<std::string> before = files();
        const Outcome outcome = run(std::move(options));
        INFO(outcome.errors);
        CHECK(outcome.exit_code == int(code));
        const std::size_t start = outcome.errors.find("cwsearch: error: ");
        REQUIRE(start != std::string::npos);
        const std::string error = outcome.errors.substr(start);
        CHECK(std::ranges::count(error, '\n') == 1);
        for (const std::string& word : words) CHECK_THAT(error, Mentions(word));
        CHECK(files() == before);
    }

    static constexpr const char* h1 = "H-200_H1_1800SFT_mfdv5-1238166018-360000.sft";
    ScratchFolder folder;
};

TEST_CASE("a search gives HierarchSearchGCT's columns, grid, order and statistics") {
    const SmallSearch search;
    const Outcome outcome = search.run({"--stats-json=stats.json"});
    REQUIRE(outcome.exit_code == 0);
    CHECK_THAT(outcome.errors, Mentions("Loudest candidate: 250.000000000 Hz") && Mentions("Wrote 'out'"));
    CHECK(outcome.errors.find('\r') == std::string::npos);
    CHECK_THAT(search.folder.read("stats.json"), Mentions("\"templates\": 216") && Mentions("\"peak_host_bytes\""));

    const Result ours = read_result(search.folder / "out");
    const Result theirs = read_result(stored("search/lalpulsar.dat"));
    REQUIRE(ours.columns == theirs.columns);
    REQUIRE(ours.rows() == theirs.rows());
    for (std::size_t column = 0; column < ours.columns.size(); ++column) {
        const std::string& name = ours.columns[column];
        INFO(name);
        double squares = 0;
        double size = 0;
        int equal = 0;
        for (std::size_t row = 0; row < ours.rows(); ++row) {
            // These columns are of the loudest segment, which near-ties may change.
            const std::size_t loudest = *ours.column("lseg");
            if (name.starts_with("2Fl_") && ours.at(row, loudest) != theirs.at(row, loudest)) continue;
            squares += std::pow(ours.at(row, column) - theirs.at(row, column), 2);
            size += std::pow(theirs.at(row, column), 2);
            equal += ours.at(row, column) == theirs.at(row, column);
        }
        const double error = std::sqrt(squares / 216);
        size = std::sqrt(size / 216);
        if (column <= *ours.column("nc"))
            CHECK(error <= 1e-12 * size);
        else if (name.ends_with("seg"))
            CHECK(equal > 0.9 * 216);
        else
            CHECK(error < (name.starts_with("log10") ? 0.25 : 0.02 * size));
    }
}

TEST_CASE("a search has the plan that it had before, so that checkpoints resume") {
    const SmallSearch search;
    REQUIRE(search.run({"--FreqBand=0.1", "--f1dotBand=1e-9", "--nCand1=1"}).exit_code == 0);
    CHECK(read_result(search.folder / "out").field("plan fingerprint").value_or("") == "9952d425319fb813");
}

TEST_CASE("each SortToplist mode writes its files, which hold the head of the full list") {
    const SmallSearch search;
    using Files = std::vector<std::pair<std::string, std::string>>;
    const std::pair<std::string, std::string> transient_line{"out-BSGLtL", "log10BSGLtL"};
    const std::pair<std::string, std::string> transient{"out-BtSGLtL", "log10BtSGLtL"};
    const std::vector<Files> modes{{{"out", "<2F>"}},
                                   {{"out", "nc"}},
                                   {{"out", "log10BSGL"}},
                                   {{"out", "<2F>"}, {"out-BSGL", "log10BSGL"}},
                                   {{"out", "log10BSGLtL"}},
                                   {{"out", "log10BtSGLtL"}},
                                   {{"out", "log10BSGL"}, transient_line, transient},
                                   {{"out", "<2F>"}, transient_line, transient}};
    const auto highest_first = [&](const std::string& file, const std::string& column) {
        const Result result = read_result(search.folder / file);
        std::vector<double> values(result.rows());
        for (std::size_t row = 0; row < result.rows(); ++row)
            values[row] = result.at(row, result.column(column).value());
        std::ranges::sort(values, std::greater());
        return values;
    };
    for (std::size_t mode = 0; mode < modes.size(); ++mode) {
        INFO("mode " << mode);
        const std::string maxima = mode == 1 ? "--getMaxFperSeg=false" : "--getMaxFperSeg";
        REQUIRE(search.run({maxima, "--peakThrF=12", "--fnameout=all"}).exit_code == 0);
        REQUIRE(
            search.run({maxima, "--peakThrF=12", "--nCand1=30", "--SortToplist=" + std::to_string(mode)}).exit_code ==
            0);
        for (const auto& [file, column] : modes[mode]) {
            std::vector<double> expected = highest_first("all", column);
            REQUIRE(expected.front() > expected.back());
            expected.resize(30);
            CHECK(highest_first(file, column) == expected);
        }
    }
}

TEST_CASE("bad options get one clear error") {
    const SmallSearch search;
    search.expect_error({"--FreqBnad=1"}, ExitCode::usage, {"FreqBnad", "FreqBand"});
    search.expect_error({"--dFreq=0"}, ExitCode::usage, {"--dFreq above 0"});
    search.expect_error({"--df1dot=0"}, ExitCode::usage, {"--df1dot above 0"});
    search.expect_error({"--dFreq=1e-30"}, ExitCode::usage, {"larger step"});
    search.expect_error({"--f3dotBand=1e-25", "--df3dot=1e-25"}, ExitCode::usage, {"--gammaRefine=1"});
    search.expect_error({"--oLGX=1"}, ExitCode::usage, {"--oLGX", "H1,L1"});
    search.expect_error({"--DataFiles1=H*.sft"}, ExitCode::usage, {"--computeBSGL", "only H1"});
    search.expect_error({"--computeBSGL=no", "--SortToplist=2"}, ExitCode::usage, {"SortToplist", "--computeBSGL"});
    search.expect_error({"--stats-json=./out"}, ExitCode::usage, {"two outputs"});
    search.expect_error({"--refTime=1"}, ExitCode::input, {"needs SFTs from"});
}

TEST_CASE("an unwritable output is reported before any data are read") {
    const SmallSearch search;
    for (const std::string option :
         {"--fnameout=no/such/out", "--fnameChkPoint=no/such/out", "--stats-json=no/such/out"})
        search.expect_error({option, "--DataFiles1=missing.sft"}, ExitCode::output, {"no/such/out"});
}

TEST_CASE("data that do not cover the search get one clear error") {
    const SmallSearch search;
    search.expect_error({"--Freq=251"}, ExitCode::input, {"needs SFTs from 250.9", "covers 249.6000 to 250.4000 Hz"});
    search.expect_error({"--minStartTime1=1300000000"}, ExitCode::input, {"1300000000"});

    std::string options = search.folder.read("search.cfg");
    options.erase(options.find("tStack"), options.find("gridType1") - options.find("tStack"));
    search.folder.write("search.cfg", options + "segmentList=segments.txt\n");
    search.folder.write("segments.txt", "1238166018 1238266018\n1239000000 1239100000\n");
    search.expect_error({}, ExitCode::input, {"segments.txt", "2", "no SFT starts in this segment"});
    search.folder.write("segments.txt", "1238166018 1238256018 25 99\n");
    search.expect_error({}, ExitCode::input, {"expects 99 SFTs", "has 100"});

    // The ephemeris is needed only for a signal, so noise can be made at any time.
    REQUIRE(run_cwsearch({"simulate", "--IFOs=H1,L1", "--sqrtSX=1", "--startTime=500000000", "--duration=3600",
                          "--fmin=249.6", "--Band=0.8", "--outSFTdir=.", "--outLabel=early"},
                         search.folder.path())
                .exit_code == 0);
    search.folder.write("segments.txt", "500000000 500003600\n");
    search.expect_error({"--DataFiles1=*early*"}, ExitCode::input, {"ephemeris"});
}

TEST_CASE("damaged SFTs get one clear error") {
    const SmallSearch search;
    std::string bytes = search.folder.read(SmallSearch::h1);
    std::vector<std::string> options;
    std::string words = SmallSearch::h1;
    SECTION("truncated") { bytes.resize(bytes.size() - 100); }
    SECTION("corrupt") { bytes[bytes.size() - 100] ^= 1; }
    SECTION("not a number") {
        const float nan = std::numeric_limits<float>::quiet_NaN();
        std::memcpy(&bytes[bytes.size() - 720 * 8], &nan, sizeof nan);
        options = {"--skip-crc"};
    }
    SECTION("duplicate") { search.folder.write("copy.sft", bytes); }
    SECTION("of another length") {
        REQUIRE(run_cwsearch({"simulate", "@data.cfg", "--IFOs=V1", "--sqrtSX=1", "--Tsft=900", "--duration=9000"},
                             search.folder.path())
                    .exit_code == 0);
        words = "900";
    }
    search.folder.write(SmallSearch::h1, bytes);
    search.expect_error(options, ExitCode::input, {words});
}

}  // namespace
}  // namespace cwsearch::testing
