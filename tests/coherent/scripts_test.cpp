// What LALPulsar's scripts ask of the three verbs, and results that are searched again.
#include "real_data/lab.hpp"
#include "support/files.hpp"

#include <set>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

const std::string two_days = "simulate -G 1300000000 --duration=172800 --fmin=99.8 --Band=0.4 --outSFTdir=. ";
const std::string star = "Alpha=1;Delta=0.5;Freq=100;f1dot=-1e-9;refTime=1300400000;h0=1e-24;cosi=1";
const std::string at_star = " --Alpha=1 --Delta=0.5 --Freq=100 --f1dot=-1e-9 --refTime=1300400000 ";
const std::string star_in_segments = " --DataFiles1=*.sft --assumeSqrtSX=1e-23 --tStack=43200 --skyRegion=(1,0.5) "
                                     "--Freq=100 --f1dot=-1e-9 --refTime=1300400000 ";
const std::string level_known = " --DataFiles=*.sft --assumeSqrtSX=1e-23 ";
const std::string star_orbit = " --orbitasini=0.3 --orbitPeriod=400000 --orbitTp=1300000000 ";

double loudest_two_f(const Result& result) { return std::ranges::max(column_of(result, "2F")); }

std::size_t different_values(const Result& result, std::string_view name) {
    const Column values = column_of(result, name);
    return std::set(values.begin(), values.end()).size();
}

}  // namespace

TEST_CASE("a result that is searched again finds its signal") {
    const bool binary = GENERATE(false, true);
    const Lab lab;
    const std::string orbit = binary ? star_orbit : "";
    lab.run(two_days + "-I H1 --injectionSources={" + star +
            (binary ? ";orbitasini=0.3;orbitPeriod=400000;orbitTp=1300000000}" : "}"));
    const double expected = loudest_two_f(lab.coherent(level_known + at_star + orbit));
    REQUIRE(expected > 100);
    const auto again = [&](const std::string& options = "") {
        return lab.coherent(level_known + "--gridType=6 --gridFile=first " + options);
    };
    const auto check_again = [&] { CHECK_THAT(loudest_two_f(again()), WithinRel(expected, 1e-3)); };

    lab.run("coherent --outputFstat=first" + level_known + at_star + orbit);
    check_again();
    lab.run("report first --clusters=clusters");
    std::filesystem::copy(lab / "out", lab / "second");
    for (const std::string list : {"second", "clusters"})
        CHECK_THAT(loudest_two_f(again("--gridFile=" + list)), WithinRel(expected, 1e-3));
    const Result earlier = again("--refTime=1300000000");
    CHECK_THAT(earlier.at(0, 0), WithinAbs(100.0004, 1e-12));
    CHECK_THAT(loudest_two_f(earlier), WithinRel(expected, 1e-3));

    const std::string text = read_file(lab / "first", "result");
    std::vector<std::string> lines = split(text, "\n");
    std::ranges::sort(lines, std::greater());
    std::string sorted;
    for (const std::string& line : lines) sorted += line + "\r\n";
    for (const std::string& edited : {sorted, text + text, text.substr(0, text.find("%DONE"))}) {
        lab.write("first", edited);
        check_again();
    }
    lab.write("first",
              text + read_file(lab / "out", "result") + "%% program: cwsearch 0.1.0 coherent\n%% reference time: 7\n");
    CHECK_THAT(lab.refusal(ExitCode::input, "coherent --gridType=6 --gridFile=first" + level_known),
               Mentions("differ in their"));

    lab.run("search -o first" + star_in_segments + orbit);
    check_again();
    lab.run("report first --clusters=clusters");
    std::filesystem::rename(lab / "clusters", lab / "first");
    check_again();

    lab.write("first", "%% cmdline: lalpulsar_ComputeFstatistic_v2" + orbit +
                           " --outputFstat=\"first\"\n%% Pulsar-params refTime = 1300400000\n%% columns:\n"
                           "%% freq alpha delta f1dot f2dot f3dot 2F\n100 1 0.5 -1e-09 0 0 1.2\n%DONE\n");
    check_again();

    const std::string program = "%% argv[0]: 'lalpulsar_HierarchSearchGCT'\n";
    const std::string rows = "%% columns:\n%% freq alpha delta f1dot f2dot nc <2F>\n100 1 0.5 -1e-09 0 4 6.1\n%DONE\n";
    lab.write("first", program + "%% argv[1]: '--refTime'\n%% argv[2]: '1300400000'\n" + rows);
    CHECK_THAT(loudest_two_f(again(orbit)), WithinRel(expected, 1e-3));
    lab.write("first", program + rows);
    CHECK_THAT(lab.refusal(ExitCode::usage, "coherent --gridType=6 --gridFile=first" + level_known),
               Mentions("--refTime"));
    CHECK_THAT(loudest_two_f(again(orbit + " --refTime=1300400000")), WithinRel(expected, 1e-3));
}

TEST_CASE("search covers all of the data, and the top of each range") {
    const Lab lab;
    lab.run(two_days + "-I H1 --injectionSources={" + star + "}");
    CHECK(lab.search(star_in_segments).field("SFTs") == "96");
    CHECK(lab.search(star_in_segments + "--nStacksMax=3").field("SFTs") == "72");

    const std::string all =
        star_in_segments + "--dFreq=1e-5 -n 10000 --gammaRefine=1 --gamma2Refine=1 --refTime=1300086400 ";
    for (const auto& [steps, values] : {std::pair{0.4, 1U}, {0.5, 1U}, {0.98, 2U}, {2.0, 3U}, {2.6, 4U}}) {
        CAPTURE(steps);
        CHECK(different_values(lab.search(all + fmt::format("--df2dot=1e-15 --f2dotBand={}e-15", steps)), "f2dot") ==
              values);
        CHECK(different_values(lab.search(all + fmt::format("--df3dot=1e-20 --f3dotBand={}e-20", steps)), "f3dot") ==
              values);
        CHECK(different_values(lab.search(all + star_orbit + fmt::format("--dorbitArgp=1 --orbitArgpBand={}", steps)),
                               "argp") == values);
    }
    const Result eccentric = lab.search(all + star_orbit + "--orbitasini=1e-4 --orbitEccBand=0.9 --dorbitEcc=0.55");
    CHECK(different_values(eccentric, "ecc") == 3);
    CHECK(std::ranges::max(column_of(eccentric, "ecc")) == 0.9);
    CHECK(lab.search(all + "--f1dot=0 --f1dotBand=-1e-9 --df1dot=5e-10").values ==
          lab.search(all + "--f1dotBand=1e-9 --df1dot=5e-10").values);
}

TEST_CASE("coherent makes the noise that simulate would write") {
    const Lab lab;
    std::string times;
    for (int index = 0; index < 20; ++index) times += fmt::format("{} 0\n", 1300000000 + 2000 * index);
    std::filesystem::create_directory(lab / "work");
    lab.write("work/times", times);
    const std::string noise = " --IFOs=L1,I1,E1 --Tsft=900 --randSeed=5 ";
    lab.run("simulate --sqrtSX=1e-23,2e-23,3e-23 --timestampsFiles=work/times --fmin=99 --Band=2 -n . -l log" + noise);
    const std::string search =
        at_star + "--FreqBand=0.01 --outputSingleF --minStartTime=1300002000 --transient-WindowType=none ";
    const Result from_files = lab.coherent(search + "--DataFiles=*.sft");
    CHECK(from_files.field("detectors") == "E1,I1,L1");
    const std::string made =
        "coherent --injectSqrtSX=1e-23,2e-23,3e-23 --timestampsFiles=times -w work --outputFstat=made" + search + noise;
    lab.run(made + "--outputTiming=timing");
    CHECK(read_result(lab / "work/made").values == from_files.values);
    CHECK_THAT(read_file(lab / "work/timing", "timing"), Mentions("NSFTs") && Mentions("\n      57 "));

    CHECK_THAT(lab.refusal(ExitCode::usage, made + "--DataFiles=../*.sft"), Mentions("either"));
    CHECK_THAT(lab.refusal(ExitCode::usage, made + "--randSeed=0 --shard=0/2"), Mentions("same noise"));
    CHECK_THAT(lab.refusal(ExitCode::usage, made + "--transient_WindowType=box"), Mentions("rect"));
    CHECK_THAT(lab.refusal(ExitCode::usage, made + "--transient-tau=86400"), Mentions("rect or exp"));
    CHECK_THAT(lab.refusal(ExitCode::usage, made + "-w absent"), Mentions("folder that exists"));
    CHECK_THAT(lab.refusal(ExitCode::usage, made + "--injectSqrtSX=1 --IFOs=H1,L1,V1,K1,I1,E1,E2"),
               Mentions("at most 6"));

    lab.write("work/options", "Dterms=8\n");
    CHECK_THAT(lab.refusal(ExitCode::usage, made + "@work/options --outputFstat=options"),
               Mentions("replace an input"));

    lab.run("simulate @log -n work");
    CHECK(lab.coherent(search + "--DataFiles=work/*.sft").values == from_files.values);
}

TEST_CASE("an ephemeris is sought as LALPulsar seeks it") {
    const Lab lab;
    const std::string command = two_days + "-I H1 --duration=1800 --ephemEarth=";
    lab.run(command + "earth00-40-DE405.dat");
    std::filesystem::create_directory(lab / "tables");
    lab.write("tables/mine.dat.gz", "no table");
    std::vector<std::string> words = split(command + "mine.dat", " ");
    words.insert(words.begin(), CWSEARCH_BINARY_DIR "/cwsearch");
    CHECK_THAT(Process(words, lab.path(), {"LAL_DATA_PATH=absent:tables"}).wait().errors,
               Mentions("tables/mine.dat.gz"));
}
