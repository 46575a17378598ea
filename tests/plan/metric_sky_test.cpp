#include "bank/metric_sky.hpp"

#include "bank/template_bank.hpp"
#include "support/testing.hpp"

#include <cmath>

using namespace cwsearch;

TEST_CASE("a result's rows can tell the points of all sky cells apart") {
    const SkyFrame frame(SkyRegion(), PrincipalAxes({{{900, 0, 0}, {0, 400, 0}, {0, 0, 1}}}));
    // The sphere grazes cells on both sides of the plane that halves it, and meets corners such as (2, 2, 1) / 3.
    const std::int32_t layers = GENERATE(2, 9);
    for (std::int32_t count = 12; count < 60; count += 3) {
        CAPTURE(layers, count);
        const SkyCells cells(frame, {count, 2 * count / 3, layers});
        std::vector<SkyCell> listed;
        cells.list({}, cells.counts(), {}, listed);
        REQUIRE(std::ssize(listed) > count * count / 2);
        std::set<Vector3> rounded_points;
        for (const SkyCell& cell : listed) {
            Vector3 point = cells.point_in(cell).value();
            REQUIRE(std::abs(dot(point, point) - 1) < 1e-14);
            for (double& part : point) part = std::round(part / (10 * sky_tolerance));
            REQUIRE(rounded_points.insert(point).second);
        }
    }
}
