// Tests of the reference F-statistic, by which the search is judged.
#include "reference/f_statistic.hpp"
#include "support/testing.hpp"

#include <fstream>
#include <random>

using namespace cwsearch;
using namespace cwsearch::reference;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime data_start = GpsTime::from_seconds(1238166018);
constexpr SkyPosition source_sky{2.2, -0.8};
const NoiseModel assumed_noise{.sqrt_sx = {{Detector::H1, 1e-23}, {Detector::L1, 2e-23}}};

/// The noise weights depend on the band. LALPulsar takes the Doppler range, and 59 bins on each side.
FStatistic stored_data(const NoiseModel& noise, double frequency = 100) {
    const BinRange bins{static_cast<std::int64_t>((frequency - 0.01064) * 1800) - 59,
                        static_cast<std::int64_t>((frequency + 0.0106) * 1800) + 61};
    return {SftCatalog(stored("timing/*.sft").string()), bins, noise};
}

}  // namespace

TEST_CASE("The reference agrees with LALPulsar's demodulation") {
    const FStatistic assumed = stored_data(assumed_noise);
    std::ifstream file(stored("timing/two_f.txt"));
    double frequency = 0, asini = 0, all = 0, hanford = 0, livingston = 0;
    int is_assumed = 0, rows = 0;
    while (file >> frequency >> asini >> is_assumed >> all >> hanford >> livingston) {
        const Template source{
            source_sky, {frequency, -1e-9, 1e-16, 1e-21}, {asini, 90000, GpsTime::from_seconds(1238100000), 1, 0.3}};
        const TwoF got = (is_assumed ? assumed : stored_data({}, frequency)).two_f(source, data_start, 8);
        CAPTURE(frequency, asini, is_assumed);
        CHECK_THAT(got.all, WithinAbs(all, 1e-3 * (10 + all)));
        CHECK_THAT(got.single.at(Detector::H1), WithinAbs(hanford, 1e-3 * (10 + hanford)));
        CHECK_THAT(got.single.at(Detector::L1), WithinAbs(livingston, 1e-3 * (10 + livingston)));
        ++rows;
    }
    CHECK(rows == 12);

    double predicted = 0;
    std::string label;
    file.clear();
    REQUIRE(file >> label >> label >> predicted);
    CHECK_THAT(assumed.predicted_two_f(source_sky, {3e-24, 0.3, 0.4}).all, WithinAbs(predicted, 0.1));
}

TEST_CASE("A time range selects SFTs by their start") {
    const FStatistic data = stored_data(assumed_noise);
    const Amplitude amplitude{3e-24, 0.3, 0.4};
    const GpsTime cut = data_start + 9000;
    const double early = data.predicted_two_f(source_sky, amplitude, {.end = cut}).all - 4;
    const double late = data.predicted_two_f(source_sky, amplitude, {.start = cut}).all - 4;
    CHECK(early > 0);
    CHECK_THAT(early + late + 4, WithinRel(data.predicted_two_f(source_sky, amplitude).all, 1e-12));
    // One SFT cannot tell the two antenna patterns apart.
    CHECK(data.two_f({source_sky, {100}}, data_start, 8, {cut, cut + 1}).single.at(Detector::H1) == 4);
}

TEST_CASE("The reference's 2F in noise has the mean and variance of chi-squared with 4 degrees of freedom") {
    constexpr int bins = 1000, trials = 6000;
    std::mt19937_64 random(3);
    std::normal_distribution<float> normal;
    FStatistic data(1800, assumed_noise);
    for (int sft = 0; sft < 48; ++sft) {
        const Detector detector = sft % 3 ? Detector::H1 : Detector::L1;
        const auto deviation = static_cast<float>(assumed_noise.sqrt_sx.at(detector) * std::sqrt(1800) / 2);
        std::vector<std::complex<float>> values(bins);
        for (auto& value : values) value = {deviation * normal(random), deviation * normal(random)};
        data.add(detector, data_start + 1800 * sft, 180000, values);
    }
    double mean = 0, square = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const double two_f = data.two_f({source_sky, {100.04 + 0.47 * trial / trials}}, data_start, 32).all;
        mean += two_f / trials;
        square += two_f * two_f / trials;
    }
    CHECK_THAT(mean, WithinAbs(4, 0.15));
    CHECK_THAT(square - mean * mean, WithinAbs(8, 0.9));
}
