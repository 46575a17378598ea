// The verb coherent and search's further files, against LALPulsar's stored results and against each other.
#include "cli/verb.hpp"
#include "formats/options/search_options.hpp"
#include "plan/amplitude.hpp"
#include "real_data/lab.hpp"
#include "support/files.hpp"

#include <map>
#include <random>
#include <set>

namespace cwsearch {
Verb search_verb();
Verb coherent_verb();
Verb simulate_verb();
}  // namespace cwsearch

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

/// A folder with the stored SFTs and option files.
struct StoredLab : Lab {
    StoredLab() {
        for (const char* folder : {"timing", "coherent"}) std::filesystem::copy(stored(folder), path());
    }
};

const std::string sfts = " --DataFiles=*.sft ";
/// Resampled, with several cells and orbits.
const std::string large = sfts +
                          "--Alpha=2.2 --Delta=-0.8 --Freq=99.995 --FreqBand=0.01 --dFreq=5e-6 --f1dot=-1e-9 "
                          "--f1dotBand=1.1e-9 --df1dot=1e-9 --f2dotBand=1.1e-14 --df2dot=1e-14 --orbitasini=1e-4 "
                          "--orbitasiniBand=1.1e-3 --dorbitasini=1e-3 --orbitPeriod=90000 --computeBSGL --Fstar0=5 ";

std::map<std::string, std::complex<double>> assignments_in(const std::string& text) {
    std::map<std::string, std::complex<double>> values;
    for (const std::string& line : split(text, "\n"))
        if (const auto parts = split(line, "=;"); parts.size() == 3 && !line.starts_with('%')) {
            char* rest = nullptr;
            const double real = std::strtod(parts[1].c_str(), &rest);
            values[parts[0]] = {real, std::strtod(rest, nullptr)};
        }
    return values;
}

Column rows_at(const Result& result, const std::vector<std::size_t>& rows) {
    Column values;
    for (const std::size_t row : rows)
        for (std::size_t column = 0; column < result.columns.size(); ++column) values.push_back(result.at(row, column));
    return values;
}

std::vector<std::size_t> rows_where(const Result& result, const std::function<bool(std::size_t)>& wanted) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < result.rows(); ++row)
        if (wanted(row)) rows.push_back(row);
    return rows;
}

std::string without_comments(const std::string& text) {
    std::string rest;
    for (const std::string& line : split(text, "\n"))
        if (!line.starts_with("%%")) rest += line + "\n";
    return rest;
}

}  // namespace

TEST_CASE("the grid is ComputeFstatistic_v2's, in its order") {
    const std::string name = GENERATE("stepped", "resampled", "default-steps");
    CAPTURE(name);
    const StoredLab lab;
    const Outcome outcome = lab.run("coherent --countTemplates --outputGrid=grid @" + name + ".options" + sfts);
    const Result got = read_result(lab / "grid");
    const Result wanted = read_result(lab / (name + ".dat"));
    REQUIRE(got.columns == wanted.columns);
    REQUIRE(got.rows() == wanted.rows());
    CHECK(outcome.output == fmt::format("%% Number of templates: {}\n", wanted.rows()));
    for (std::size_t index = 0; index < got.values.size(); ++index)
        REQUIRE_THAT(got.values[index], WithinRel(wanted.values[index], 1e-14));
    const Result searched = lab.coherent("@" + name + ".options" + sfts);
    for (const std::string& column : got.columns) CHECK(column_of(searched, column) == column_of(got, column));
}

TEST_CASE("statistics and the loudest candidate are ComputeFstatistic_v2's") {
    const StoredLab lab;
    const Result got = lab.coherent("@loudest.options --outputLoudest=best" + sfts);
    const Result wanted = read_result(lab / "loudest.dat");
    REQUIRE(got.columns == wanted.columns);
    // Truncating the kernel changes sqrt(2F) alike at any loudness. This is an rms of 0.35 at 2F = 4.
    const auto roots = [](Column values) {
        for (double& value : values) value = std::sqrt(value);
        return values;
    };
    for (const char* name : {"2F", "2F_H1", "2F_L1"})
        CHECK(rms_difference(roots(column_of(got, name)), roots(column_of(wanted, name))) < 0.35 / 4);
    CHECK(rms_difference(column_of(got, "log10BSGL"), column_of(wanted, "log10BSGL")) < 0.2);

    const auto ours = assignments_in(lab.read("best"));
    const auto theirs = assignments_in(lab.read("loudest.txt"));
    REQUIRE(ours.size() == theirs.size());
    // LALPulsar's errors are wrong, as docs/user/coherent.md explains. The next test checks ours.
    for (const auto& [name, value] : theirs) {
        CAPTURE(name);
        if (!name.starts_with('d')) CHECK(std::abs(ours.at(name) - value) <= 0.01 * std::abs(value));
    }
}

TEST_CASE("amplitude estimates scatter about the truth by their stated errors") {
    using Complex = std::complex<double>;
    constexpr int draws = 4000;
    const AntennaMatrix antenna{150, 220, 90};
    const std::array truth{6.0, -3.0, 2.5, -0.6, 6 + std::sqrt(27.0), -3 / (6 + std::sqrt(27.0))};
    const Complex turn = std::polar(1.0, truth[2]);
    const Complex along_a = turn * Complex(truth[0] * std::cos(2 * truth[3]), truth[1] * std::sin(2 * truth[3]));
    const Complex along_b = turn * Complex(truth[0] * std::sin(2 * truth[3]), -truth[1] * std::cos(2 * truth[3]));
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal(0, std::sqrt(0.5));
    std::array<Column, 6> pulls;
    Column distances;
    for (int draw = 0; draw < draws; ++draw) {
        const Complex first{normal(random), normal(random)}, second{normal(random), normal(random)};
        const double shared = antenna.ab / std::sqrt(antenna.aa);
        const Amplitudes found =
            estimate_amplitudes({antenna.aa * along_a + antenna.ab * along_b + std::sqrt(antenna.aa) * first,
                                 antenna.ab * along_a + antenna.bb * along_b + shared * first +
                                     std::sqrt(antenna.bb - shared * shared) * second,
                                 antenna, 2},
                                0);
        const std::array estimates{found.a_plus, found.a_cross, found.phi0, found.psi, found.h0, found.cosi};
        for (std::size_t index = 0; index < pulls.size(); ++index)
            pulls[index].push_back((estimates[index].value - truth[index]) / estimates[index].error);
        distances.push_back(0);
        for (std::size_t row = 0; row < 4; ++row)
            for (std::size_t column = 0; column < 4; ++column)
                distances.back() += (estimates[row].value - truth[row]) * found.fisher[row][column] *
                                    (estimates[column].value - truth[column]);
    }
    for (const Column& pull : pulls) CHECK_THAT(rms_difference(pull, Column(draws)), WithinAbs(1, 0.05));
    CHECK_THAT(mean_of(distances), WithinAbs(4, 0.2));
}

TEST_CASE("thresholds, toplists, clusters and the histogram select from all templates") {
    const StoredLab lab;
    const Result all = lab.coherent(large + "--outputFstatHist=histogram --FstatHistBin=2 --outputLoudest=best");
    REQUIRE_THAT(all.field("method").value_or(""), Mentions("resampling"));
    const Column two_f = column_of(all, "2F");
    const Column bsgl = column_of(all, "log10BSGL");
    const auto check = [&](const std::string& options, const std::vector<std::size_t>& rows) {
        CAPTURE(options);
        REQUIRE(!rows.empty());
        CHECK(lab.coherent(large + options).values == rows_at(all, rows));
    };
    const auto highest = [](std::vector<std::size_t> rows, const Column& values, std::size_t count) {
        std::ranges::stable_sort(rows, std::greater(), [&](std::size_t row) { return values[row]; });
        rows.resize(count);
        return rows;
    };
    for (const double least : {3, 12})
        check(fmt::format("-F {}", least), rows_where(all, [&](std::size_t row) { return two_f[row] >= least; }));
    check("--BSGLthreshold=0.5", rows_where(all, [&](std::size_t row) { return bsgl[row] >= 0.5; }));
    const auto every = rows_where(all, [](std::size_t) { return true; });
    check("--NumCandidatesToKeep=50", highest(every, two_f, 50));
    check("--FracCandidatesToKeep=0.01 --RankingStatistic=BSGL", highest(every, bsgl, (all.rows() + 99) / 100));
    const auto peaks = rows_where(all, [&](std::size_t row) {
        const std::size_t first = row - std::min<std::size_t>(row, 5);
        return two_f[row] == std::ranges::max(std::span(two_f).subspan(first, std::min(row + 6, all.rows()) - first));
    });
    check("--clusterOnScanline=5", peaks);
    check("--clusterOnScanline=5 --NumCandidatesToKeep=9", highest(peaks, two_f, 9));

    CHECK(lab.coherent(large + "--TwoFthreshold=1e6 --outputLoudest=alone").rows() == 0);
    CHECK(without_comments(lab.read("alone")) == without_comments(lab.read("best")));
    CHECK_THAT(assignments_in(lab.read("best")).at("twoF").real(), WithinRel(std::ranges::max(two_f), 1e-5));
    const NumberTable histogram(lab / "histogram", "histogram", 3, 3, "");
    CHECK(histogram.real(histogram.rows() - 1, 1) > std::ranges::max(two_f));
    for (std::size_t bin = 0; bin < histogram.rows(); ++bin)
        CHECK(histogram.integer(bin, 2) == std::ranges::count_if(two_f, [&](double value) {
                  return value >= histogram.real(bin, 0) && value < histogram.real(bin, 1);
              }));
}

TEST_CASE("shards and a pipe give the files of a plain run") {
    const StoredLab lab;
    const std::string command = "coherent" + large + GENERATE("", "-F 12", "--NumCandidatesToKeep=20");
    const std::string outputs = " --outputLoudest=best --outputFstatHist=histogram --outputFstat=out";
    lab.run(command + outputs);
    for (const int shard : {0, 1, 2}) lab.run(command + outputs + fmt::format(" --shard={}/3", shard));
    lab.run("merge -o merged out.shard-*");
    CHECK(lab.read("merged") == lab.read("out"));
    CHECK(lab.read("merged-loudest") == lab.read("best"));
    CHECK(lab.read("merged-histogram") == lab.read("histogram"));

    std::vector<std::string> piped = cwsearch_command(split(trim(command), " "));
    piped.insert(piped.begin(), {"sh", "-c", "\"$@\" --backend=cpu --outputFstat=/dev/stdout | cat >piped", "sh"});
    Process(piped, lab.path()).wait();
    CHECK(read_result(lab / "piped").values == read_result(lab / "out").values);
}

TEST_CASE("a template list is searched in its order, with each orbit") {
    const StoredLab lab;
    const std::string orbits = sfts + "--orbitasini=0.01 --orbitasiniBand=0.015 --dorbitasini=0.01 --orbitPeriod=90000 "
                                      "--assumeSqrtSX=1e-23 ";
    Column expected = lab.coherent(orbits + "--Freq=100.001 --Alpha=1 --Delta=0.5 --f2dot=1e-15").values;
    std::ranges::copy(lab.coherent(orbits + "--Freq=100 --Alpha=2.2 --Delta=-0.8 --f1dot=-1e-9").values,
                      std::back_inserter(expected));
    lab.write(
        "list",
        GENERATE(
            "100.001 1 0.5 0 1e-15 0\n100 2.2 -0.8 -1e-9 0 0\n",
            "RA,Dec,Freq,f1dot,f2dot,f3dot,name\r\n1,0.5,100.001,0,1e-15,0,J0349\r\n2.2,-0.8,100,-1e-9,0,0,Vela\r\n"));
    const Result listed = lab.coherent(orbits + "--gridType=6 --gridFile=list");
    CHECK(listed.rows() == 4);
    CHECK(rms_difference(listed.values, expected) < 1e-3);

    lab.write("list", "100 1 0.5 0 0 0\n100 126 -45 0 0 0\n");
    CHECK_THAT(lab.refusal(ExitCode::input, "coherent --gridType=6 --gridFile=list" + sfts),
               Mentions("line 2") && Mentions("radians"));
}

TEST_CASE("outputs past the limits are refused before any search") {
    const StoredLab lab;
    const std::string huge =
        "coherent --Alpha=1 --Delta=0 --Freq=100 --FreqBand=1e-3 --dFreq=1e-8 --f1dotBand=1e-9 --df1dot=1e-14" + sfts;
    for (const char* output : {"--outputFstat=out", "--outputFstat=out -F 10",
                               "--outputFstat=out --FracCandidatesToKeep=0.5", "--outputGrid=out"})
        CHECK_THAT(lab.refusal(ExitCode::usage, huge + output), Mentions("the limit is"));
    CHECK(!exists(lab / "out"));
}

TEST_CASE("--printFstat1 writes HierarchSearchGCT's rows, and the timing files grow") {
    const StoredLab lab;
    const std::string options =
        "@segments.options --DataFiles1=*.sft --outputTiming=timing --outputTimingDetails=details";
    const Result result = lab.search(options);
    const std::vector<std::string> got = split(lab.read("out_fstatVec1.dat"), "\n");
    const std::vector<std::string> wanted = split(lab.read("segments.dat"), "\n");
    REQUIRE(got.size() == wanted.size());
    for (std::size_t line = 0; line < got.size(); ++line) {
        const std::size_t last = wanted[line].rfind(' ');
        REQUIRE(got[line].substr(0, last) == wanted[line].substr(0, last));
        if (wanted[line].empty() || wanted[line][0] == '%') continue;
        CHECK_THAT(std::stod(got[line].substr(last)), WithinAbs(std::stod(wanted[line].substr(last)), 0.7) ||
                                                          WithinRel(std::stod(wanted[line].substr(last)), 0.02));
    }
    lab.search(options);
    const NumberTable timing(lab / "timing", "timing", 13, 13, "");
    CHECK(timing.rows() == 2);
    CHECK(timing.integer(1, 8) == 40);
    CHECK_THAT(timing.real(1, 11), WithinRel(std::stod(result.field("templates").value_or("")), 0.05));
    CHECK(NumberTable(lab / "details", "timing", 7, 7, "").rows() == 4);
}

TEST_CASE("docs/user/options.md gives the status of every option") {
    const std::string page = read_file(CWSEARCH_SOURCE_DIR "/docs/user/options.md", "page");
    for (const Verb& verb : {search_verb(), coherent_verb(), simulate_verb()}) {
        const std::size_t first = page.find("## `" + verb.usage.verb + "`");
        REQUIRE(first != std::string::npos);
        std::set<std::string> listed, listed_refused, taken, refused;
        for (const std::string& line : split(page.substr(first, page.find("\n## ", first) - first), "\n")) {
            if (!line.starts_with("| `")) continue;
            const std::vector<std::string> cells = split(line, "|");
            for (const std::string& name : split(cells[1], ","))
                (cells[2] == "Refused" ? listed_refused : listed).insert(name.substr(1, name.size() - 2));
        }
        for (const OptionGroup& group : verb.usage.groups)
            for (const OptionSpec& option : group.options) taken.insert(option.name);
        // The page leaves out the options for devices and runs, which are cwsearch's own.
        for (const OptionGroup& group : {device_options(), run_options()})
            for (const OptionSpec& option : group.options)
                if (!listed.contains(option.name)) taken.erase(option.name);
        std::erase_if(taken, [](const std::string& name) {
            return name.find('-') != std::string::npos && !name.starts_with("transient-");
        });
        for (const RefusedOption& option : verb.usage.refused) refused.insert(option.name);
        CHECK(listed == taken);
        CHECK(listed_refused == refused);
    }
}
