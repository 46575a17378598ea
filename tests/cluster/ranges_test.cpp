// The verbs around a search, for a search by ranges.
#include "cluster/small_search.hpp"
#include "cwsearch/result.hpp"

#include <fmt/ranges.h>

#include <map>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

const Words ranges_data = split("search --DataFiles1=*.sft --tStack=7200 --backend=cpu --threads=1", " ");
const Words ranges_search = ranges_data + split("--mean-mismatch=0.3 --Freq=100 --FreqBand=2.5", " ");
const Words small_region{"--skyRegion=(1,0.2),(1.3,0.2),(1.3,0.5)", "--f1dot=-2e-8", "--f1dotBand=2e-8"};
const Words ranges_coherent = split(
    "coherent --DataFiles=*.sft --Alpha=1 --Delta=0.2 --Freq=100 --FreqBand=0.002 --backend=cpu --threads=1", " ");
const Words two_spin_downs{"--f1dot=-1e-8", "--f1dotBand=1e-8", "--f2dotBand=2e-12"};

double number_in(const Result& result, std::string_view field) { return std::stod(result.field(field).value()); }

void check_by_recomputing(const Words& command, const std::string& file) {
    SmallSearch::run({"compare", "--check", file,
                      fmt::format("--{}={}", command[0], fmt::join(command.begin() + 1, command.end(), " "))});
}

}  // namespace

TEST_CASE_METHOD(SmallSearch, "Ranges that cannot be searched are refused, with the conflict or the cost") {
    const auto [options, words] = GENERATE(table<std::string, std::string>({
        {"--mean-mismatch=0.01", "0.02 to 0.7"},
        {"--mean-mismatch=0.8", "0.02 to 0.7"},
        {"--dFreq=1e-5", "--dFreq"},
        {"--gammaRefine=3", "--gammaRefine"},
        {"--gridType1=0", "--gridType1"},
        {"--template-list=list", "--template-list"},
        {"--numSkyPartitions=4", "shards"},
        {"--loudestTwoFPerSeg", "steps"},
        {"--spindownAge=300", "in seconds"},
        {"--spindownAge=1e10 --f1dotBand=1e-9", "--f1dotBand"},
        {"--spindownAge=1e10 --minBraking=1", "--minBraking"},
        {"--orbitasini=1", "--orbitPeriod"},
        {"--orbitasini=1 --orbitPeriod=1e5 --orbitEccBand=1", "--orbitEcc"},
        {"--orbitasini=1 --orbitPeriod=1e5 --orbitTasc=1e9 --orbitTp=1e9", "--orbitTasc"},
        {"--f2dotBand=1e-3 --f3dotBand=1e-3", "templates"},
    }));
    CHECK_THAT(error_message(ExitCode::usage, [&, more = split(options, " ")] { run(ranges_search + more); }),
               Mentions(words));
}

TEST_CASE_METHOD(SmallSearch, "Shards of a search by ranges merge into its result, which is valid and in its bands") {
    const Words command =
        ranges_search + small_region + Words{"--toplist-band=0.3", "--nCand1=7", "--recalcToplistStats"};
    run(command + Words{"-o", "whole"});
    run_shards(command + Words{"-o", "merged"}, 2);
    run({"merge", "merged.shard-0-of-2", "merged.shard-1-of-2", "-o", "merged"});
    CHECK(without_options(folder.read("merged")) == without_options(folder.read("whole")));
    check_by_recomputing(command, "merged");
    run({"report", "merged"});

    const Result result = read_result("merged");
    CHECK(number_in(result, "mean mismatch") <= 0.3);
    std::map<int, int> rows;
    for (const double frequency : result.column_values("freq")) ++rows[std::min(int((frequency - 100) / 0.3), 8)];
    CHECK(rows.size() == 9);
    for (const auto& [band, count] : rows) CHECK(count == 7);
}

TEST_CASE_METHOD(SmallSearch, "Each row of a search by ranges leads back to its template") {
    const std::string ranges = GENERATE(
        "--skyRegion=allsky --f1dot=-2e-9 --f1dotBand=2e-9 --refTime=1368000000", "--skyRegion=(1,1) --spindownAge=1e9",
        "--skyRegion=(1,1) --orbitasini=0.1 --orbitasiniBand=0.05 --orbitPeriod=1e5 --orbitTasc=1368975618 "
        "--orbitTascBand=9000 --orbitArgp=1 --orbitEcc=0.1");
    const Words command =
        ranges_data + split("--mean-mismatch=0.1 --FreqBand=0.01 --nCand1=200", " ") + split(ranges, " ");
    run(command + Words{"-o", "out"});
    check_by_recomputing(command, "out");
}

TEST_CASE_METHOD(SmallSearch, "A coherent search by ranges gives every template once, with its own 2F") {
    const Words command =
        ranges_coherent + GENERATE(two_spin_downs + Words{"--mean-mismatch=0.2"},
                                   two_spin_downs + Words{"--gridType=8", "--metricMismatch=0.3"},
                                   Words{"--gridType=9", "--metricMismatch=0.3", "--spindownAge=1e10"});
    const Words everything = command + Words{"--outputFstat=all", "--outputFstatHist=histogram"};
    run(everything);
    const Result all = read_result("all");
    REQUIRE(double(all.rows()) == number_in(all, "templates"));
    check_by_recomputing(everything, "all");

    run(command + Words{"--outputFstat=top", "--FracCandidatesToKeep=0.01"});
    std::vector<double> values = all.column_values("2F");
    std::ranges::sort(values, std::greater());
    values.resize((all.rows() + 99) / 100);
    CHECK(read_result("top").column_values("2F") == values);
}

TEST_CASE_METHOD(SmallSearch, "The header gives what a grid of frequencies loses") {
    // Over ten days, offsets of up to 0.4 bins keep the mean of sinc^2 over them, which is 0.8465.
    std::string starts;
    for (int sft = 0; sft < 480; ++sft) starts += fmt::format("{}\n", 1368975618 + 1800 * sft);
    folder.write("starts", starts);
    run(split("coherent --injectSqrtSX=1e-23 --IFOs=H1 --timestampsFiles=starts --randSeed=1 --Alpha=1 --Delta=0.2 "
              "--Freq=100 --FreqBand=1e-3 --outputFstat=out --backend=cpu",
              " ") +
        Words{fmt::format("--dFreq={}", 0.8 / 864000)});
    CHECK_THAT(number_in(read_result("out"), "mean mismatch"), WithinAbs(1 - 0.8465 * 0.994, 0.025));
}
