// Transient statistics, against LALPulsar's stored results.
#include "real_data/lab.hpp"

#include <csignal>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

std::vector<Column> number_rows(const std::string& text) {
    std::vector<Column> rows;
    for (const std::string& line : split(text, "\n")) {
        if (line.empty() || line.starts_with('%')) continue;
        rows.emplace_back();
        for (const std::string& word : split(line, " "))
            if (!word.empty()) rows.back().push_back(std::stod(word));
    }
    return rows;
}

/// The listed columns may differ by `margin`, and by that share of a value above 1. The others are equal.
void check_rows(const std::string& got, const std::string& wanted, std::initializer_list<std::size_t> inexact,
                double margin) {
    const std::vector<Column> ours = number_rows(got), theirs = number_rows(wanted);
    REQUIRE(!theirs.empty());
    REQUIRE(ours.size() == theirs.size());
    for (std::size_t row = 0; row < ours.size(); ++row) {
        REQUIRE(ours[row].size() == theirs[row].size());
        for (std::size_t column = 0; column < ours[row].size(); ++column) {
            CAPTURE(row, column);
            const double value = theirs[row][column];
            if (std::ranges::count(inexact, column) > 0)
                CHECK_THAT(ours[row][column], WithinAbs(value, margin * std::max(std::abs(value), 1.0)));
            else
                CHECK_THAT(ours[row][column], WithinRel(value, 1e-13));
        }
    }
}

struct TransientLab : Lab {
    TransientLab() {
        for (const char* folder : {"timing", "transients"}) std::filesystem::copy(stored(folder), path());
    }
};

const std::string stored_search = "coherent @search.options --DataFiles=*.sft ";

}  // namespace

TEST_CASE("transient statistics and atoms are ComputeFstatistic_v2's", "[transients]") {
    const std::string name = GENERATE("rect", "exp", "regularised");
    CAPTURE(name);
    const TransientLab lab;
    lab.run(stored_search + "@" + name +
            ".options --outputTransientStats=best --outputTransientStatsAll=all --outputFstatAtoms=made");
    // LALPulsar takes sines and exponentials from tables.
    check_rows(lab.read("best"), lab.read(name + ".dat"), {8, 9}, 0.01);
    check_rows(lab.read("all"), lab.read(name + "-all.dat"), {8}, 0.01);
    const std::string first = "_tRef1238166018_RA2.2_DEC-0.8_Freq99.99995_f1dot-1e-09.dat";
    // Its outermost bins may be one off ours. Each moves an SFT's filter by about 1 / (48 pi) of the noise.
    check_rows(lab.read("made" + first), lab.read("atoms" + first), {1, 2, 3, 4, 5, 6, 7}, 0.05);
}

TEST_CASE("without a window, the transient 2F is that of all the data", "[transients]") {
    const TransientLab lab;
    lab.run(stored_search + "--outputFstat=out --outputTransientStats=best --outputFstatAtoms=made --orbitasini=1e-4 "
                            "--orbitasiniBand=1.1e-3 --dorbitasini=1e-3 --orbitPeriod=90000");
    const Column whole = column_of(read_result(lab / "out"), "2F");
    const std::vector<Column> rows = number_rows(lab.read("best"));
    REQUIRE(rows.size() == 6);
    for (std::size_t row = 0; row < rows.size(); ++row) CHECK_THAT(rows[row][8], WithinRel(whole.at(row), 1e-4));
    const auto is_atoms = [](const auto& file) { return file.path().filename().string().starts_with("made_"); };
    CHECK(std::ranges::count_if(std::filesystem::directory_iterator(lab.path()), is_atoms) == 6);
}

TEST_CASE("transient statistics depend on no thread, shard or interruption", "[transients]") {
    const Lab lab;
    lab.run("simulate -I H1 --sqrtSX=1e-23 -G 1300000000 --duration=432000 --fmin=99.8 --Band=0.4 --outSFTdir=.");
    const std::string search =
        "coherent --DataFiles=*.sft --Alpha=1 --Delta=0.5 --Freq=100 --FreqBand=0.001 "
        "--f1dotBand=1.1e-10 --df1dot=5e-11 --AlphaBand=0.0011 --DeltaBand=0.0011 --outputTransientStats=best "
        "--transient-WindowType=exp --transient-tau=7200 --transient-t0Band=400000 ";
    const std::string small = search + "--transient-dt0=200000 --outputTransientStatsAll=all ";
    lab.run(small + "--threads=1");
    for (const char* shard : {"0/3", "1/3", "2/3"}) lab.run(small + "--threads=2 --shard=" + shard);
    lab.run("merge -o merged best.shard-*");
    CHECK(number_rows(lab.read("merged")) == number_rows(lab.read("best")));
    CHECK(number_rows(lab.read("merged-transient-maps")) == number_rows(lab.read("all")));
    lab.run(small + "--transient-tau=9000 --shard=1/3");
    CHECK_THAT(lab.refusal(ExitCode::input, "merge -o merged best.shard-*"), Mentions("foreign"));

    const std::string long_search =
        search + "--FreqBand=3e-4 --transient-tauBand=400000 --checkpoint-interval=0 --threads=1";
    lab.run(long_search);
    const std::vector<Column> unbroken = number_rows(lab.read("best"));
    Process stopped(cwsearch_command(split(long_search + " --backend=cpu", " ")), lab.path());
    REQUIRE(stopped.wait_until([&] { return exists(lab / "best.checkpoint.transients"); }));
    stopped.signal(SIGKILL);
    stopped.wait();
    CHECK_THAT(lab.run(long_search).errors, Mentions("with the transient statistics of"));
    CHECK(number_rows(lab.read("best")) == unbroken);
    CHECK(!exists(lab / "best.checkpoint.transients"));
}

TEST_CASE("impossible transient windows are refused", "[transients]") {
    const TransientLab lab;
    const auto refusal = [&](const std::string& options) {
        return lab.refusal(ExitCode::usage, stored_search + "@rect.options --outputTransientStats=best " + options);
    };
    CHECK_THAT(refusal("--transient-tau=100"), Mentions("transient-tau") && Mentions("at least 1800"));
    CHECK_THAT(refusal("--transient-t0Band=-1"), Mentions("transient-t0Band"));
    CHECK_THAT(refusal("--transient-dtau=0"), Mentions("transient-dtau"));
    CHECK_THAT(refusal("--transient-dt0=1e-9"), Mentions("more than 1e7"));
    CHECK_THAT(refusal("--transient-t0Epoch=1238166018"), Mentions("either"));
    CHECK_THAT(refusal("--transient-t0Offset=1238166018"), Mentions("within the data"));
    CHECK_THAT(refusal("--transient-dt0=1 --transient-dtau=1 --outputTransientStatsAll=all"), Mentions("limit"));
    CHECK(!exists(lab / "best"));
}
