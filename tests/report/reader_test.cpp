#include "formats/results/result_reader.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <fmt/format.h>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

std::string format_1_with(std::string_view old_text, std::string_view new_text) {
    std::string text = read_file(stored("results/format1.dat"), "sample");
    REQUIRE(text.find(old_text) != std::string::npos);
    for (std::size_t at = 0; (at = text.find(old_text, at)) != std::string::npos; at += new_text.size())
        text.replace(at, old_text.size(), new_text);
    return text;
}

}  // namespace

TEST_CASE("every later version reads result format 1") {
    const Result result = read_result(stored("results/format1.dat"));
    CHECK(result.program == "cwsearch 0.1.0 search");
    CHECK(result.statistic == "<2F>");
    CHECK(result.integrity == Integrity::verified);
    CHECK(result.field("templates") == "36063");
    CHECK(result.option("skyRegion") == "(1,0.5)");
    CHECK(result.columns.size() == 14);
    REQUIRE(result.rows() == 4);
    CHECK(result.at(0, *result.column("f1dot")) == -6.666666666667e-11);
    CHECK(result.at(3, *result.column("<2Fr_L1>")) == 92.818565);
}

TEST_CASE("LALPulsar's results are read") {
    const Result semicoherent = read_result(stored("results/gct.dat"));
    CHECK(semicoherent.program == "lalpulsar_HierarchSearchGCT");
    CHECK(semicoherent.integrity == Integrity::unrecorded);
    CHECK(semicoherent.option("f1dot") == "-2e-10");
    CHECK(semicoherent.option("n") == "4");
    CHECK(semicoherent.option("computeBSGL") == "true");
    CHECK(semicoherent.at(2, *semicoherent.column("<2F>")) == 182.002472);

    const Result unwritten = read_result(stored("results/gct-unwritten-columns.dat"));
    CHECK(unwritten.columns.size() == 7);
    CHECK(unwritten.at(2, *unwritten.column("<2F>")) == 182.002472);

    const Result coherent = read_result(stored("results/cfs.dat"));
    CHECK(coherent.program == "lalpulsar_ComputeFstatistic_v2");
    CHECK(coherent.option("DataFiles") == "*.sft");
    CHECK(coherent.field("Pulsar-params refTime") == "1238166018");
    CHECK(coherent.at(0, *coherent.column("2F")) == 774.006775);
}

TEST_CASE("line ends do not count as edits, but changed rows do") {
    const ScratchFolder folder;
    const Result resaved = read_result(folder.write("crlf", "\xef\xbb\xbf" + format_1_with("\n", "\r\n\r\n")));
    CHECK(resaved.integrity == Integrity::verified);
    CHECK(resaved.values == read_result(stored("results/format1.dat")).values);

    const auto filtered = folder.write("filtered", format_1_with("100.00999696", "% 100.00999696"));
    CHECK_THAT(error_message(ExitCode::input, [&] { read_result(filtered); }),
               Mentions("3 rows, but its header says 4"));
    CHECK(read_result(filtered, EditedRows::accept).integrity == Integrity::edited);
    const auto changed = folder.write("changed", format_1_with("188.341843", "188.341844"));
    CHECK_THAT(error_message(ExitCode::input, [&] { read_result(changed); }), Mentions("checksum"));
}

TEST_CASE("a damaged result gets an error that names the cause") {
    const ScratchFolder folder;
    const std::vector<std::array<std::string, 3>> faults{{"%DONE\n", "", "does not end with %DONE"},
                                                         {"%DONE\n", "%DONE\n%% program: x\n", "follows %DONE"},
                                                         {" 188.341843", "", "has 13 values"},
                                                         {"188.341843", "188,341843", "has 15 values"},
                                                         {"188.341843", "nan", "'nan' is not a finite number"},
                                                         {"188.341843", "1e999", "'1e999' is not a finite number"},
                                                         {"188.341843", "188.3-1", "'188.3-1' is not a finite number"},
                                                         {"188.341843", std::string(1, '\0'), "not plain text"},
                                                         {"188.341843", std::string(1 << 20, ' '), "limit of 1 MiB"},
                                                         {"format: 1", "format: 2", "Use a later cwsearch"},
                                                         {"%% columns:\n", "", "'%% columns:'"}};
    for (const auto& [old_text, new_text, message] : faults) {
        const auto file = folder.write("damaged", format_1_with(old_text, new_text));
        CHECK_THAT(error_message(ExitCode::input, [&] { read_result(file, EditedRows::accept); }), Mentions(message));
    }
    CHECK_THAT(error_message(ExitCode::input, [&] { read_result(folder.path()); }), Mentions("cannot read"));
}

TEST_CASE("inspect describes a result") {
    const Outcome outcome = run_cwsearch({"inspect", "--json", stored("results/format1.dat")});
    CHECK(outcome.exit_code == 0);
    CHECK_THAT(outcome.output, Mentions("\"checksum_verified\": true") && Mentions("\"rows\": 4"));
}
