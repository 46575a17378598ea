#include "cli/verb.hpp"
#include "support/program.hpp"

#include <csignal>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

Usage sample_usage(const std::string& operands = "") {
    return {"sample",
            "Does nothing.",
            operands,
            "cwsearch sample --Freq=50",
            {{"Grid",
              {{"Freq", "HZ", "Lowest frequency", "", 'f'},
               {"FreqBand", "HZ", "Band", "0.5"},
               {"f1dot", "HZ/S", "Spin-down", "0"},
               {"count", "N", "Count", "3", 'n'}}},
             {"Files", {{"data", "FILES", "Data"}, {"verbose", "", "Say more", "", 'V'}, {"log", "", "Log", "true"}}}},
            {{"frames", "Convert them to SFTs.", 'F'}}};
}

Options parsed(const std::vector<std::string>& arguments, const std::string& operands = "") {
    return {sample_usage(operands), arguments};
}

}  // namespace

TEST_CASE("every form of an option gives its value") {
    using Words = std::vector<std::string>;
    for (const Words& words : {Words{"--Freq=-2"},
                               {"--Freq", "-2"},
                               {"-f", "-2"},
                               {"-f-2"},
                               {"-f=-2"},
                               {"--freq=-2"},
                               {"--Freq=1", "--Freq=-2"}})
        CHECK(parsed(words).real("Freq") == -2);
    CHECK(parsed({"--FreqB=2"}).real("FreqBand") == 2);
    CHECK(parsed({}).real("FreqBand") == 0.5);
    CHECK_FALSE(parsed({}).given("FreqBand"));
    CHECK_FALSE(parsed({}).flag("verbose"));
    for (const Words& words : {Words{"--verbose"}, {"-V"}, {"--verb=YES"}, {"--verbose", "1"}})
        CHECK(parsed(words).flag("verbose"));
    for (const Words& words : {Words{"--log=False"}, {"--log=no"}, {"--log", "0"}})
        CHECK_FALSE(parsed(words).flag("log"));
    CHECK(parsed({"a", "--verbose", "1", "--", "--log", "@b"}, "FILE...").operands() == Words{"a", "1", "--log", "@b"});
    CHECK(parsed({"--nonsense", "-h"}).wants_help());
}

TEST_CASE("values are converted") {
    CHECK(parsed({"--data=96MiB"}).size("data") == 96 << 20);
    CHECK(parsed({"--data=1.5g"}).size("data") == 3ULL << 29);
    CHECK(parsed({"--data=a, {b,c},\"d,e\""}).list("data") == std::vector<std::string>{"a", "{b,c}", "d,e"});
    CHECK(parsed({"--data=1,2e-3"}).reals("data") == std::vector{1.0, 2e-3});
    CHECK(parsed({"--data=cuda"}).choice("data", {"auto", "CUDA"}) == 1);
    CHECK(parsed({"--data=7.000000001"}).time("data") == GpsTime{7'000'000'001});
    CHECK(parsed({}).path("data").empty());
}

TEST_CASE("the command line overrides option files, wherever they stand") {
    const ScratchFolder folder;
    folder.write("a.cfg", "# a search\r\nFREQ = 50 % Hz\r\nf1dot=-1e-9; count=4\r\ndata=\"x#1;y\"\r\nverbose\r\n");
    folder.write("b.cfg", "count=oops\n");
    const Options options(sample_usage(), std::vector<std::string>{"--f1dot=2", "@a.cfg", "@b.cfg"},
                          [&](const std::filesystem::path& name) { return folder / name; });
    CHECK(options.real("Freq") == 50);
    CHECK(options.real("f1dot") == 2);
    CHECK(options.path("data") == folder / "x#1;y");
    CHECK(options.flag("verbose"));
    CHECK(options.given_values().front() == std::pair<std::string, std::string>("Freq", "50"));
    CHECK_THAT(error_message(ExitCode::usage, [&] { options.integer("count", 1, 9); }),
               Mentions("--count=oops ('b.cfg', line 1)"));
}

TEST_CASE("LALPulsar's spellings and abbreviations hold") {
    Usage usage{.groups = {{"All",
                            {{"transient-tau", "N"},
                             {"threads", "N"},
                             {"bins", "N"},
                             {"backend", "NAME"},
                             {"IFOs", "NAME,..."},
                             {"data", "FILE"}}}},
                .replaces_lalpulsar = true};
    const auto with = [&](const std::string& word) {
        return Options(usage, std::vector{word}, [](const std::filesystem::path& name) { return "resolved" / name; });
    };
    for (const char* word : {"--transient-tau=3", "--transient_tau=3", "--t=3", "@{transient_tau=3}"})
        CHECK(with(word).real("transient-tau") == 3);
    CHECK(with("--b=4").real("bins") == 4);
    CHECK(with("--bins=-inf").threshold("bins") < -1e308);
    CHECK(with("--data=\"a b\"").path("data") == "resolved/a b");
    CHECK(with("--data={1 2; 3 4}").path("data") == "{1 2; 3 4}");
    CHECK(with("--IFOs=\"H1\",'L1',").list("IFOs") == std::vector<std::string>{"H1", "L1"});
    CHECK(with("-help").wants_help());
    CHECK(with("--version=verbose").wants_version());
    usage.replaces_lalpulsar = false;
    CHECK_THAT(error_message(ExitCode::usage, [&] { with("--b=4"); }), Mentions("ambiguous"));
}

TEST_CASE("an option file takes a colon or a blank after a name, and other programs' sections") {
    const ScratchFolder folder;
    const std::string text = GENERATE("Freq 50\nf1dot: -1e-9\ndata\ta.sft\n", "Freq:50; f1dot -1e-9; data = 'a.sft'",
                                      "Freq=50\nf1dot=-1e-9\ndata=a.sft\n[other]\nFreq=60\nplotColour=red\n");
    const Options options = parsed({"@" + folder.write("options", text).string()});
    CHECK(options.real("Freq") == 50);
    CHECK(options.real("f1dot") == -1e-9);
    CHECK(options.text("data") == "a.sft");
    CHECK(parsed({"@{data=a*.sft;my b.sft;list:c}"}).text("data") == "a*.sft;my b.sft;list:c");
}

TEST_CASE("a mistake is named, with its remedy") {
    const ScratchFolder folder;
    const std::pair<std::string, std::string> cases[] = {
        {"--FreqBnad=1", "Did you mean --FreqBand?"},
        {"--Fre=1", "--Freq, --FreqBand"},
        {"-Freq=1", "Did you mean --Freq?"},
        {"--frames=x", "Convert them"},
        {"-F", "--frames is not supported"},
        {"--Freq", "needs a value"},
        {"--log=maybe", "true or false"},
        {"--Freq=1,5", "decimal point"},
        {"--count=1", "--Freq is required"},
        {"stray", "unexpected argument 'stray'"},
        {"@" + folder.write("twice", "Freq=1\nFreq=2\n").string(), "another value on line 1"},
        {"@" + folder.write("short", "\nFreqB=1\n").string(), "line 2"},
    };
    for (const auto& bad : cases)
        CHECK_THAT(error_message(ExitCode::usage, [&] { parsed({bad.first}).real("Freq"); }), Mentions(bad.second));
    CHECK_THAT(error_message(ExitCode::usage, [] { parsed({"-n0"}).integer("count", 1, 9); }), Mentions("from 1 to 9"));
}

TEST_CASE("help shows groups, units, defaults and the example") {
    CHECK_THAT(help_text(sample_usage()), Mentions("Grid:\n  -f, --Freq=HZ ") && Mentions("Band [default: 0.5]") &&
                                              Mentions("--frames") && Mentions("  cwsearch sample --Freq=50\n"));
}

TEST_CASE("the program answers with output, one error line and an exit code") {
    CHECK(run_cwsearch({"--version"}).output == "cwsearch " CWSEARCH_VERSION "\n");
    CHECK_THAT(run_cwsearch({"--help"}).output, Mentions("simulate"));
    const Outcome typo = run_cwsearch({"simu\nlate"});
    CHECK(typo.exit_code == int(ExitCode::usage));
    CHECK_THAT(typo.errors, Mentions("cwsearch: error: 'simu\\x0alate' is not a verb. Did you mean simulate?"));
}

TEST_CASE("a test's process gets its folder, environment and signals") {
    const ScratchFolder folder;
    folder.write("note", "here ");
    Process process({"sh", "-c", "cat note; echo $WORD; echo ready >&2; exec sleep 60"}, folder.path(), {"WORD=hello"});
    REQUIRE(process.wait_until([&] { return process.errors() == "ready\n"; }));
    process.signal(SIGINT);
    const Outcome outcome = process.wait();
    CHECK(outcome.exit_code == 128 + SIGINT);
    CHECK(outcome.output == "here hello\n");
}
