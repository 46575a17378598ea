#include "support/portable_math.hpp"

#include "support/testing.hpp"

#include <cmath>
#include <numbers>
#include <random>

using namespace cwsearch;

TEST_CASE("the portable functions are good to a few units in the last place") {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<double> uniform(-1, 1);
    const auto places_off = [](double value, long double truth) { return std::abs(value / truth - 1) / 0x1p-52; };
    for (int trial = 0; trial < 5000; ++trial) {
        const double unit = uniform(random), x = unit * std::pow(10, 3 * uniform(random) - 0.2), y = uniform(random);
        const long double wide = x;
        CAPTURE(unit, x, y);
        REQUIRE(places_off(portable::sin(x), std::sin(wide)) < 2);
        REQUIRE(places_off(portable::cos(x), std::cos(wide)) < 2);
        REQUIRE(places_off(portable::atan2(y, x), std::atan2(y, wide)) < 4);
        REQUIRE(places_off(portable::asin(unit), std::asin(1.0L * unit)) < 4);
        REQUIRE(places_off(portable::acos(unit), std::acos(1.0L * unit)) < 4);
        REQUIRE(places_off(portable::hypot(x, y), std::hypot(wide, y)) < 2);
        REQUIRE(places_off(portable::exp(x), std::exp(wide)) < 2);
        REQUIRE(places_off(portable::log(std::abs(x)), std::log(std::abs(wide))) < 2);
        REQUIRE(places_off(portable::log1p(x > -1 ? x : y), std::log1p(x > -1 ? wide : y)) < 3);
        REQUIRE(places_off(portable::cbrt(x), std::cbrt(wide)) < 10);
        REQUIRE(places_off(portable::pow(std::abs(x), y), std::pow(std::abs(wide), y)) < 20);
        REQUIRE(places_off(portable::pow(x, trial % 9 - 4), std::pow(wide, trial % 9 - 4)) < 3);
    }
}

TEST_CASE("the portable functions are exact at their ends") {
    CHECK(portable::sin(0) == 0);
    CHECK(portable::cos(0) == 1);
    CHECK(portable::cos(std::numbers::pi / 2) == std::cos(std::numbers::pi / 2));
    CHECK(portable::atan2(0, 0) == 0);
    CHECK(portable::asin(-1) == -std::numbers::pi / 2);
    CHECK(portable::acos(-1) == std::numbers::pi);
    CHECK(portable::exp(-HUGE_VAL) == 0);
    CHECK(portable::exp(710) == HUGE_VAL);
    CHECK(portable::log(1) == 0);
    CHECK(portable::log(HUGE_VAL) == HUGE_VAL);
    CHECK(portable::log1p(-1) == -HUGE_VAL);
    CHECK(portable::pow(0, 0.5) == 0);
    CHECK(portable::pow(0, 0.0) == 1);
    for (const auto function : {portable::sin, portable::exp, portable::log, portable::log1p, portable::asin})
        CHECK(std::isnan(function(NAN)));
}
