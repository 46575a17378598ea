// Single templates on loaded data, against the double-precision reference.
#include "engine/scene.hpp"
#include "kernels/fstat.h"
#include "reference/f_statistic.hpp"
#include "run/evaluator.hpp"

#include <cmath>
#include <fstream>
#include <numbers>
#include <random>
#include <utility>

namespace cwsearch::testing {
namespace {

EvaluationSettings evaluation_of(const Scene& scene) {
    return {.sfts = std::make_shared<const SftCatalog>(scene.catalog()), .segments = scene.settings().segments};
}

std::vector<float> evaluated(Evaluator& evaluator, std::span<const Template> templates,
                             Backend backend = backend_under_test(), unsigned threads = 1) {
    Host host;
    return evaluator.two_f(templates, Scene::start, {.backend = backend, .fallback = false, .threads = threads}, host);
}

/// Over the whole sky and several bands. Every third has an orbit, and every fourth higher spin-downs.
std::vector<Template> scattered_templates(double frequency, int count) {
    std::mt19937 random(7);
    const auto between = [&](double least, double most) { return least + (most - least) * (random() * 0x1p-32); };
    std::vector<Template> templates;
    for (int index = 0; index < count; ++index) {
        Template& point = templates.emplace_back(Template{{between(0, 6.28), std::asin(between(-1, 1))},
                                                          {frequency + between(-0.1, 0.1), between(-2e-8, 1e-8)}});
        if (index % 3 == 0)
            point.orbit = {between(0.1, 2), between(4e5, 4e6), Scene::start + between(-1e8, 1e8), between(0, 6),
                           between(0, 0.6)};
        if (index % 4 == 0) point.spins[2] = between(-1e-14, 1e-14);
        if (index % 8 == 0) point.spins[3] = between(-1e-20, 1e-20);
    }
    return templates;
}

double worst_root_difference(std::span<const float> one, std::span<const float> other) {
    REQUIRE(one.size() == other.size());
    double worst = 0;
    for (std::size_t place = 0; place < one.size(); ++place)
        worst = std::max<double>(worst, std::abs(std::sqrt(one[place]) - std::sqrt(other[place])));
    return worst;
}

TEST_CASE("evaluated 2F matches the reference by template, segment and detector") {
    Scene scene(100, 2, 1e5);
    scene.write();
    EvaluationSettings settings = evaluation_of(scene);
    settings.half_width = 64;
    // With one level, the reference's weights are the same.
    settings.noise.assumed = {Scene::noise};
    Resources resources;
    Evaluator evaluator(settings, resources);
    const std::vector<Template> templates = scattered_templates(100, 40);
    const std::vector<float> found = evaluated(evaluator, templates);

    const reference::FStatistic reference(scene.catalog(), scene.simulation.bins,
                                          {.sqrt_sx = {{Detector::H1, Scene::noise}, {Detector::L1, Scene::noise}}});
    std::vector<float> expected;
    for (const Template& point : templates)
        for (const TimeSpan& segment : evaluator.observation().segments) {
            const reference::TwoF two_f = reference.two_f(point, Scene::start, 64, {segment.start, segment.end});
            for (const double value : {two_f.all, two_f.single.at(Detector::H1), two_f.single.at(Detector::L1)})
                expected.push_back(static_cast<float>(value));
        }
    // The two kernels' ends differ by a bin in half of the SFTs, which is 0.005 rms in the root of 2F.
    CHECK(worst_root_difference(found, expected) < 0.03);
}

TEST_CASE("a template's 2F depends on neither its batch, the threads nor what was loaded before") {
    Scene scene(300, 3, 6e4);
    scene.write_with_line(300);
    const std::vector<Template> templates = scattered_templates(300, 100);
    Resources resources;
    Evaluator evaluator(evaluation_of(scene), resources);
    const std::vector<float> together = evaluated(evaluator, templates, backend_under_test(), 2);
    const std::size_t row = evaluator.segments() * evaluator.channels();

    Resources none(0);
    Evaluator other(evaluation_of(scene), none);
    for (std::size_t index = templates.size(); index-- > 80;)
        CHECK(std::ranges::equal(evaluated(other, {&templates[index], 1}),
                                 std::span(together).subspan(index * row, row)));
    CHECK(none.bytes() == 0);
}

TEST_CASE("evaluation gives the 2F of a search of the same list") {
    Scene scene(300, 1, 2e5);
    scene.simulation.injections = {scene.source(2e-24)};
    scene.write();
    SearchSettings listed = scene.settings();
    listed.coherent = true;
    listed.templates = scattered_templates(300, 30);
    listed.templates.push_back({Scene::sky, {300, -1e-9}});
    std::vector<float> expected;
    for (const Candidate& candidate : std::vector(search(listed).lists[0]))
        expected.insert(expected.end(), candidate.sum, candidate.sum + 3);
    REQUIRE(expected.end()[-3] > 500);

    EvaluationSettings settings = evaluation_of(scene);
    settings.half_width = 32;
    Resources resources;
    Evaluator evaluator(settings, resources);
    CHECK(worst_root_difference(evaluated(evaluator, listed.templates), expected) < 1e-3);
}

TEST_CASE("the back end barycentres as the CPU does") {
    Scene scene(1500, 3, 9e4);
    scene.simulation.bins = scene.simulation.bins.widened(600);
    scene.write();
    EvaluationSettings settings = evaluation_of(scene);
    settings.sft_mismatch = 1e12;
    std::vector<Template> templates = scattered_templates(1500, 30);
    SECTION("with eccentric, short and wide orbits") {
        for (const Orbit& orbit :
             {Orbit{0.2, 3e5, Scene::start + 4e4, 0.3, 0.99}, Orbit{0.01, 2e5, Scene::start + 901, 2, 0.9999},
              Orbit{0.01, 685, Scene::start + -5e8, 1, 0}, Orbit{3000, 2e8, Scene::start + -3e7, 4, 0.3}})
            templates.push_back({Scene::sky, {1500}, orbit});
    }
    SECTION("behind and beside the Sun") {
        const GpsTime time = Scene::start + 4e4;
        const auto [x, y, z] = detector_states(Ephemeris(), Detector::H1, {&time, 1})[0].from_sun;
        for (const double offset : {0.0, 0.002, 0.0046, 0.02})
            templates.push_back({{std::atan2(-y, -x), std::atan2(-z, std::hypot(x, y)) + offset}, {1500}});
    }
    SECTION("without barycentring, just on and just between bins") {
        settings.precision = TimingPrecision::none;
        for (const double bins : {0.0, 4.5, 13.5, 22.5, 31.5}) templates.push_back({Scene::sky, {1500 + bins / 1800}});
    }
    Resources resources;
    Evaluator evaluator(settings, resources);
    // A microsecond in one segment's delays would show as 0.01.
    CHECK(worst_root_difference(evaluated(evaluator, templates), evaluated(evaluator, templates, Backend::cpu)) < 1e-3);
}

TEST_CASE("a template's atoms sum to its 2F, and a signal's all have its phase") {
    Scene scene(100, 2, 1e5);
    const double spin_down = GENERATE(-1e-9, -1e-7);
    Injection source = scene.source(1e-24);
    source.spins[1] = spin_down;
    source.a_cross = 0;
    source.psi = 0;
    for (SimulatedDetector& detector : scene.simulation.detectors) detector.sqrt_sx = 0;
    scene.simulation.injections = {source};
    scene.write();
    EvaluationSettings settings = evaluation_of(scene);
    settings.noise.assumed = {Scene::noise};
    Resources resources;
    Evaluator evaluator(settings, resources);
    const Template point{Scene::sky, {100, spin_down}};
    Host host;
    const std::vector<Atom> atoms = evaluator.atoms(point, Scene::start, {}, host);
    const Observation& observation = evaluator.observation();
    REQUIRE(std::ssize(atoms) == observation.sfts());

    const std::vector<float> two_f = evaluated(evaluator, {&point, 1}, Backend::cpu);
    const double cycles = cycles_in(point.spins, observation.span.middle() - Scene::start);
    const std::complex<double> phase = std::polar(1.0, source.phi0 + 2 * std::numbers::pi * std::fmod(cycles, 1));
    for (std::size_t segment = 0; segment < 2; ++segment) {
        Atom sum{};
        for (int sft = observation.first_sft(segment); sft < observation.first_sft(segment + 1); ++sft) {
            const Atom& atom = atoms[sft];
            sum = {cw_add_scaled(sum.fa, 1, atom.fa), cw_add_scaled(sum.fb, 1, atom.fb),
                   cw_add_antenna(sum.antenna, atom.antenna)};
            // The wave has the plus polarisation, so Fa is a^2 times its amplitude.
            if (atom.antenna.aa > atom.antenna.bb / 4 && atom.antenna.aa > 0.05 * atom.variance)
                CHECK(std::abs(std::arg(std::complex<double>(atom.fa.x, atom.fa.y) / phase)) < 0.05);
        }
        CHECK_THAT(cw_two_f_of(cw_response(sum.antenna, true), sum.fa, sum.fb), WithinRel(two_f[3 * segment], 1e-4F));
    }
}

TEST_CASE("an impossible or uncovered template is refused by its number") {
    Scene scene(100, 1, 5e4);
    scene.write();
    Resources resources;
    Evaluator evaluator(evaluation_of(scene), resources);
    const Template sound{Scene::sky, {100}};
    const auto message = [&](ExitCode code, const Template& bad) {
        std::string text = error_message(code, [&] { evaluated(evaluator, std::array{sound, bad}); });
        CHECK_THAT(text, Mentions("template 1: "));
        return text;
    };
    CHECK_THAT(message(ExitCode::usage, {{NAN, 0}, {100}}), Mentions("finite"));
    for (const Spins& spins : {Spins{-100}, Spins{1e300}, Spins{100, -1}, Spins{100, 0, 0, 1e10}})
        CHECK_THAT(message(ExitCode::usage, {Scene::sky, spins}), Mentions("frequency runs"));
    CHECK_THAT(message(ExitCode::usage, {Scene::sky, {100}, {1e4, 100}}), Mentions("faster than light"));
    CHECK_THAT(message(ExitCode::input, {Scene::sky, {100}, {1, 1e4}}), Mentions("too long"));
    for (const double frequency : {1e-4, 99.75, 100.25, 1000.0})
        CHECK_THAT(message(ExitCode::input, {Scene::sky, {frequency}}), Mentions("covers 99.7"));
    // These lie in bands that reach beyond the SFTs.
    CHECK(evaluated(evaluator, std::array{Template{Scene::sky, {99.79}}, Template{Scene::sky, {100.21}}}).size() == 6);
}

TEST_CASE("an evaluation shows progress, and stops when the host asks") {
    struct Impatient final : Host {
        void progress(double done, double /*child_cpu_seconds*/) override { fraction = done; }
        Request request() override { return fraction > 0 ? Request::stop : Request::proceed; }
        double fraction = 0;
    } host;
    Scene scene(100, 1, 4e5);
    scene.write();
    EvaluationSettings settings = evaluation_of(scene);
    settings.half_width = 2048;
    Resources resources;
    Evaluator evaluator(settings, resources);
    // Several seconds of work.
    const std::vector templates(100'000, Template{Scene::sky, {100}});
    const RunSettings run{.backend = Backend::cpu, .threads = 2};
    CHECK_THAT(error_message(ExitCode::interrupted, [&] { evaluator.two_f(templates, Scene::start, run, host); }),
               Mentions("stopped at"));
    CHECK(host.fraction < 1);
    CHECK(evaluated(evaluator, std::span(templates).first(1), Backend::cpu).size() == 3);
}

TEST_CASE("injections read no file again, and give the 2F of SFTs that hold them") {
    Scene scene(300, 2, 6e4);
    scene.write();
    std::uint64_t reads = 0;
    const auto bytes_read = [&] {
        std::string name;
        std::uint64_t total = 0;
        std::ifstream("/proc/self/io") >> name >> total;
        return total - std::exchange(reads, total);
    };
    Resources resources;
    EvaluationSettings settings = evaluation_of(scene);
    const std::array point{Template{Scene::sky, {300, -1e-9}}};
    Evaluator plain(settings, resources);
    const std::vector<float> noise = evaluated(plain, point, Backend::cpu);
    CHECK(bytes_read() > 500'000);

    std::vector<float> injected;
    std::vector<std::uint64_t> kept_bytes;
    for (const double h0 : {1e-24, 2e-24, 3e-24}) {
        settings.injections = {scene.source(h0)};
        Evaluator evaluator(settings, resources);
        injected = evaluated(evaluator, point, Backend::cpu);
        kept_bytes.push_back(resources.bytes());
    }
    CHECK(bytes_read() < 10'000);
    CHECK(kept_bytes.back() == kept_bytes.front());
    CHECK(evaluated(plain, point, Backend::cpu) == noise);

    scene.simulation.injections = settings.injections;
    scene.write();
    Evaluator written(evaluation_of(scene), resources);
    const std::vector<float> expected = evaluated(written, point, Backend::cpu);
    REQUIRE(expected[0] > 200);
    // The written signal also raises the weights' levels a little.
    for (std::size_t place = 0; place < expected.size(); ++place)
        CHECK_THAT(injected[place], WithinRel(expected[place], 0.01F));
}

TEST_CASE("a changed SFT file gives an error or its new values, and never the old ones") {
    Scene scene(300, 2, 6e4);
    scene.write();
    Resources resources;
    const auto opened = [&] {
        EvaluationSettings settings{.sfts = resources.catalog(scene.settings().files.patterns, {})};
        return std::make_unique<Evaluator>(settings, resources);
    };
    const std::array point{Template{Scene::sky, {300}}};
    const std::unique_ptr<Evaluator> early = opened();
    const std::vector<float> before = evaluated(*early, point);
    CHECK(&opened()->observation() == &early->observation());

    scene.write();
    CHECK(evaluated(*early, point) == before);

    scene.write_with_line(100);
    CHECK_THAT(error_message(ExitCode::input, [&] { evaluated(*early, point); }), Mentions("changed"));
    Resources fresh;
    Evaluator expected({.sfts = std::make_shared<const SftCatalog>(scene.catalog())}, fresh);
    CHECK(evaluated(*opened(), point) == evaluated(expected, point));
    CHECK(evaluated(expected, point) != before);
}

TEST_CASE("resources keep no more than their limit") {
    Scene scene(300, 2, 6e4);
    scene.write();
    constexpr std::uint64_t limit = 1'500'000;
    Resources small(limit), large;
    Evaluator squeezed(evaluation_of(scene), small), roomy(evaluation_of(scene), large);
    const std::vector<Template> templates = scattered_templates(300, 30);
    CHECK(evaluated(squeezed, templates, Backend::cpu) == evaluated(roomy, templates, Backend::cpu));
    CHECK(small.bytes() <= limit);
    CHECK(large.bytes() > 2 * limit);
}

}  // namespace
}  // namespace cwsearch::testing
