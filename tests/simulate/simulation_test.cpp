#include "data/simulate/simulation.hpp"
#include "data/simulate/timestamps.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

#include <numbers>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

using Spectrum = std::vector<std::complex<double>>;

std::vector<Spectrum> spectra_of(const std::string& patterns) {
    const SftCatalog catalog(patterns);
    std::vector<Spectrum> spectra;
    for (const SftEntry& entry : catalog.entries()) {
        std::vector<std::complex<float>> bins(entry.run_around(0).size());
        SftCatalog::Reader(catalog).read(spectra.size(), entry.run_around(0).first, bins);
        spectra.emplace_back(bins.begin(), bins.end());
    }
    return spectra;
}

std::vector<std::string> names_in(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
}

Outcome simulate_in(const ScratchFolder& folder, const std::string& options) {
    return run_cwsearch(split(trim("simulate --outSFTdir=. " + options), " "), folder.path());
}

const std::string short_run = "--IFOs=L1,H1 --startTime=1e9 --duration=5000 --fmin=49.9 --Band=0.2 ";
const std::string one_signal = "--injectionSources={Alpha=1;Delta=0;Freq=50;refTime=1e9;h0=1;cosi=0} ";

}  // namespace

TEST_CASE("noise has its level, and the correlations of its window and overlap") {
    const bool hann = GENERATE(false, true);
    const double overlap = GENERATE(0.0, 61.7);
    CAPTURE(hann, overlap);
    const ScratchFolder folder;
    Simulation simulation{
        {{Detector::H1, 1e-23, regular_starts(GpsTime::from_seconds(1'000'000'000), 2e4, 100, overlap)}},
        100,
        {5003, 14003}};
    if (hann) simulation.window = SftWindow{SftWindow::Shape::hann};
    simulation.folder = folder.path();
    const std::vector<Spectrum> spectra = spectra_of(write_simulation(simulation).at(0));

    // The bins lie across a seam between two parts of the band.
    const double unit = 1e-46 * 100 / 2, count = double(spectra.size() - 1) * 999, shift = 1 - overlap / 100;
    double power = 0, squared_power = 0;
    std::complex<double> next_bin = 0, next_sft = 0;
    for (std::size_t sft = 0; sft + 1 < spectra.size(); ++sft) {
        for (int bin = 7501; bin < 8500; ++bin) {
            const std::complex<double> value = spectra[sft][bin];
            power += std::norm(value) / unit / count;
            squared_power += std::pow(std::norm(value) / unit, 2) / count;
            next_bin += std::conj(value) * spectra[sft][bin + 1] / unit / count;
            next_sft += std::conj(value) * spectra[sft + 1][bin] *
                        std::polar(1.0, -2 * std::numbers::pi * (5003 + bin) * shift) / unit / count;
        }
    }
    // The overlap integral of two Hann windows.
    const double angle = 2 * std::numbers::pi * shift;
    const double shared =
        hann ? (1 - shift) * (2 + std::cos(angle)) / 3 + std::sin(angle) / (2 * std::numbers::pi) : 1 - shift;
    CHECK_THAT(power, WithinAbs(1, 0.012));
    CHECK_THAT(squared_power, WithinAbs(2, 0.06));
    CHECK(std::abs(next_bin - (hann ? -2.0 / 3 : 0)) < 0.012);
    CHECK(std::abs(next_sft - shared) < 0.012);
}

TEST_CASE("files have LALPulsar's names, and the same bytes on any number of threads") {
    const ScratchFolder one, many;
    const std::string options = short_run + one_signal + "--sqrtSX=1 --randSeed=4 --SFTWindowType=hann ";
    REQUIRE(simulate_in(one, options + "--threads=1").exit_code == 0);
    REQUIRE(simulate_in(many, options + "--threads=5").exit_code == 0);
    REQUIRE(names_in(one.path()) == std::vector<std::string>{"H-3_H1_1800SFT_mfdv5-1000000000-5400.sft",
                                                             "L-3_L1_1800SFT_mfdv5-1000000000-5400.sft"});
    for (const std::string& name : names_in(one.path())) CHECK(one.read(name) == many.read(name));

    const ScratchFolder apart;
    REQUIRE(simulate_in(apart, options + "--outSingleSFT=false -O 4 -R 2").exit_code == 0);
    CHECK(names_in(apart.path()).size() == 6);
    CHECK(names_in(apart.path())[1] == "H-1_H1_1800SFT_O4SIM+R2+Cmfdv5+WHANN-1000001800-1800.sft");
    CHECK(spectra_of(apart / "*") == spectra_of(one / "*"));
}

TEST_CASE("a signal added to existing SFTs equals one made with them, and never replaces them") {
    const ScratchFolder folder;
    const std::string noise = short_run + "--sqrtSX=1,2 --randSeed=4 ";
    REQUIRE(simulate_in(folder, noise + "--outLabel=noise").exit_code == 0);
    REQUIRE(simulate_in(folder, noise + one_signal + "--outLabel=both").exit_code == 0);
    REQUIRE(simulate_in(folder, one_signal + "--noiseSFTs=*noise* --outLabel=added").exit_code == 0);
    CHECK(spectra_of(folder / "*added*") == spectra_of(folder / "*both*"));
    const auto before = spectra_of(folder / "*noise*");
    CHECK(before != spectra_of(folder / "*both*"));
    const Outcome refused = simulate_in(folder, one_signal + "--noiseSFTs=*noise* --outLabel=noise");
    CHECK(refused.exit_code == int(ExitCode::usage));
    CHECK_THAT(refused.errors, Mentions("would replace an input"));
    CHECK(spectra_of(folder / "*noise*") == before);
}

TEST_CASE("a failed simulation leaves no file") {
    const ScratchFolder folder, inputs;
    const std::string late =
        "--IFOs=H1,L1 --fmin=49.9 --Band=0.2 --timestampsFiles=" + inputs.write("early", "1e9\n").string() + "," +
        inputs.write("late", "2e9\n").string() + " " + one_signal;
    const std::pair<std::string, std::string> cases[] = {
        {late, "ephemeris"},
        {late + "-s=no", "ephemeris"},
        {late + "--duration=5", "cannot go with"},
        {short_run + one_signal + "--fmin=60", "outside the band"},
        {short_run + "--sqrtSX=1,2,3", "each of the 2"},
        {short_run + "--outSFTdir=absent", "cannot write"},
        {short_run + "--outLabel=../x", "letters and digits"},
        {short_run + "--Band=1e9", "limits"},
        {short_run + "--SFToverlap=1799.99999", "ten million"},
        {short_run + "--SFTWindowType=tukey", "--SFTWindowParam is required"},
        {short_run + "--TDDfile=x", "not supported"}};
    for (const auto& [options, cause] : cases) {
        const Outcome outcome = simulate_in(folder, "--threads=2 " + options);
        CHECK(outcome.exit_code != 0);
        CHECK_THAT(outcome.errors, Mentions(cause));
        CHECK(names_in(folder.path()).empty());
    }
}

TEST_CASE("timestamps come in either form and any order") {
    const ScratchFolder folder;
    const std::vector expected{GpsTime{7'000'000'005}, GpsTime{9'500'000'000}};
    CHECK(read_timestamps(folder.write("t", "9.5\n7.000000005GPS\n")) == expected);
    CHECK(read_timestamps(folder.write("t", "sec ns\n7 5\n9 500000000\n")) == expected);
    for (const char* bad : {"7\n7\n", "\n7,5\n", "\n1000000000 1000001800\n"})
        CHECK_THAT(error_message(ExitCode::input, [&] { read_timestamps(folder.write("t", bad)); }),
                   Mentions("line 2"));
}

TEST_CASE("inspect describes and validates SFTs") {
    const ScratchFolder folder;
    folder.write("times", "1000000000.5\n1000000050.5\n1000000400.5\n");
    REQUIRE(
        simulate_in(folder, "-I V1 --timestampsFiles=times --Tsft=100 --fmin=50 --Band=5 --sqrtSX=3e-24 --randSeed=1")
            .exit_code == 0);
    const std::string json = run_cwsearch({"inspect", "*.sft", "--json"}, folder.path()).output;
    for (const char* member :
         {R"("V1")", R"("sfts": 3)", R"("end_gps": "1000000500.5")", R"("duty_factor": 0.5)", R"("gaps": 1)",
          R"("longest_gap_seconds": 250)", R"("overlapping_sfts": 1)", R"("below_hz": 55)", "rectangular"})
        CHECK_THAT(json, Mentions(member));
    const std::string text = run_cwsearch({"inspect", "*.sft"}, folder.path()).output;
    CHECK_THAT(std::stod(text.substr(text.find("median") + 6)), WithinRel(3e-24, 0.08));

    const std::string name = names_in(folder.path()).front();
    folder.write(name, folder.read(name).replace(1000, 4, "oops"));
    for (const auto& [file, cause] : {std::pair(name, "CRC-64"), {"times", "unknown kind"}}) {
        const Outcome outcome = run_cwsearch({"inspect", file}, folder.path());
        CHECK(outcome.exit_code == int(ExitCode::input));
        CHECK_THAT(outcome.errors, Mentions(cause));
    }
}
