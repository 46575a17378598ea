// Data as detectors give them, searched through the executable.
#include "real_data/data.hpp"

using namespace cwsearch;
using namespace cwsearch::testing;
using namespace cwsearch::testing::spoilt;

TEST_CASE("noise that changes 100-fold between SFTs is weighted away") {
    Data data;
    data.simulate("");
    data.edit([](const SftEntry&, int number, Bins& bins) { scale(bins, number % 3 == 0 ? 100 : 1); });
    const Result noise = data.coherent(at_source + wide_band);
    CHECK_THAT(mean_of(column_of(noise, "2F")), WithinAbs(4, 0.25));
    CHECK(rms_error(noise, "2F", data.truth()) < noise_rms);
    // The signal is added after the scaling. The SFTs with loud noise must neither drown it nor add to it.
    const double predicted = data.truth().predicted_two_f(source.sky, {3e-24, 0.4, 0.3}).all;
    CHECK_THAT(two_f_at_source(data, signal_of(3e-24)),
               WithinAbs(predicted, 3 * 2 * std::sqrt(predicted) + 0.1 * predicted));
}

TEST_CASE("a strong line tops 2F but not BSGL") {
    Data data;
    data.simulate(signal_of(1e-24));
    data.edit([](const SftEntry& sft, int, Bins& bins) {
        if (sft.detector == Detector::H1) bins[720 + 70] += 3e-19F;  // 1000 times the noise, 39 mHz above the signal
    });
    const std::string best = at_source + wide_band + "--computeBSGL --Fstar0=10 --NumCandidatesToKeep=1 ";
    const Result line = data.coherent(best);
    CHECK_THAT(line.at(0, 0), WithinAbs(100.039, 0.012));
    CHECK(column_of(line, "2F_H1")[0] > column_of(line, "2F")[0]);
    CHECK(column_of(line, "2F_L1")[0] < 25);
    CHECK(rms_error(line, "2F", data.truth()) < 0.03 * column_of(line, "2F")[0]);
    CHECK_THAT(data.coherent(best + "--RankingStatistic=BSGL").at(0, 0), WithinAbs(100, 1e-6));
}

TEST_CASE("SFTs of zeros count as missing") {
    Data data;
    data.simulate("", 2 * day);
    const std::string band = " --Freq=100 --FreqBand=0.01 --dFreq=1e-5 ";
    const auto two_f = [&](const std::string& options) {
        return column_of(data.coherent(at_source + band + options), "2F");
    };
    const auto zero = [&](const std::function<bool(const SftEntry&, int)>& chosen) {
        data.edit([&](const SftEntry& sft, int number, Bins& bins) { scale(bins, chosen(sft, number) ? 0 : 1); });
    };
    SECTION("one SFT") {
        const Column without = two_f(fmt::format("--minStartTime={}", start + 1));
        zero([](const SftEntry&, int number) { return number == 0; });
        CHECK(rms_difference(two_f(""), without) < 0.05);
    }
    SECTION("a detector") {
        const Column alone = two_f("--DataFiles=H*.sft");
        zero([](const SftEntry& sft, int) { return sft.detector == Detector::L1; });
        const Result both = data.coherent(at_source + band + "--computeBSGL");
        CHECK(rms_difference(column_of(both, "2F"), alone) < 0.05);
        CHECK(column_of(both, "2F_L1") == Column(alone.size(), 4));
    }
    SECTION("a segment, which has the mean of noise") {
        const std::string options = around_source + band + "--tStack=86400 ";
        Column expected = column_of(data.search(options + "--nStacksMax=1"), "<2F>");
        for (double& value : expected) value = (value + 4) / 2;
        zero([](const SftEntry&, int number) { return number >= 48; });
        CHECK(rms_difference(column_of(data.search(options + "--nStacksMax=2"), "<2F>"), expected) < 0.05);
    }
    SECTION("all of them") {
        zero([](const SftEntry&, int) { return true; });
        CHECK_THAT(data.refusal(ExitCode::input, "coherent" + at_source + band), Mentions("no noise"));
    }
}

TEST_CASE("windowed SFTs give a mean 2F of 4, and lose what the window loses") {
    // A window w keeps <w>^2 / <w^2> of a signal's power.
    const auto [window, kept] =
        GENERATE(table<std::string, double>({{"tukey --SFTWindowParam=0.001", 1}, {"hann", 2.0 / 3}}));
    Data data, plain;
    data.simulate("--SFTWindowType=" + window);
    const Result noise = data.coherent(at_source + wide_band);
    CHECK_THAT(mean_of(column_of(noise, "2F")), WithinAbs(4, 0.3));
    CHECK(rms_error(noise, "2F", data.truth()) < noise_rms);
    plain.simulate("");
    const std::string loud = signal_of(1e-22) + "--assumeSqrtSX=1e-23";
    CHECK_THAT(two_f_at_source(data, loud), WithinRel(kept * two_f_at_source(plain, loud), 0.02));
}

TEST_CASE("segment lists of any form give each segment all of its SFTs") {
    Data data;
    data.simulate("", 2 * day);
    const auto list = [&](const std::string& first, const std::string& second) {
        data.write("list", fmt::format("{} {} {}\n{} {} {}\n", start, start + day, first, start + day / 2,
                                       start + 2 * day, second));
        return around_source + wide_band + "--segmentList=list";
    };
    const Result overlapping = data.search(list("", ""));
    CHECK(overlapping.field("SFTs") == "240");
    CHECK(rms_error(overlapping, "<2F>", data.truth(), {between(0, day), between(day / 2, 2 * day)}) < noise_rms);
    CHECK(data.search(list("96", "144")).values == overlapping.values);
    CHECK(data.search(list("24.0 96", "36.0 144")).values == overlapping.values);
    CHECK_THAT(data.refusal(ExitCode::input, "search" + list("96", "143")), Mentions("line 2") && Mentions("has 144"));
    data.write("list", fmt::format("SFTs,end,start,note\n96,{},{},first\n144,{},{},second\n", start + day, start,
                                   start + 2 * day, start + day / 2));
    CHECK(data.search(around_source + wide_band + "--segmentList=list").values == overlapping.values);
}

TEST_CASE("SFTs of 60 s to 7200 s, with nanoseconds in their times, give the reference's 2F") {
    const int seconds = GENERATE(60, 450, 7200);
    CAPTURE(seconds);
    Data data;
    const double band = 1440.0 / seconds;
    data.run(
        fmt::format("simulate --IFOs=H1,L1 --sqrtSX=1e-23 --randSeed=3 --outSFTdir=. --fmin={} --Band={} --Tsft={} "
                    "--startTime={}.123456789 --duration={}",
                    100 - band / 2, band, seconds, start, seconds == 60 ? 20'000 : 100 * seconds) +
        signal_of(2e-24));
    const reference::FStatistic truth = data.truth();
    const Result result = data.coherent(
        at_source + "--Freq=100.002 --FreqBand=0.02 --dFreq=" + std::string(seconds == 7200 ? "1e-6" : "5e-6"));
    CHECK(result.field("start time") == "1238166018.123456789");
    CHECK(rms_error(result, "2F", truth) < noise_rms);
    CHECK_THAT(two_f_at_source(data), WithinRel(true_two_f(truth, source), 0.02));
    CHECK(two_f_at_source(data) > 0.6 * truth.predicted_two_f(source.sky, {2e-24, 0.4, 0.3}).all);
    if (seconds == 7200)
        CHECK_THAT(data.refusal(ExitCode::input, "coherent --Freq=170" + at_source), Mentions("too long"));
}

TEST_CASE("thousands of files are searched with 256 open at most", "[linux]") {
    Data merged, single;
    const std::string options = "--Tsft=450 --fmin=99.7 --Band=0.6 ";
    merged.simulate(options, std::int64_t{1100} * 450);
    const SftCatalog sfts = merged.catalog();
    REQUIRE(sfts.entries().size() == 2200);
    for (int count = 0; const std::filesystem::path& file : sfts.files()) {
        const std::string bytes = merged.read(file.filename());
        for (std::size_t place = 0; place < bytes.size(); place += bytes.size() / 1100)
            single.write(fmt::format("{}.sft", count++), bytes.substr(place, bytes.size() / 1100));
    }
    std::vector<std::string> command = cwsearch_command(
        split("coherent --backend=cpu --threads=300 --outputFstat=out" + at_source + "--Freq=100", " "));
    command.insert(command.begin(), {"sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"});
    const Outcome outcome = Process(command, single.path()).wait();
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
    CHECK(column_of(read_result(single / "out"), "2F").at(0) == two_f_at_source(merged));
}

TEST_CASE("search and its recalculation use f3dot, orbits and the chosen timing") {
    struct Case {
        std::string injected, searched;
        Template point;
        TimingPrecision precision = TimingPrecision::relativistic;
    };
    const Orbit orbit{0.3, 300'000, GpsTime::from_seconds(start), 1.3, 0.2};
    const std::string elements = ";orbitasini=0.3;orbitPeriod=300000;orbitTp=1238166018;orbitArgp=1.3;orbitEcc=0.2";
    std::string orbit_options;
    for (const std::string& element : split(elements.substr(1), ";")) orbit_options += " --" + element;
    const std::vector<Case> cases{{";f3dot=1e-18", "--f3dot=1e-18", {source.sky, {100, -1e-9, 0, 1e-18}}},
                                  {elements, orbit_options, {source.sky, source.spins, orbit}},
                                  {"", "--SSBprecision=newtonian", source, TimingPrecision::newtonian}};
    for (const Case& one : cases) {
        CAPTURE(one.searched);
        Data data;
        data.simulate(signal_of(2e-24, one.injected), 2 * day);
        const Result found = data.search(around_source + wide_band +
                                         "--tStack=86400 --nStacksMax=2 --nCand1=1 "
                                         "--recalcToplistStats --DtermsRecalc=32 --loudestTwoFPerSeg " +
                                         one.searched);
        const reference::FStatistic truth = data.truth(one.precision);
        const Column segments{true_two_f(truth, one.point, between(0, day)),
                              true_two_f(truth, one.point, between(day, 2 * day))};
        REQUIRE(mean_of(segments) > 300);
        CHECK_THAT(found.at(0, 0), WithinAbs(100, 1e-9));
        CHECK_THAT(column_of(found, "<2F>")[0], WithinRel(mean_of(segments), 0.02));
        CHECK_THAT(column_of(found, "<2Fr>")[0], WithinRel(mean_of(segments), 0.02));
        const NumberTable loudest(data / "out_loudestTwoFPerSeg", "result", 1, 1, "2F");
        for (const std::size_t segment : {0, 1})
            CHECK_THAT(loudest.real(segment, 0), WithinRel(segments[segment], 0.02));
    }
}

TEST_CASE("--getMaxFperSeg alone writes headings that match the values") {
    Data data;
    data.simulate("", 2 * day);
    const Result result = data.search(around_source + "--Freq=100 --tStack=86400 --nStacksMax=2 --getMaxFperSeg");
    const reference::FStatistic truth = data.truth();
    const Column segments{true_two_f(truth, source, between(0, day)), true_two_f(truth, source, between(day, 2 * day))};
    CHECK(result.columns.size() == 13);
    CHECK_THAT(column_of(result, "max2F")[0], WithinAbs(std::ranges::max(segments), 2 * noise_rms));
}

TEST_CASE("--toplist-band keeps the loudest of each band, whatever another holds") {
    Data data;
    data.simulate(signal_of(1e-23), 2 * day);
    const std::string options = around_source + wide_band + "--tStack=86400 --nStacksMax=2 --toplist-band=0.02 ";
    const Column all = column_of(data.search(options), "<2F>");
    Column best;
    for (auto band = all.begin(); all.end() - band >= 2000; band += 2000)
        best.push_back(*std::max_element(band, band + 2000));
    CHECK(column_of(data.search(options + "--nCand1=1"), "<2F>") == best);
}
