#include "bench/follow_up_check.hpp"
#include "bench/workloads.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <csignal>

namespace cwsearch::testing {
namespace {

std::string stored_record(std::string_view backend, std::string_view device, std::string_view tasks,
                          std::string_view seconds) {
    return fmt::format(R"({{"format": "cwsearch bench 1", "version": "1.2.3", "size": "full", "results": [
        {{"workload": "vela", "backend": "{}", "device": "{}", "driver": "D", "threads": 8, "tasks": {},
          "templates": 1e11, "median_seconds": {}}}]}})",
                       backend, device, tasks, seconds);
}

/// The number after `key` in JSON text.
double number_after(const std::string& json, const std::string& key) {
    const std::size_t place = json.find('"' + key + "\": ");
    REQUIRE(place != std::string::npos);
    return std::stod(json.substr(place + key.size() + 4));
}

TEST_CASE("Stored timings are ranked by throughput, and their text stays text") {
    const ScratchFolder folder;
    folder.write("a.json", stored_record("cpu", R"(<script>\u001b[2J)", "1", "20"));
    folder.write("b.json", stored_record("cuda", "Card", "4", "8"));
    const Outcome outcome = run_cwsearch({"bench", "--compare", "a.json", "b.json"}, folder.path());
    REQUIRE(outcome.exit_code == 0);
    const std::vector<std::string> lines = split(outcome.output, "\n");
    CHECK(lines.at(0) == "vela, full");
    CHECK_THAT(lines.at(2), Mentions("b.json") && Mentions("Card") && Mentions("5.00e+10") && Mentions("100.0%"));
    CHECK_THAT(lines.at(3), Mentions("a.json") && Mentions("cpu x8") && Mentions("5.00e+09") && Mentions("10.0%"));
    CHECK_THAT(outcome.output, !Mentions("\033"));
    CHECK_THAT(folder.read("bench.html"),
               Mentions("width:100.00%") && Mentions("width:10.00%") && !Mentions("<script"));

    CHECK(run_cwsearch({"bench", "--compare", "a.json", "-o", "a.json"}, folder.path()).exit_code == 2);
    CHECK_THAT(folder.read("a.json"), Mentions("median_seconds"));
}

TEST_CASE("A bad record is refused by name") {
    const ScratchFolder folder;
    const std::string good = stored_record("cuda", "Card", "1", "2");
    for (const std::string& bytes :
         {std::string(), std::string("[]"), good.substr(0, 90), good + std::string(5 << 20, ' '),
          std::string(500'000, '[') + std::string(500'000, ']'), stored_record("cuda", "\xff", "1", "2"),
          stored_record("cuda", "Card", "1", "0"), stored_record("cuda", "Card", "1", "1e999"),
          stored_record("cuda", "Card", "\"1\"", "2")}) {
        folder.write("bad.json", bytes);
        const Outcome outcome = run_cwsearch({"bench", "--compare", "bad.json"}, folder.path());
        CHECK(outcome.exit_code == 3);
        CHECK_THAT(outcome.errors, Mentions("cannot use 'bad.json'"));
        CHECK(!exists(folder / "bench.html"));
    }
}

TEST_CASE("Workloads have the stated SFTs, which fill their segments from end to end without overlap") {
    for (const bench::Workload& workload : bench::workloads(bench::Size::full)) {
        const ScratchFolder folder;
        bench::write_workload(workload, folder.path());
        const NumberTable segments(folder / "segments.txt", "segment list", 2, 2, "start end");
        const NumberTable times(folder / "L1.timestamps", "timestamps", 2, 2, "seconds nanoseconds");
        CHECK(segments.rows() == std::size_t(workload.schedule.segments));
        CHECK(segments.integer(segments.rows() - 1, 1) - segments.integer(0, 0) == workload.schedule.span);
        REQUIRE(times.rows() == std::size_t(workload.livingston_sfts));
        std::size_t row = 0;
        for (std::size_t segment = 0; segment < segments.rows(); ++segment) {
            std::int64_t end = segments.integer(segment, 0);
            REQUIRE(times.integer(row, 0) == end);
            for (; row < times.rows() && times.integer(row, 0) < segments.integer(segment, 1); ++row) {
                REQUIRE(times.integer(row, 0) >= end);
                end = times.integer(row, 0) + 1800;
            }
            CHECK(end == segments.integer(segment, 1));
        }
    }
}

TEST_CASE("A quick run reports its checked figures, and leaves only what was asked for") {
    const ScratchFolder folder, temporary;
    const std::vector<std::string> command{"bench",       "--backend=cpu", "--threads=1",    "--workloads=coherent",
                                           "--repeats=2", "--keep=kept",   "--json=run.json"};
    const Outcome outcome = run_cwsearch(command, folder.path(), {"TMPDIR=" + temporary.path().string()});
    INFO(outcome.output << outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    CHECK_THAT(outcome.output, Mentions("coherent on cpu") && Mentions("median of 2") && Mentions("Gpoints/s"));
    const std::string json = folder.read("run.json");
    // 1 Hz in steps of 5.787e-7 Hz, for each of 50 spin-downs.
    CHECK(number_after(json, "cells") == 50);
    CHECK_THAT(number_after(json, "templates"), WithinAbs(50 / 5.787e-7, 50));
    CHECK_THAT(number_after(json, "templates_per_second") * number_after(json, "median_seconds"),
               WithinRel(number_after(json, "templates"), 1e-9));
    const std::string select = json.substr(json.find("\"select\""));
    CHECK_THAT(number_after(select, "bytes_per_second") * number_after(select, "seconds"),
               WithinRel(sizeof(float) * number_after(json, "templates"), 0.05));
    CHECK(number_after(select, "ceiling") > 0);
    CHECK_THAT(json, Mentions("\"version\": \"" CWSEARCH_VERSION) && Mentions("\"failures\": []"));
    CHECK(is_empty(temporary.path()));
    CHECK(exists(folder / "kept/coherent/search.cfg"));
    CHECK_THAT(run_cwsearch({"bench", "--compare", "run.json"}, folder.path()).output, Mentions("coherent, quick"));
    CHECK_THAT(run_cwsearch(command, folder.path()).errors, Mentions("'kept/coherent' exists"));
}

TEST_CASE("A follow-up is timed by its candidates, and its outcomes are compared") {
    const ScratchFolder folder;
    const Outcome outcome = run_cwsearch(
        {"bench", "--backend=cpu", "--workloads=follow-up", "--repeats=2", "--keep=kept", "--json=run.json"},
        folder.path());
    INFO(outcome.output << outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    CHECK(number_after(folder.read("run.json"), "templates") == 50);
    CHECK_THAT(run_cwsearch({"bench", "--compare", "run.json"}, folder.path()).output, Mentions("follow-up, quick"));

    const std::filesystem::path kept = folder / "kept/follow-up";
    for (const std::string noise : {"1e-23", "1.1e-23"})
        REQUIRE(
            run_cwsearch({"follow-up", "toplist.dat", "--backend=cpu", "--assumeSqrtSX=" + noise, "-o", noise}, kept)
                .exit_code == 0);
    CHECK_THROWS_WITH(bench::require_same_outcomes(kept / "1e-23.dropped", kept / "1.1e-23.dropped"),
                      Mentions("another 2F"));
}

TEST_CASE("An interrupted run removes its files") {
    const ScratchFolder temporary;
    Process process(cwsearch_command({"bench", "--backend=cpu", "--workloads=coherent", "--size=full"}), ".",
                    {"TMPDIR=" + temporary.path().string()});
    REQUIRE(process.wait_until([&] { return !is_empty(temporary.path()); }));
    process.signal(SIGINT);
    CHECK(process.wait().exit_code == 6);
    CHECK(is_empty(temporary.path()));
}

}  // namespace
}  // namespace cwsearch::testing
