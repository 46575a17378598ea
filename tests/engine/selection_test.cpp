// Toplists are exact, however they are screened and however the work is divided.
#include "backend/cpu/cpu_engine.hpp"
#include "engine/scene.hpp"

#include <cmath>
#include <map>
#include <numbers>

namespace cwsearch::testing {
namespace {

/// ln of a statistic, from the definitions, for two detectors with these odds of a line.
double defined_statistic(Statistic kind, const Candidate& candidate, double segments, double scale, double odds,
                         bool log_sum) {
    const double noise = scale - std::log(1 + 2 * odds);
    const double prior = std::log(odds / (1 + 2 * odds));
    const double transient = scale * (segments - 1) / segments - std::log(segments);
    const std::array lines{candidate.sum[1] / 2.0 + prior, candidate.sum[2] / 2.0 + prior};
    const double transient_line = std::max(candidate.loudest[1], candidate.loudest[2]) / 2 + transient + prior;
    const double rival = std::max(noise, std::max({lines[0], lines[1], transient_line}) - std::numbers::ln2);
    if (kind == Statistic::bsgltl) return candidate.sum[0] / 2 - rival;
    if (kind == Statistic::btsgltl) return candidate.loudest[0] / 2 + transient - rival;
    return candidate.sum[0] / 2 - (log_sum ? std::log(std::exp(noise) + std::exp(lines[0]) + std::exp(lines[1]))
                                           : std::max({noise, lines[0], lines[1]}));
}

SearchSettings line_robust(SearchSettings settings, std::vector<Statistic> lists, double scale) {
    settings.statistics.lists = std::move(lists);
    settings.statistics.line_robust = true;
    settings.statistics.transition_scale = scale;
    settings.statistics.line_odds = {0.01, 0.01};
    return settings;
}

TEST_CASE("each toplist is the head of the full list, by statistics of the summed F") {
    Scene scene(300, 4, 6e4);
    scene.write_with_line(3);
    const bool log_sum = GENERATE(false, true);
    SearchSettings settings =
        line_robust(scene.refined_settings(), {Statistic::bsgl, Statistic::bsgltl, Statistic::btsgltl}, 18);
    settings.statistics.log_correction = log_sum;
    const Found all = search(settings);
    REQUIRE(all.lists[0].size() == all.grid.templates());
    settings.statistics.candidates = 40;
    const Found top = search(settings);

    for (int list = 0; list < 3; ++list) {
        const Statistic kind = settings.statistics.lists[list];
        const auto highest_first = [&](const std::vector<Candidate>& candidates) {
            std::vector<double> values;
            values.reserve(candidates.size());
            for (const Candidate& candidate : candidates)
                values.push_back(defined_statistic(kind, candidate, 4, 18, 0.01, log_sum));
            std::ranges::sort(values, std::greater());
            return values;
        };
        const std::vector<double> expected = highest_first(all.lists[list]);
        const std::vector<double> found = highest_first(top.lists[list]);
        REQUIRE(found.size() == 40);
        for (std::size_t place = 0; place < found.size(); ++place) {
            CHECK_THAT(found[place], WithinAbs(expected[place], 1e-4));
            const Candidate& candidate = top.lists[list][place];
            CHECK_THAT(top.ranking.rank(int(kind), candidate).statistic / 2,
                       WithinAbs(defined_statistic(kind, candidate, 4, 18, 0.01, log_sum), 1e-4));
        }
    }
}

/// Enough cells and fine points for the screens to climb to large bundles.
SearchSettings deep_settings(const Scene& scene) {
    SearchSettings settings = scene.refined_settings();
    settings.grid.spins[0].band *= 5;
    settings.grid.spins[0].first -= 0.4 * settings.grid.spins[0].band;
    settings.grid.spins[1].band *= 2;
    settings.grid.spins[2] = {0, 2.1e-16, 2e-16};
    settings.grid.refinement = {25, 9};
    settings.statistics.candidates = 30;
    return settings;
}

TEST_CASE("screens change no candidate, in noise and beside a line or a loud signal") {
    const std::string disturbance = GENERATE("none", "line", "signal");
    Scene scene(300, 6, 6e4);
    if (disturbance == "signal") scene.simulation.injections = {scene.source(2e-23)};
    scene.write_with_line(disturbance == "line" ? 100 : 0);
    const std::vector<std::pair<std::vector<Statistic>, double>> modes{
        {{Statistic::two_f, Statistic::count, Statistic::bsgl}, 30},
        {{Statistic::bsgl, Statistic::bsgltl, Statistic::btsgltl}, 30},
        {{Statistic::bsgl, Statistic::bsgltl, Statistic::btsgltl}, 0},
        {{Statistic::btsgltl}, 45}};
    for (const auto& [lists, scale] : modes) {
        INFO(disturbance << ", first list " << int(lists[0]) << ", scale " << scale);
        SearchSettings settings = line_robust(deep_settings(scene), lists, scale);
        settings.statistics.count_threshold = 5.2;
        const Found screened = search(settings);
        REQUIRE(screened.lists.back().size() == 30);
        CHECK((screened.bytes() == search(settings, {.backend = backend_under_test(), .exhaustive = true}).bytes()));
    }
}

/// The highest `count` of each band, in order of template.
std::vector<Candidate> heads_of_bands(const Found& all, int list, std::uint64_t band_bins, std::size_t count) {
    std::map<std::uint64_t, std::vector<Candidate>> bands;
    for (const Candidate& candidate : all.lists[list])
        bands[candidate.index % all.grid.spins[0].count / band_bins].push_back(candidate);
    std::vector<Candidate> heads;
    for (auto& [band, members] : bands) {
        std::ranges::sort(members, std::greater(), [&](const Candidate& one) {
            return std::tuple(all.ranking.rank(all.ranking.kinds[list], one).statistic, one.sum[0], one.count,
                              ~one.index);
        });
        members.resize(std::min(count, members.size()));
        heads.insert(heads.end(), members.begin(), members.end());
    }
    std::ranges::sort(heads, {}, &Candidate::index);
    return heads;
}

TEST_CASE("each band keeps the head of its part of the full list, with the same bits") {
    Scene scene(300, 4, 6e4);
    scene.write_with_line(30);
    SearchSettings settings =
        line_robust(scene.refined_settings(), {Statistic::two_f, Statistic::count, Statistic::btsgltl}, 18);
    settings.statistics.count_threshold = 5.2;
    SECTION("by resampling") { settings.grid.spins[0].band *= 5; }
    SECTION("by the direct method") {
        settings.grid.spins[0].band /= 60;
        settings.grid.refinement = {1, 1};
        settings.grid.spins[1].band = 0;
    }
    const Found all = search(settings);
    REQUIRE(all.tiling.direct == !all.grid.is_refined());
    settings.statistics.candidates = 2;
    for (const int band_bins : {1, 5, 333}) {
        INFO(band_bins << " frequencies in a band");
        settings.method.toplist_band = band_bins * settings.grid.spins[0].step;
        const Found banded = search(settings, {.backend = backend_under_test(), .threads = 2});
        CHECK(banded.chunks == all.chunks);
        Found expected;
        for (int list = 0; list < 3; ++list) expected.lists.push_back(heads_of_bands(all, list, band_bins, 2));
        CHECK((banded.bytes() == expected.bytes()));
    }
}

TEST_CASE("screens change no candidate of any band, beside a line in one") {
    Scene scene(300, 6, 6e4);
    scene.write_with_line(100);
    SearchSettings settings =
        line_robust(deep_settings(scene), {Statistic::two_f, Statistic::bsgltl, Statistic::btsgltl}, 30);
    settings.method.toplist_band = 100 * settings.grid.spins[0].step;
    const Found screened = search(settings);
    REQUIRE(std::ssize(screened.lists[2]) == 30 * parts_of(screened.grid.spins[0].count, 100));
    CHECK((screened.bytes() == search(settings, {.backend = backend_under_test(), .exhaustive = true}).bytes()));
}

TEST_CASE("a threshold keeps just the templates that reach it") {
    Scene scene(300, 4, 6e4);
    scene.write_with_line(3);
    SearchSettings settings =
        line_robust(scene.refined_settings(),
                    {Statistic::two_f, GENERATE(Statistic::bsgl, Statistic::bsgltl), Statistic::btsgltl}, 18);
    settings.statistics.log_correction = true;
    Found expected = search(settings);
    for (int list = 0; list < 3; ++list) {
        const Statistic kind = settings.statistics.lists[list];
        const auto reported = [&](const Candidate& one) {
            return kind == Statistic::two_f ? one.sum[0] / 4.0
                                            : defined_statistic(kind, one, 4, 18, 0.01, true) / std::numbers::ln10;
        };
        std::vector<double> values;
        std::ranges::transform(expected.lists[list], std::back_inserter(values), reported);
        std::ranges::sort(values, std::greater());
        // Midway across a gap that rounding cannot bridge
        const auto gap =
            std::adjacent_find(values.begin() + 100, values.end(), [](double a, double b) { return a - b > 1e-3; });
        const double threshold = settings.statistics.thresholds.emplace_back((gap[0] + gap[1]) / 2);
        std::erase_if(expected.lists[list], [&](const Candidate& one) { return reported(one) < threshold; });
    }
    settings.statistics.candidates = 1;
    CHECK((search(settings).bytes() == expected.bytes()));
}

TEST_CASE("threads and the memory budget change no candidate") {
    Scene scene(300, 6, 6e4);
    scene.write();
    SearchSettings settings =
        line_robust(deep_settings(scene), {Statistic::two_f, Statistic::bsgltl, Statistic::btsgltl}, 30);
    settings.method.least_recalc_terms = 8;
    settings.method.toplist_band = 0.007;
    const Found one = search(settings);
    REQUIRE(one.lists[0].size() == 3 * 30);
    // A library's own memory comes on top of the least layout.
    const std::uint64_t least = device_layout(one.tiling.shape, {0}).peak();
    const std::uint64_t budget = least +
                                 4 * sizeof(CwComplex) * one.tiling.shape.geometry.streams *
                                     one.tiling.shape.segments_per_transform * one.tiling.shape.geometry.long_length +
                                 (4 << 20);
    for (const unsigned threads : {2, 5})
        CHECK((one.bytes() ==
               search(settings,
                      {.backend = backend_under_test(), .memory_budget = threads == 2 ? 0 : budget, .threads = threads})
                   .bytes()));
}

TEST_CASE("threads that share chunks in teams change no candidate") {
    Scene scene(300, 12, 6e4);
    scene.write();
    SearchSettings settings =
        line_robust(deep_settings(scene), {Statistic::two_f, Statistic::bsgltl, Statistic::btsgltl}, 45);
    settings.method.least_recalc_terms = 8;
    const bool interleaved = GENERATE(false, true);
    if (interleaved) settings.grid.spins[0].step = 0.19 / 6e4;
    const Found alone = search(settings, {.backend = Backend::cpu, .threads = 1});
    REQUIRE(alone.lists[0].size() == 30);
    REQUIRE((alone.tiling.shape.geometry.interleave > 1) == interleaved);
    constexpr unsigned threads = 64;
    REQUIRE(cpu_teams(alone.tiling.shape, threads, alone.chunks).back() > 1);
    CHECK((alone.bytes() == search(settings, {.backend = Backend::cpu, .threads = threads}).bytes()));
}

TEST_CASE("templates that tie throughout rank by their number") {
    Scene scene(300, 4, 6e4);
    scene.simulation.detectors.resize(1);
    scene.simulation.detectors[0].starts = {Scene::start, Scene::start + 1.8e5, Scene::start + 3.6e5,
                                            Scene::start + 5.4e5};
    scene.write();
    SearchSettings settings = scene.refined_settings();
    settings.statistics.candidates = 20;
    const Found found = search(settings);
    REQUIRE(found.lists[0].size() == 20);
    for (std::size_t place = 0; place < 20; ++place) {
        CHECK(found.lists[0][place].index == place);
        CHECK(found.lists[0][place].sum[0] == 16);
    }
}

TEST_CASE("more candidates than a device's buffer holds are all kept") {
    Scene scene(300, 6, 6e4);
    scene.write();
    SearchSettings settings = deep_settings(scene);
    settings.statistics.candidates = 3 * std::uint64_t{DeviceLayout::most_survivors};
    const Found device = search(settings);
    const Found cpu = search(settings, {.backend = Backend::cpu, .exhaustive = true});
    REQUIRE(device.lists[0].size() == settings.statistics.candidates);
    std::vector<Candidate> common;
    std::ranges::set_intersection(device.lists[0], cpu.lists[0], std::back_inserter(common), {}, &Candidate::index,
                                  &Candidate::index);
    // Rounding may swap a few at the end of the list.
    CHECK(common.size() >= settings.statistics.candidates - 20);
}

}  // namespace
}  // namespace cwsearch::testing
