// Searches by ranges lose no more than was asked for, and their toplists are exact.
#include "bank/sky/region.hpp"
#include "data/simulate/timestamps.hpp"
#include "engine/scene.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace cwsearch::testing {
namespace {

struct RangesCase {
    const char* name;
    double mismatch;
    int segments;
    double f1dot_band, f2dot_band;
    SkyPosition corner;
    SkyPosition extent{};
    bool has_orbits = false;
};

constexpr double case_frequency = 60, case_band = 4e-4;

SearchSettings by_ranges(const Scene& scene, const RangesCase& ranges) {
    SearchSettings settings = scene.settings();
    settings.grid = {.reference_time = Scene::start,
                     .spins = {Range{case_frequency - case_band / 2, case_band},
                               Range{-1e-9 - ranges.f1dot_band / 2, ranges.f1dot_band}, Range{0, ranges.f2dot_band}},
                     .mean_mismatch = ranges.mismatch};
    if (ranges.has_orbits) settings.grid.orbit = {Scene::start, {Range{0.1, 0.01}, Range{4e4}, Range{0, 1000}}, true};
    settings.sky = {.region = SkyRegion(ranges.corner, ranges.extent.alpha, ranges.extent.delta)};
    settings.statistics = {.candidates = 1};
    return settings;
}

/// `share` gives each parameter's place in its range.
Template template_within(const SearchSettings& settings, const RangesCase& ranges,
                         const std::function<double()>& share) {
    const auto within = [&](const Range& range) { return range.first + share() * range.band; };
    const GridSettings& grid = settings.grid;
    Template point{
        {within({ranges.corner.alpha, ranges.extent.alpha}), within({ranges.corner.delta, ranges.extent.delta})},
        {within(grid.spins[0]), within(grid.spins[1]), within(grid.spins[2])}};
    if (ranges.has_orbits)
        point.orbit = {within(grid.orbit.of[0]), grid.orbit.of[1].first, grid.orbit.epoch + within(grid.orbit.of[2])};
    return point;
}

TEST_CASE("a metric bank loses the mean mismatch that was asked for, and covers its corners") {
    const RangesCase ranges =
        GENERATE(RangesCase{"one segment", 0.1, 1, 2e-8, 0, Scene::sky},
                 RangesCase{"two spin-downs", 0.3, 8, 1e-9, 2e-15, Scene::sky},
                 RangesCase{"across alpha = 0", 0.2, 5, 5e-10, 0, {-0.1, -0.1}, {0.2, 0.2}},
                 RangesCase{"up to a pole", 0.5, 4, 0, 0, {0, std::numbers::pi / 2 - 0.2}, {6, 0.2}},
                 RangesCase{"orbits", 0.25, 3, 0, 0, Scene::sky, {}, true});
    INFO(ranges.name);
    Scene scene(case_frequency, ranges.segments, 3e4);
    scene.write();
    SearchSettings settings = by_ranges(scene, ranges);
    settings.method.noise.assumed = {Scene::noise};

    // A search on a GPU starts slowly, and the bank is the same there.
    const int corners = 3, inside = backend_under_test() == Backend::cpu ? 12 : 0;
    std::mt19937_64 random(5);  // NOLINT(cert-msc51-cpp)
    double mean = 0;
    for (int signal = 0; signal < corners + inside; ++signal) {
        const Template point = template_within(settings, ranges, [&] {
            const double share = static_cast<double>(random() >> 11) * 0x1p-53;
            return signal < corners ? std::round(share) : share;
        });
        // So loud that noise does not count.
        Injection& source = settings.injections.emplace_back(scene.source(1e4 * Scene::noise));
        source.sky = normalised(point.sky);
        source.orbit = point.orbit;
        std::ranges::copy(point.spins, source.spins.begin());
        SearchSettings exact = settings;
        exact.grid = {.reference_time = Scene::start};
        exact.templates = {point};
        const double loss =
            1 - search(settings).loudest().sum[0] / search(exact, {.backend = Backend::cpu}).loudest().sum[0];
        settings.injections.clear();
        CHECK(loss <= 2 * ranges.mismatch + 0.1);
        if (signal >= corners) mean += loss / inside;
    }
    if (inside == 0) return;
    // Losses scatter by less than half of their mean.
    const double error = ranges.mismatch / std::sqrt(inside);
    CHECK(mean <= ranges.mismatch + 0.03 + error);
    CHECK(mean >= ranges.mismatch / 3);
}

TEST_CASE("short segments over a year keep a signal's 2F, though their rows have huge spin-downs") {
    const double seconds = GENERATE(3600, 5400);
    Scene scene(case_frequency, 0, 0);
    std::vector<TimeSpan> spans;
    for (int month = 0; month < 12; ++month) {
        const GpsTime first = Scene::start + month * 30 * 86400.0;
        spans.push_back({first, first + seconds});
        for (SimulatedDetector& detector : scene.simulation.detectors)
            std::ranges::copy(regular_starts(first, seconds, 1800), std::back_inserter(detector.starts));
    }
    scene.simulation.injections = {scene.source(1e2 * Scene::noise)};
    scene.write();
    SearchSettings exact = scene.settings();
    exact.segments = {.spans = spans};
    exact.method.noise.assumed = {Scene::noise};
    SearchSettings settings = exact;
    settings.grid = {.reference_time = Scene::start,
                     .spins = {Range{case_frequency - 0.005, 0.01}, Range{-1e-9}},
                     .mean_mismatch = 0.6};
    settings.sky = {};
    settings.statistics = {.candidates = 1};
    CHECK_THAT(search(settings).loudest().sum[0] / search(exact, {.backend = Backend::cpu}).loudest().sum[0],
               WithinAbs(0.65, 0.35));
}

TEST_CASE("a metric bank over hundreds of segments gives the CPU's loudest template") {
    Scene scene(case_frequency, 200, 8e3);
    scene.simulation.injections = {scene.source(Scene::noise)};
    scene.write();
    const SearchSettings settings = by_ranges(scene, {"", 0.2, 0, 1e-9, 0, Scene::sky});
    const Candidate found = search(settings).loudest();
    const Candidate expected = search(settings, {.backend = Backend::cpu, .exhaustive = true}).loudest();
    CHECK(found.index == expected.index);
    CHECK_THAT(found.sum[0], WithinRel(expected.sum[0], 1e-4F));
}

TEST_CASE("a metric bank's screens lose no candidate, beside a line and a loud signal") {
    Scene scene(case_frequency, GENERATE(1, 12), 3e4);
    scene.simulation.injections = {scene.source(0.3 * Scene::noise)};
    scene.simulation.injections[0].spins[0] += 0.004;
    scene.write_with_line(3);
    SearchSettings settings = by_ranges(scene, {"", 0.3, 0, 1e-9, 2e-16, {2.05, -0.65}, {0.1, 0.1}});
    settings.grid.spins[0] = {case_frequency - 0.01, 0.02};
    using enum Statistic;
    settings.statistics = {.candidates = 30, .per_detector = true, .line_robust = true, .transition_scale = 40};
    SECTION("by 2F") { settings.statistics = {.candidates = 30}; }
    SECTION("by the number count") {
        settings.statistics = {.lists = {count}, .candidates = 30, .count_threshold = 5.2};
    }
    SECTION("by three line-robust statistics") { settings.statistics.lists = {bsgl, bsgltl, btsgltl}; }
    SECTION("in bands") {
        settings.statistics.lists = {two_f, bsgl};
        settings.method.toplist_band = 0.003;
    }
    SECTION("above thresholds") {
        settings.statistics.lists = {bsgl, two_f};
        settings.statistics.thresholds = {3, 7};
    }
    const Backend backend = backend_under_test();
    const Found all = search(settings, {.backend = backend, .threads = 1, .exhaustive = true});
    REQUIRE(all.lists.back().size() >= 30);
    for (const unsigned threads : {1U, 2U}) {
        const bool same = search(settings, {.backend = backend, .threads = threads}).bytes() == all.bytes();
        CHECK(same);
    }
}

}  // namespace
}  // namespace cwsearch::testing
