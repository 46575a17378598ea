// 2F against the double-precision reference and against analytic results.
#include "engine/scene.hpp"
#include "reference/f_statistic.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch::testing {
namespace {

constexpr int reference_terms = 200;

reference::FStatistic reference_for(const Scene& scene, const reference::NoiseModel& noise = {}) {
    return {scene.catalog(), scene.simulation.bins, noise};
}

/// The rms difference from the reference over about 150 templates, for the worst channel.
double rms_error(const Scene& scene, const Found& found) {
    const reference::FStatistic reference = reference_for(scene);
    std::array<double, 3> squares{};
    double count = 0;
    for (std::size_t place = 0; place < found.lists[0].size(); place += found.lists[0].size() / 150 + 1, ++count) {
        const Candidate& candidate = found.lists[0][place];
        const reference::TwoF expected = reference.two_f(found.point(candidate), found.grid.time, reference_terms);
        const std::array values{expected.all, expected.single.at(Detector::H1), expected.single.at(Detector::L1)};
        for (int channel = 0; channel < found.ranking.channels; ++channel)
            squares[channel] += std::pow(candidate.sum[channel] - values[channel], 2);
    }
    return std::sqrt(std::ranges::max(squares) / count);
}

/// A kernel of 32 bins a side differs by 0.23 rms from an endless one. LALPulsar's methods differ by 0.2 to 0.5.
constexpr double noise_tolerance = 0.3;

TEST_CASE("one segment's 2F in noise matches the reference") {
    constexpr double seconds = 1e5;
    Scene scene(700, 1, seconds);
    scene.write();
    SearchSettings settings = scene.settings();
    settings.coherent = true;
    const auto set_step = [&](double step) { settings.grid.spins[0] = {700 - 1500 * step, 3000 * step, step}; };
    set_step(0.5 / seconds);
    settings.grid.spins[1] = {-1e-9, 2e-9, 2.5e-10};
    bool direct = false, shares_orbits = false;
    std::optional<int> interleave;

    SECTION("on a usual grid") {}
    SECTION("with the detectors summed before the transforms") { settings.statistics.per_detector = false; }
    SECTION("with dFreq above 1 / T") { set_step(3.3 / seconds); }
    SECTION("with dFreq far below 1 / T") { set_step(0.013 / seconds); }
    SECTION("with a few interleaved spectra") {
        interleave = GENERATE(2, 3, 4, 8);
        set_step(0.79 / seconds / *interleave);
    }
    SECTION("with three spin-downs, far from the reference time") {
        settings.grid.reference_time = Scene::start + -2e6;
        settings.grid.spins[2] = {-1e-15, 2e-15, 1e-15};
        settings.grid.spins[3] = {0, 1e-21, 1e-21};
    }
    SECTION("with eccentric orbits") {
        settings.grid.orbit = {Scene::start, {Range{0.3, 0.1, 0.1}, Range{3.3e5}, Range{}, Range{1.2}, Range{0.4}}};
    }
    SECTION("with orbits that share a resampling") {
        const double period = GENERATE(3.3e5, 4e4);
        settings.grid.spins[1].band = 0;
        settings.grid.orbit = {
            Scene::start, {Range{0.004, 0.003, 0.001}, Range{period}, Range{0, period / 25, period / 50}, Range{1.2}}};
        shares_orbits = true;
    }
    SECTION("by the direct method") {
        settings.grid.spins[0].band = 0;
        settings.grid.spins[0].step = 0;
        settings.grid.spins[1] = {-1e-8, 2e-8, 2e-10};
        direct = true;
    }
    const Found found = search(settings);
    REQUIRE(found.tiling.direct == direct);
    if (shares_orbits) REQUIRE(found.tiling.shape.cells == 12);
    if (interleave) REQUIRE(found.tiling.shape.geometry.interleave == *interleave);
    REQUIRE(found.lists[0].size() == found.grid.templates());
    CHECK(rms_error(scene, found) < noise_tolerance);
}

TEST_CASE("a fine template sums the nearest bin of its cell in each segment, and recalc uses its own parameters") {
    Scene scene(300, 4, 6e4);
    scene.write();
    SearchSettings settings = scene.refined_settings();
    settings.grid.spins[2] = {0, 1.1e-15, 1e-15};
    settings.grid.refinement[1] = 5;
    settings.statistics.candidates = 60;
    settings.statistics.count_threshold = 5.2;
    settings.method.least_recalc_terms = 64;
    const Found found = search(settings);
    REQUIRE(found.recalculations.size() == 60);

    const reference::FStatistic reference = reference_for(scene);
    double squares = 0;
    double recalc_squares = 0;
    int right_segments = 0;
    int right_counts = 0;
    for (std::size_t place = 0; place < 60; ++place) {
        const Candidate& candidate = found.lists[0][place];
        const Template fine = found.point(candidate);
        Template cell = fine;
        for (const std::size_t order : {1, 2}) {
            const Axis& axis = found.grid.spins[order];
            cell.spins[order] = axis.at(std::round((fine.spins[order] - axis.first) / axis.step));
        }
        std::vector<double> coarse;
        double exact = 0;
        for (const TimeSpan& segment : found.segments) {
            const double t = segment.middle() - found.grid.time;
            const Motion earth = Ephemeris().earth(segment.middle());
            const Vector3 n = direction_of(fine.sky);
            const double d1 = fine.spins[1] - cell.spins[1];
            const double d2 = fine.spins[2] - cell.spins[2];
            const double hertz =
                d1 * t + d2 * t * t / 2 + (d1 + d2 * t) * dot(earth.position, n) / (1 + dot(earth.velocity, n));
            cell.spins[0] = fine.spins[0] + std::round(hertz / found.grid.spins[0].step) * found.grid.spins[0].step;
            coarse.push_back(reference.two_f(cell, found.grid.time, reference_terms, {segment.start, segment.end}).all);
            exact += reference.two_f(fine, found.grid.time, reference_terms, {segment.start, segment.end}).all;
        }
        // The error of 2F grows as its root, and these templates are the loudest.
        const double sum = std::accumulate(coarse.begin(), coarse.end(), 0.0);
        squares += std::pow(candidate.sum[0] - sum, 2) * 4 / sum;
        recalc_squares += std::pow(found.recalculations[place].sums.sum[0] - exact, 2) * 4 / exact;
        right_segments += candidate.loudest_segment[0] == std::ranges::max_element(coarse) - coarse.begin();
        right_counts += candidate.count == std::ranges::count_if(coarse, [](double two_f) { return two_f > 5.2; });
    }
    CHECK(std::sqrt(squares / 60) < noise_tolerance);
    CHECK(std::sqrt(recalc_squares / 60) < noise_tolerance);
    CHECK(right_segments >= 52);
    CHECK(right_counts >= 52);
}

TEST_CASE("2F in noise is distributed as chi-squared with 4 degrees of freedom") {
    Scene scene(120, 1, 4e5);
    scene.write();
    SearchSettings settings = scene.settings();
    // A running median adds its own scatter, so give the true level.
    settings.method.noise.assumed = {Scene::noise, 1.3 * Scene::noise};
    settings.grid.spins[0] = {119.85, 0.3, 2 / 4e5};
    settings.method.summary = {true, 1};
    const Found found = search(settings);
    const auto count = static_cast<double>(found.lists[0].size());
    REQUIRE(count >= 60'000);

    for (int channel = 0; channel < 3; ++channel) {
        std::vector<float> values;
        for (const Candidate& candidate : found.lists[0]) values.push_back(candidate.sum[channel]);
        std::ranges::sort(values);
        double distance = 0;
        for (std::size_t rank = 0; rank < values.size(); ++rank) {
            const double expected = 1 - (1 + values[rank] / 2) * std::exp(-values[rank] / 2);
            distance = std::max(distance, std::abs(static_cast<double>(rank) / count - expected));
        }
        // Kolmogorov's 0.1% point.
        CHECK(distance < 1.95 / std::sqrt(count));
        CHECK_THAT(std::accumulate(values.begin(), values.end(), 0.0) / count, WithinAbs(4, 0.04));
    }
    CHECK(found.summary.loudest == std::vector{found.loudest().sum[0]});
    CHECK(std::accumulate(found.summary.histogram.begin(), found.summary.histogram.end(), 0.0) == count);
    CHECK_THAT(found.summary.histogram[3] / count, WithinAbs(2.5 * std::exp(-1.5) - 3 * std::exp(-2), 0.005));
}

TEST_CASE("a signal without noise is recovered") {
    const double frequency = GENERATE(60.0, 480.0, 1900.0);
    const bool binary = frequency == 60;
    Scene scene(frequency, 3, 9e4);
    scene.simulation.detectors.push_back({Detector::V1, 0, scene.simulation.detectors[0].starts});
    for (SimulatedDetector& detector : scene.simulation.detectors) detector.sqrt_sx = 0;
    scene.simulation.injections = {scene.source(1e-24)};
    if (binary) scene.simulation.injections[0].orbit = {0.5, 4e5, Scene::start, 1.3, 0.2};
    scene.write();
    SearchSettings settings = scene.settings();
    if (binary) settings.grid.orbit = {Scene::start, {Range{0.5}, Range{4e5}, Range{}, Range{1.3}, Range{0.2}}};
    settings.grid.spins[0] = {frequency - 1e-2, 2e-2, 5e-6};
    settings.method.noise.assumed = {Scene::noise};
    settings.method.least_recalc_terms = 32;
    settings.statistics.candidates = 1;
    const Found found = search(settings);
    REQUIRE_FALSE(found.tiling.direct);

    const Template point = found.point(found.loudest());
    CHECK_THAT(extrapolated(point.spins, Scene::start - found.grid.time)[0], WithinAbs(frequency, 1e-9));
    const auto reference = reference_for(
        scene, {.sqrt_sx = {{Detector::H1, Scene::noise}, {Detector::L1, Scene::noise}, {Detector::V1, Scene::noise}}});
    double expected = 0;
    for (const TimeSpan& segment : found.segments)
        // Above 500 Hz, taking time as linear within an SFT costs a part of the predicted 2F.
        expected += frequency < 500
                        ? reference.predicted_two_f(Scene::sky, {1e-24, 0.4, 0.3}, {segment.start, segment.end}).all - 4
                        : reference.two_f(point, found.grid.time, reference_terms, {segment.start, segment.end}).all;
    CHECK_THAT(found.loudest().sum[0], WithinRel(expected, 0.02));
    CHECK_THAT(found.recalculations.at(0).sums.sum[0], WithinRel(expected, 0.02));
}

TEST_CASE("noise levels of 1 and 1e-25 give the same 2F") {
    std::vector<Found> found;
    for (const double level : {1.0, 1e-25}) {
        Scene scene(300, 4, 6e4);
        for (SimulatedDetector& detector : scene.simulation.detectors) detector.sqrt_sx = level;
        scene.write();
        found.push_back(search(scene.refined_settings()));
    }
    REQUIRE(found[0].lists[0].size() == found[1].lists[0].size());
    float greatest = 0;
    for (std::size_t place = 0; place < found[0].lists[0].size(); ++place)
        greatest = std::max(greatest, std::abs(found[0].lists[0][place].sum[0] - found[1].lists[0][place].sum[0]));
    CHECK(greatest < 1e-3);
}

TEST_CASE("a detector whose SFTs cannot tell the polarisations apart has 2F = 4, and an absent one has 0") {
    Scene scene(300, 4, 6e4);
    std::vector<GpsTime>& starts = scene.simulation.detectors[1].starts;
    starts.resize(1);
    scene.write();
    SearchSettings settings = scene.refined_settings();
    settings.statistics.candidates = 50;
    settings.method.least_recalc_terms = 8;
    const Found found = search(settings);
    REQUIRE(found.recalculations.size() == 50);
    for (std::size_t place = 0; place < 50; ++place) {
        CHECK(found.lists[0][place].sum[2] == 4);
        CHECK(found.recalculations[place].sums.sum[2] == 4);
    }
}

TEST_CASE("the back end agrees with the CPU") {
    Scene scene(300, 4, 6e4);
    scene.simulation.injections = {scene.source(3e-24)};
    scene.write();
    SearchSettings settings = scene.refined_settings();
    settings.method.least_recalc_terms = 8;
    const Found device = search(settings);
    const Found cpu = search(settings, {.backend = Backend::cpu, .threads = 2});
    REQUIRE(device.lists[0].size() == cpu.grid.templates());
    REQUIRE(device.recalculations.size() == cpu.grid.templates());
    double worst = 0;
    for (std::size_t place = 0; place < cpu.lists[0].size(); ++place)
        for (int channel = 0; channel < 3; ++channel)
            for (const auto& [own, other] :
                 {std::pair(device.lists[0][place], cpu.lists[0][place]),
                  std::pair(device.recalculations[place].sums, cpu.recalculations[place].sums)})
                worst = std::max(worst, std::abs(own.sum[channel] - other.sum[channel]) / 4 /
                                            (1e-3 + 1e-4 * other.sum[channel] / 4));
    CHECK(worst < 1);
}

}  // namespace
}  // namespace cwsearch::testing
