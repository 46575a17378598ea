#include "bank/sky/grid.hpp"
#include "support/testing.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

std::vector<SkyPosition> file_grid(std::string_view text, SkyGridSettings settings = {}) {
    const ScratchFolder folder;
    settings.type = SkyGridType::file;
    settings.file = folder.write("sky.txt", text);
    return sky_grid(settings);
}

std::string usage_refusal(const SkyGridSettings& settings) {
    return error_message(ExitCode::usage, [&] { sky_grid(settings); });
}

}  // namespace

TEST_CASE("Flat and isotropic grids, partitions and point indices are LALPulsar's") {
    std::ifstream file(stored("sky/grids.txt"));
    std::string program, region;
    std::getline(file, program);
    SkyGridSettings settings;
    SkyPosition corner, band;
    int type = 0, point_index = 0, cases = 0;
    std::size_t count = 0;
    while (file >> program >> type >> region >> corner.alpha >> corner.delta >> band.alpha >> band.delta >>
           settings.alpha_step >> settings.delta_step >> settings.partitions >> settings.partition_index >>
           point_index >> count) {
        CAPTURE(cases, program, type, region);
        settings.type = SkyGridType(type);
        settings.region = region == "-" ? SkyRegion(corner, band.alpha, band.delta) : SkyRegion(region);
        settings.point_index = point_index < 0 ? std::nullopt : std::optional<std::int64_t>(point_index);
        std::vector<SkyPosition> points = sky_grid(settings);
        if (program == "search") {  // Its result file is sorted
            std::ranges::sort(points, {}, [](SkyPosition p) { return std::pair(p.alpha, p.delta); });
        }
        REQUIRE(points.size() == count);
        for (const SkyPosition point : points) {
            SkyPosition wanted;
            file >> wanted.alpha >> wanted.delta;
            CHECK_THAT(normalised(point).alpha, WithinAbs(wanted.alpha, 1e-9));
            CHECK_THAT(normalised(point).delta, WithinAbs(wanted.delta, 1e-9));
        }
        ++cases;
    }
    CHECK(cases >= 24);
}

TEST_CASE("A region of one point gives that point in every kind of grid") {
    for (const SkyGridType type : {SkyGridType::flat, SkyGridType::isotropic, SkyGridType::metric}) {
        CHECK(sky_grid({type, SkyRegion(" ( -0.5 , 0.25 ) ")}) == std::vector<SkyPosition>{{-0.5, 0.25}});
        CHECK(sky_grid({type, SkyRegion({1.5, -1}, 0, 0)}) == std::vector<SkyPosition>{{1.5, -1}});
    }
    const SkyPosition vela = SkyRegion("(08:35:20.6,-45:10:35)").vertices().at(0);
    CHECK_THAT(vela.alpha, WithinAbs(2.24861, 1e-5));
    CHECK_THAT(vela.delta, WithinAbs(-0.78848, 1e-5));
}

TEST_CASE("A sky-grid file gives the same points however it is laid out") {
    const std::vector<SkyPosition> wanted{{1.25, -0.5}, {0.5, 1}};
    for (const char* text : {"1.25 -0.5\n0.5 1", "% Vela\r\n1.25,-0.5\r\n\r\n0.5,1\r\n",
                             "Alpha\tDelta\n1.25\t-0.5\n0.5\t1\n", "Dec,RA\n-0.5,1.25\n1,0.5\n",
                             "index delta_rad alpha_rad\n0 -0.5 1.25\n1 1 0.5\n", "1.25 -0.5 7\n0.5 1 8\n"}) {
        CAPTURE(text);
        CHECK(file_grid(text) == wanted);
    }
    CHECK(file_grid("1.25 -0.5\n0.5 1", {.region = SkyRegion({3, 0}, 0.1, 0.1)}) == wanted);
    CHECK(file_grid("0 0\n1 0\n2 0\n1.25 -0.5\n0.5 1", {.partitions = 2, .partition_index = 1}) == wanted);
}

TEST_CASE("A sky-grid file that is not in radians is refused") {
    for (const char* text : {"1 1\n128.8 -45.2\n", "8.5 0.1\n", "0.5 3\n", "ra_deg dec_deg\n1 1\n"}) {
        CHECK_THAT(error_message(ExitCode::input, [&] { file_grid(text); }), Mentions("radians"));
    }
}

TEST_CASE("Bad regions, steps and indices are refused") {
    for (const char* text : {"", "everywhere", "(1,1),(2,1)", "(1,1", "(1,1,1)", "(1,x)", "(1,1) or so"}) {
        CHECK_THAT(error_message(ExitCode::usage, [&] { SkyRegion{text}; }), Mentions("`sky.region`"));
    }
    CHECK_THAT(error_message(ExitCode::usage, [] { SkyRegion{"(128.8,-45.2)"}; }), Mentions("degrees"));
    CHECK_THAT(error_message(ExitCode::usage, [] { SkyRegion({1, 1}, 0.1, 0); }), Mentions("both or neither"));

    const SkyGridType type = GENERATE(SkyGridType::flat, SkyGridType::isotropic);
    const SkyRegion point("(1,1)");
    CHECK_THAT(usage_refusal({.type = type, .alpha_step = 0}), Mentions("`sky.alpha_step`"));
    CHECK_THAT(usage_refusal({.type = type, .alpha_step = 1e-5}), Mentions("limit"));
    CHECK_THAT(usage_refusal({type, SkyRegion("(1,1),(2,1),(3,1)")}), Mentions("no grid point"));
    CHECK_THAT(usage_refusal({.type = type, .region = point, .partitions = 2}), Mentions("only 1 points"));
    CHECK_THAT(usage_refusal({.type = type, .partitions = 2, .partition_index = 2}), Mentions("`sky.partition_index`"));
    CHECK_THAT(usage_refusal({.type = type, .region = point, .point_index = 1}), Mentions("from 0 to 0"));
    CHECK_THAT(usage_refusal({SkyGridType::file}), Mentions("name the file"));
}
