// Signals that leave the band, windows that a header cannot record, and noise without files.
#include "data/simulate/injector.hpp"
#include "data/simulate/noise_catalog.hpp"
#include "real_data/lab.hpp"

using namespace cwsearch;
using namespace cwsearch::testing;

TEST_CASE("a signal that leaves the band is reported with the band that it needs") {
    const Lab lab;
    const auto log_of = [&](const std::string& band, const std::string& more = "") {
        return lab
            .run("simulate -I H1 -G 1300000000 --duration=36000 -n . " + band +
                 " --injectionSources={Alpha=2.1;Delta=-0.3;Freq=80;f1dot=1e-5;refTime=1300000000;h0=1;cosi=0" + more +
                 "}")
            .errors;
    };
    const std::string warning = log_of("--fmin=79.9 --Band=0.2");
    const std::size_t at = warning.find("It needs the band from");
    REQUIRE(at != std::string::npos);
    const std::vector<std::string> words = split(warning.substr(at), " ");
    const double lowest = std::stod(words[5]), highest = std::stod(words[7]);
    // The Doppler shift is at most 0.009 Hz, and 500 s of light travel are worth 0.005 Hz.
    CHECK_THAT(lowest, WithinAbs(80, 0.015));
    CHECK_THAT(highest, WithinAbs(80.36, 0.015));
    CHECK_THAT(log_of(fmt::format("--fmin={} --Band={}", lowest, highest - lowest)), !Mentions("Warning"));
    CHECK_THAT(
        log_of("--fmin=79.9 --Band=0.2", ";transientWindowType=rect;transientStartTime=1300000000;transientTau=3600"),
        !Mentions("Warning"));
}

TEST_CASE("LAL's windows have their values, and keep a signal's power") {
    // From LAL's XLALCreateNamedREAL8Window with 9 samples: the second and the fourth.
    const auto [name, parameter, second, fourth] = GENERATE(table<std::string, double, double, double>({
        {"bartlett", 0, 0.2500000, 0.7500000},
        {"creighton", 2, 0.0764263, 0.8751733},
        {"gauss", 3, 0.0795595, 0.7548396},
        {"hamming", 0, 0.2147309, 0.8652691},
        {"kaiser", 6, 0.1636076, 0.8406847},
        {"lanczos", 0, 0.3001054, 0.9003163},
        {"papoulis", 0, 0.0483024, 0.7554092},
        {"parzen", 0, 0.0312500, 0.7187500},
        {"welch", 0, 0.4375000, 0.9375000},
    }));
    CAPTURE(name);
    const Window window(name, parameter);
    CHECK_THAT(window.at(0.125), WithinAbs(second, 1e-6));
    CHECK_THAT(window.at(0.375), WithinAbs(fourth, 1e-6));

    const Injector injector(parse_injections(std::vector<std::string>{
                                "{Alpha 1; Delta: 0.5 # rad; north\nFreq=100;refTime=1300000000;h0=1;cosi=1}"}),
                            Ephemeris(), 60);
    const auto power = [&](const Window& applied) {
        std::vector<std::complex<float>> bins(2000);
        injector.add_windowed(Detector::H1, GpsTime::from_seconds(1300000000), applied, 5000, bins);
        return std::accumulate(bins.begin(), bins.end(), 0.0,
                               [](double sum, auto bin) { return sum + std::norm(bin); });
    };
    CHECK_THAT(power(window), WithinRel(power(SftWindow{}), 1e-3));
}

TEST_CASE("noise without files has its level, in whatever runs it is read") {
    const double spacing = GENERATE(1800, 900);
    const GpsTime start = GpsTime::from_seconds(1300000000);
    const SftCatalog catalog =
        *endless_noise({.detectors = {{Detector::I1, 2, {start, start + spacing}}}, .seed = 3}).catalog();
    SftCatalog::Reader reader(catalog);
    constexpr std::int64_t first = 2'000'000;
    std::vector<std::complex<float>> whole(20000), part(173);
    reader.read(1, first, whole);
    const double power =
        std::accumulate(whole.begin(), whole.end(), 0.0, [](double sum, auto bin) { return sum + std::norm(bin); });
    CHECK_THAT(power / 20000, WithinRel(2.0 * 2 * 1800 / 2, 0.04));
    for (std::int64_t offset = 0; offset < 9000; offset += std::ssize(part)) {
        reader.read(1, first + offset, part);
        REQUIRE(std::equal(part.begin(), part.end(), whole.begin() + offset));
    }
}
