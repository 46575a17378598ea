#include "data/sft/catalog.hpp"
#include "data/simulate/injector.hpp"
#include "physics/barycentre.hpp"
#include "support/testing.hpp"

#include <numbers>
#include <random>
#include <utility>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

using Strain = std::vector<std::complex<float>>;
using Shape = SftWindow::Shape;

std::vector<Injection> sources_of(const std::string& item) { return parse_injections(std::vector{item}); }

/// The SFT by its definition: exact timing at each of many samples, and a plain sum for each bin.
class DirectSft {
public:
    DirectSft(const Injection& source, GpsTime start, double seconds, double taper) {
        std::vector<GpsTime> times(count);
        for (int j = 0; j < count; ++j) times[j] = start + seconds * (j + 0.5) / count;
        std::vector<Reception> receptions(count);
        receive(detector_states(Ephemeris(), Detector::V1, times), source.sky, source.orbit, receptions);
        double sum_of_squares = 0;
        for (int j = 0; j < count; ++j) {
            const Reception& at = receptions[j];
            const long double tau = (times[j].nanoseconds - source.reference_time.nanoseconds) / 1e9L + at.delay;
            long double cycles = 0;
            for (int k = 0; k < 7; ++k) cycles += source.spins[k] * std::pow(tau, k + 1) / std::tgamma(k + 2);
            const double plus = at.a * std::cos(2 * source.psi) + at.b * std::sin(2 * source.psi);
            const double cross = at.b * std::cos(2 * source.psi) - at.a * std::sin(2 * source.psi);
            const double edge = (std::min(j, count - 1 - j) + 0.5) / count;
            const double window = edge < taper / 2 ? std::pow(std::sin(std::numbers::pi * edge / taper), 2) : 1;
            sum_of_squares += window * window;
            samples_.push_back(window * envelope(source.transient, times[j]) *
                               std::complex(plus * source.a_plus, -cross * source.a_cross) *
                               std::polar(0.5, source.phi0 + 2 * std::numbers::pi * double(std::fmod(cycles, 1.0L))));
        }
        scale_ = seconds / std::sqrt(sum_of_squares * count);
    }

    std::complex<double> operator()(std::int64_t bin) const {
        const auto half_step = std::polar(1.0, -std::numbers::pi * double(bin) / count);
        std::complex<double> sum = 0, phase = half_step;
        for (const std::complex<double> sample : samples_)
            sum += sample * std::exchange(phase, phase * half_step * half_step);
        return scale_ * sum;
    }

private:
    static double envelope(const Transient& transient, GpsTime time) {
        if (transient.shape == Transient::Shape::none) return 1;
        const double age = (time - transient.start) / transient.tau;
        if (transient.shape == Transient::Shape::rectangular) return age >= 0 && age <= 1 ? 1 : 0;
        return age >= 0 && age <= 3 ? std::exp(-age) : 0;
    }

    static constexpr int count = 1 << 16;
    std::vector<std::complex<double>> samples_;
    double scale_;
};

}  // namespace

TEST_CASE("signals match LALPulsar's in amplitude and phase") {
    const std::string name = GENERATE("isolated", "binary", "transient");
    INFO(name);
    const SftCatalog catalog(stored("sft/" + name + ".sft"));
    const Injector injector(sources_of(stored("sft/" + name + ".txt")), Ephemeris(), catalog.sft_seconds());
    REQUIRE(catalog.entries().size() == 3);
    double difference = 0, power = 0;
    for (std::size_t index = 0; index < catalog.entries().size(); ++index) {
        const SftEntry& entry = catalog.entries()[index];
        const BinRange range = entry.run_around(0);
        Strain theirs(range.size()), ours(range.size());
        SftCatalog::Reader(catalog).read(index, range.first, theirs);
        injector.add(entry.detector, entry.start, entry.window, range.first, ours);
        for (std::size_t bin = 0; bin < ours.size(); ++bin) {
            difference += std::norm(std::complex<double>(ours[bin] - theirs[bin]));
            power += std::norm(std::complex<double>(theirs[bin]));
        }
    }
    // The two barycentrings may differ by 5 microseconds, which is 0.01 rad at 300 Hz.
    CHECK(std::sqrt(difference / power) < 0.01);
}

TEST_CASE("random signals match the definition of an SFT, near and far") {
    std::mt19937 random(3);
    const auto uniform = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    for (int trial = 0; trial < 14; ++trial) {
        const double seconds = std::array{1800.0, 60.0, 7200.0}[trial % 3];
        const double taper = std::array{0.0, 0.001, 1.0, 0.006, 0.3}[trial % 5];
        const GpsTime start = GpsTime::from_seconds(1'300'000'000) + uniform(0, 3e7);
        Injection source{"test",
                         {uniform(0, 6), uniform(-1.5, 1.5)},
                         GpsTime::from_seconds(1'300'000'000),
                         {uniform(20, 2000), -1e-8, 1e-17},
                         {},
                         1,
                         uniform(-1, 1),
                         uniform(-1, 1),
                         uniform(0, 6)};
        if (trial % 2 == 1)
            source.orbit = {uniform(0.1, 1), uniform(3e4, 1e5), start + uniform(0, 1e3), uniform(0, 6),
                            uniform(0, 0.7)};
        if (trial >= 10)
            source.transient = {Transient::Shape(1 + trial / 12), start + uniform(-0.1, 0.3) * seconds, seconds * 0.3};
        CAPTURE(trial);

        const auto first_bin = std::int64_t(spin_frequency(source, start - source.reference_time) * seconds) - 6000;
        Strain bins(12000);
        const Injector injector({source}, Ephemeris(), seconds);
        injector.add(Detector::V1, start, {Shape::tukey, taper}, first_bin, bins);
        const std::int64_t peak =
            std::ranges::max_element(bins, {}, [](auto bin) { return std::abs(bin); }) - bins.begin();
        const DirectSft direct(source, start, seconds, taper);
        for (const std::int64_t offset : {0, 1, -1, 2, -7, 30, 256, -512, 1000, -2500}) {
            CAPTURE(offset);
            CHECK(std::abs(direct(first_bin + peak + offset) - std::complex<double>(bins.at(peak + offset))) <
                  2e-4 * std::abs(bins[peak]));
        }
        Strain part(3);
        injector.add(Detector::V1, start, {Shape::tukey, taper}, first_bin + peak, part);
        CHECK(part[2] == bins[peak + 2]);
    }
}

TEST_CASE("a source's parameters are checked") {
    const auto sources =
        parse_injections(std::vector<std::string>{"{alpha=1; DELTA=-0.5; Freq=50; h0=2; cosi=0.5;}"}, GpsTime{7});
    CHECK(sources.at(0).a_plus == 1.25);
    CHECK(sources.at(0).a_cross == 1);
    CHECK(sources.at(0).reference_time == GpsTime{7});
    const std::pair<std::string, std::string> cases[] = {
        {"f1dott=0", "Did you mean f1dot?"},
        {"h0=1", "cosi is missing"},
        {"h0=1;cosi=2", "cosi must"},
        {"Freq=2", "twice"},
        {"h0=1;cosi=0;aPlus=1", "either"},
        {"psi=0,5", "decimal point"},
        {"orbitasini=1", "orbitPeriod is missing"},
        {"transientTau=5", "transientWindowType"},
        {"orbitasini=1;orbitPeriod=1e4;orbitTp=0;orbitEcc=1", "the injection {"}};
    for (const auto& bad : cases)
        CHECK_THAT(error_message(ExitCode::usage,
                                 [&] { sources_of("{Alpha=1;Delta=0;Freq=50;refTime=1e9;" + bad.first + "}"); }),
                   Mentions(bad.second));
}
