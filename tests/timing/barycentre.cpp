#include "physics/barycentre.hpp"

#include "support/testing.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numbers>
#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime april_2019 = GpsTime::from_seconds(1238166018);

Reception reception_at(GpsTime time, SkyPosition sky, const Orbit& orbit = {},
                       TimingPrecision precision = TimingPrecision::relativistic, Detector detector = Detector::H1) {
    Reception reception{};
    receive(detector_states(Ephemeris(), detector, {&time, 1}, precision), sky, orbit, {&reception, 1});
    return reception;
}

SkyPosition behind_sun(GpsTime time) {
    const auto [x, y, z] = detector_states(Ephemeris(), Detector::H1, {&time, 1})[0].from_sun;
    return {std::atan2(-y, -x), std::atan2(-z, std::hypot(x, y))};
}

}  // namespace

TEST_CASE("Delays, rates and antenna patterns agree with LALPulsar") {
    std::ifstream file(stored("timing/receptions.txt"));
    std::string detector, precision;
    std::getline(file, detector);
    std::int64_t time = 0, periapsis = 0, rows = 0;
    SkyPosition sky;
    Orbit orbit;
    Reception wanted{};
    while (file >> detector >> precision >> time >> periapsis >> sky.alpha >> sky.delta >> orbit.asini >>
           orbit.period >> orbit.periapsis_argument >> orbit.eccentricity >> wanted.delay >> wanted.rate >> wanted.a >>
           wanted.b) {
        CAPTURE(rows, detector, precision, time);
        orbit.periapsis_time = GpsTime::from_seconds(periapsis);
        const Reception got = reception_at(GpsTime::from_seconds(time), sky, orbit,
                                           precision == "dmoff"       ? TimingPrecision::none
                                           : precision == "newtonian" ? TimingPrecision::newtonian
                                                                      : TimingPrecision::relativistic,
                                           detector_named(detector).value());
        CHECK_THAT(got.delay, WithinAbs(wanted.delay, 1e-6));
        CHECK_THAT(got.rate, WithinAbs(wanted.rate, 5e-11));
        CHECK_THAT(got.a, WithinAbs(wanted.a, 2e-5));
        CHECK_THAT(got.b, WithinAbs(wanted.b, 2e-5));
        ++rows;
    }
    CHECK(rows >= 240 + 3 * 13);
}

TEST_CASE("Detectors are ordered by name, and keep their numbers") {
    using enum Detector;
    std::vector detectors{V1, I1, E1, H1, L1};
    std::ranges::sort(detectors);
    CHECK(detectors == std::vector{E1, H1, I1, L1, V1});
    CHECK(std::is_lt(std::pair(0, I1) <=> std::pair(0, L1)));
    CHECK(std::vector{int(G1), int(H1), int(H2), int(K1), int(L1), int(V1)} == std::vector{0, 1, 2, 3, 4, 5});
    CHECK(detector_described("LIO_4k") == I1);
    CHECK(detector_described("E3:STRAIN") == E3);
    CHECK_FALSE(detector_described("H12"));
}

TEST_CASE("The rate is the derivative of the delay") {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> unit;
    for (int trial = 0; trial < 200; ++trial) {
        const GpsTime time = april_2019 + 3e7 * unit(random);
        const SkyPosition sky{6.28 * unit(random), 3 * unit(random) - 1.5};
        const Orbit orbit{trial % 2 * 2.0, 1e6, april_2019, 6.28 * unit(random), 0.8 * unit(random)};
        const double slope =
            (reception_at(time + 10, sky, orbit).delay - reception_at(time + -10, sky, orbit).delay) / 20;
        CHECK_THAT(reception_at(time, sky, orbit).rate, WithinAbs(slope, 3e-11));
    }
}

TEST_CASE("The delay stays finite and continuous while the Sun crosses a source") {
    const SkyPosition sky = behind_sun(april_2019);
    Reception last = reception_at(april_2019 + -40000, sky);
    for (int seconds = -39900; seconds <= 40000; seconds += 100) {
        const Reception next = reception_at(april_2019 + seconds, sky);
        // The Shapiro rate is near 1e-9, and changes sign at once at the Sun's centre.
        CHECK_THAT(next.delay - last.delay, WithinAbs(50 * (next.rate + last.rate), 5e-8));
        last = next;
    }
}

TEST_CASE("Orbits solve the light-time equation up to an eccentricity near 1") {
    const double e = GENERATE(0.0, 1e-4, 0.3, 0.7, 0.99, 0.9999, 0.999999);
    std::mt19937_64 random(2);
    std::uniform_real_distribution<double> signed_unit(-1, 1);
    for (int trial = 0; trial < 300; ++trial) {
        const Orbit orbit{3, 2e7, april_2019, 3.2 * signed_unit(random), e};
        // Choose the eccentric anomaly, mostly near periapsis, and work forwards to the time of arrival.
        const double anomaly = std::numbers::pi * std::pow(signed_unit(random), 3);
        const double depth =
            orbit.asini * (std::sin(orbit.periapsis_argument) * (std::cos(anomaly) - e) +
                           std::cos(orbit.periapsis_argument) * std::sqrt(1 - e * e) * std::sin(anomaly));
        const double turns = trial % 7 - 3 + (anomaly - e * std::sin(anomaly)) / (2 * std::numbers::pi);
        const GpsTime arrival = april_2019 + (turns * orbit.period + depth);
        CAPTURE(e, anomaly);
        CHECK_THAT(reception_at(arrival, {}, orbit, TimingPrecision::none).delay, WithinAbs(-depth, 1e-9));
    }
}

TEST_CASE("Impossible orbits are refused") {
    const auto refusal = [](const Orbit& orbit) {
        return error_message(ExitCode::usage, [&] { reception_at(april_2019, {}, orbit); });
    };
    CHECK_THAT(refusal({1, 0}), Mentions("positive"));
    CHECK_THAT(refusal({-1, 1e5}), Mentions("positive"));
    CHECK_THAT(refusal({1, 1e5, {}, 0, 1}), Mentions("below 1"));
    CHECK_THAT(refusal({1.44, 0.787}), Mentions("faster than light"));
}

TEST_CASE("A state does not depend on the other times in the call") {
    std::vector<GpsTime> times(41);
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = april_2019 + 1e5 * static_cast<double>(i * 17 % 41);
    const Orbit orbit{2, 7e4, april_2019, 1, 0.8};
    std::vector<Reception> together(times.size());
    receive(detector_states(Ephemeris(), Detector::H1, times), {1, 0.5}, orbit, together);
    for (std::size_t i = 0; i < times.size(); ++i) {
        const Reception alone = reception_at(times[i], {1, 0.5}, orbit);
        CHECK(alone.delay == together[i].delay);
        CHECK(alone.rate == together[i].rate);
        CHECK(alone.a == together[i].a);
    }
}

TEST_CASE("Squared antenna patterns average to 2/5 over the sky") {
    constexpr int rows = 40;
    const auto states =
        detector_states(Ephemeris(), GENERATE(Detector::H1, Detector::K1, Detector::V1), {&april_2019, 1});
    double mean = 0;
    for (int i = 0; i < rows; ++i) {
        for (int j = 0; j < rows; ++j) {
            Reception reception{};
            receive(states, {2 * std::numbers::pi * i / rows, std::asin((2.0 * j + 1) / rows - 1)}, {},
                    {&reception, 1});
            mean += (reception.a * reception.a + reception.b * reception.b) / (rows * rows);
        }
    }
    CHECK_THAT(mean, WithinAbs(0.4, 1e-3));
}
