// Transient windows and a follow-up's lattices, against their definitions.
#include "analysis/follow_up/chords.hpp"
#include "analysis/transients/device_map.hpp"
#include "engine/scene.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>
#include <set>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

void on_backend_under_test(Kernel kernel, const std::function<void(ParcelQueue*)>& work) {
    static Resources resources;
    HostPoll poll(silent_host(), 1);
    run_with_parcels(kernel, 0, {.backend = backend_under_test(), .fallback = false}, resources, silent_host(), poll,
                     work);
}

constexpr GpsTime first_sft = GpsTime::from_seconds(1300000000);

struct AtomSample {
    std::vector<GpsTime> starts;
    std::vector<Atom> atoms;
};

/// Two detectors whose SFTs are out of step, with a gap, a stretch of tiny weights and a loud stretch.
AtomSample rough_atoms(std::mt19937& random) {
    std::normal_distribution<float> normal;
    AtomSample sample;
    for (const int lag : {0, 700})
        for (int sft = 0; sft < 120; ++sft) {
            if (sft >= 40 && sft < 60) continue;
            const float weight = sft >= 100 ? 1e-3F : 1;
            const float a = weight * normal(random), b = weight * normal(random);
            const CwComplex x{normal(random) + (sft >= 10 && sft < 30 ? 20 * a : 0), normal(random)};
            sample.starts.push_back(first_sft + (1800.0 * sft + lag));
            sample.atoms.push_back({{a * x.x, a * x.y}, {b * x.x, b * x.y}, {a * a, b * b, a * b}});
        }
    return sample;
}

/// 2F of one window from its definition, and the inverse of about its matrix's condition number.
std::pair<double, double> plain_window(const AtomSample& sample, bool decays, double start, double tau) {
    std::complex<double> fa, fb;
    double aa = 0, bb = 0, ab = 0;
    for (std::size_t sft = 0; sft < sample.atoms.size(); ++sft) {
        const double time = 1800 * std::floor((sample.starts[sft] - first_sft) / 1800);
        if (time + 900 <= start || time + 900 > start + (decays ? 3 : 1) * tau || (decays && time < start)) continue;
        const double weight = decays ? std::exp((start - time) / tau) : 1;
        const Atom& atom = sample.atoms[sft];
        fa += weight * std::complex<double>(atom.fa.x, atom.fa.y);
        fb += weight * std::complex<double>(atom.fb.x, atom.fb.y);
        aa += weight * weight * atom.antenna.aa;
        bb += weight * weight * atom.antenna.bb;
        ab += weight * weight * atom.antenna.ab;
    }
    const double determinant = aa * bb - ab * ab, health = aa > 0 ? determinant / std::pow(aa + bb, 2) : 0;
    if (health <= 1e-4) return {4, 1};
    const double two_f = 2 * (bb * norm(fa) + aa * norm(fb) - 2 * ab * real(fa * conj(fb))) / determinant;
    return {4 + std::min((health - 1e-4) * 4e4, 1.0) * (two_f - 4), health};
}

TransientSummary summary_under_test(const TransientGrid& grid, const AtomSample& sample, bool regularised,
                                    std::span<float> map) {
    TransientSummary found;
    on_backend_under_test(Kernel::windows, [&](ParcelQueue* queue) {
        found = queue == nullptr ? transient_summary(grid, sample.atoms, regularised, map, [] {})
                                 : device_summaries(grid, {&sample.atoms, 1}, regularised, map, *queue)[0];
    });
    return found;
}

/// From its definition, in double precision.
double plain_turned_two_f(const following::MergedAtoms& atoms, following::Vector point) {
    const double east = std::inner_product(point.begin(), point.end(), atoms.sky.east, 0.0);
    const double north = std::inner_product(point.begin(), point.end(), atoms.sky.north, 0.0);
    if (atoms.has_sky) point[atoms.terms - 1] = 1 - std::sqrt(1 - east * east - north * north);
    const float* atom = atoms.values.data();
    double two_f = 0;
    for (const auto& [response, count] : atoms.segments) {
        std::complex<double> fa, fb;
        for (int index = 0; index < count; ++index, atom += 4 + atoms.terms) {
            const double cycles = std::inner_product(atom + 4, atom + 4 + atoms.terms, point.begin(), 0.0);
            fa += std::complex<double>(atom[0], atom[1]) * std::polar(1.0, -2 * std::numbers::pi * cycles);
            fb += std::complex<double>(atom[2], atom[3]) * std::polar(1.0, -2 * std::numbers::pi * cycles);
        }
        two_f += norm(double{response.p} * fa) + norm(double{response.q} * fa + double{response.r} * fb);
    }
    return two_f;
}

}  // namespace

TEST_CASE("transient maps and their sums follow the definition") {
    const bool decays = GENERATE(false, true);
    const double start_step = GENERATE(1800., 900., 5400., 1111., 100000.);
    const double tau_step = GENERATE(1800., 3600., 1234.);
    CAPTURE(decays, start_step, tau_step);
    std::mt19937 random(static_cast<unsigned>(start_step + tau_step));
    const AtomSample sample = rough_atoms(random);
    const TransientGrid grid({decays ? Transient::Shape::exponential : Transient::Shape::rectangular, std::nullopt,
                              Range{-3600, 230000, start_step}, Range{3600, 45000, tau_step}},
                             sample.starts, 1800);
    std::vector<float> map(grid.windows());
    const TransientSummary found = summary_under_test(grid, sample, false, map);

    const auto loudest = std::ranges::max_element(map);
    std::vector<double> by_start(grid.starts.count), by_tau(grid.taus.count);
    double worst = 0;
    for (std::size_t window = 0; window < map.size(); ++window) {
        const std::size_t row = window / by_tau.size(), column = window % by_tau.size();
        const double start = -3600 + start_step * double(row), tau = 3600 + tau_step * double(column);
        const auto [two_f, health] = plain_window(sample, decays, start, tau);
        worst = std::max(worst, std::abs(map[window] - two_f) / (4 + two_f) * health);
        by_start[row] += std::exp((map[window] - *loudest) / 2.0);
        by_tau[column] += std::exp((map[window] - *loudest) / 2.0);
        if (&map[window] == &*loudest) CHECK(std::pair(found.start, found.tau) == std::pair(start, tau));
    }
    CHECK(worst < 1e-6);
    CHECK(found.two_f == *loudest);
    CHECK_THAT(
        found.log_bayes_factor,
        WithinAbs(*loudest / 2.0 + std::log(70 * std::reduce(by_start.begin(), by_start.end()) / double(map.size())),
                  1e-4));
    const auto odds_at = [](const std::vector<double>& odds, double share) {
        return odds.at(std::size_t(share * double(odds.size()))) / std::ranges::max(odds);
    };
    CHECK(odds_at(by_start, (found.probable_start + 3600) / 230000) > 0.9999);
    CHECK(odds_at(by_tau, (found.probable_tau - 3600) / 45000) > 0.9999);
}

TEST_CASE("a map of many starts and durations is the CPU's, regularised or not") {
    const bool decays = GENERATE(false, true), regularised = GENERATE(false, true);
    CAPTURE(decays, regularised);
    std::mt19937 random(1);
    const AtomSample sample = rough_atoms(random);
    const TransientGrid grid({decays ? Transient::Shape::exponential : Transient::Shape::rectangular, std::nullopt,
                              Range{0, 220000, 100}, Range{3600, 27000, 100}},
                             sample.starts, 1800);
    std::vector<float> map(grid.windows()), expected_map(grid.windows());
    const TransientSummary found = summary_under_test(grid, sample, regularised, map);
    const TransientSummary expected = transient_summary(grid, sample.atoms, regularised, expected_map, [] {});
    CHECK_THAT(found.two_f, WithinRel(expected.two_f, 1e-5));
    CHECK_THAT(found.log_bayes_factor, WithinRel(expected.log_bayes_factor, 1e-5));
    CHECK(summary_under_test(grid, sample, regularised, {}).log_bayes_factor == found.log_bayes_factor);
    std::size_t different = 0;
    for (std::size_t window = 0; window < map.size(); ++window)
        if (const float wanted = expected_map[window]; map[window] != wanted)
            different += std::abs(map[window] - wanted) < 0.02 + 0.01 * std::abs(wanted) ? 0 : 1;
    CHECK(different == 0);
}

TEST_CASE("a lattice covers its ellipsoids once, and gives the 2F of each point") {
    using namespace following;
    const std::size_t size = GENERATE(1, 3, 5);
    const bool has_sky = size > 1;
    CAPTURE(size);
    std::mt19937 random(size);
    std::normal_distribution<float> normal;
    MergedAtoms atoms{size + (has_sky ? 1 : 0), {{{0.1F, 0.02F, 0.1F, 0}, 70}, {{0.2F, -0.03F, 0.1F, 0}, 50}}};
    for (std::size_t value = 0; value < 120 * (4 + atoms.terms); ++value)
        atoms.values.push_back(normal(random) * (value % (4 + atoms.terms) < 4 ? 1 : 0.2F));
    atoms.has_sky = has_sky;
    if (has_sky) atoms.sky = {{0.01F, 0.02F}, {0, -0.01F, 0.01F}};

    // Each lattice is large enough to go to a GPU.
    constexpr double spacing = 0.75;
    const Vector semi_axes = size == 1 ? Vector{1500} : size == 3 ? Vector{4, 6, 15} : Vector{0.1, 2, 2, 3, 9};
    std::vector<Vector> centres(3);
    for (Vector& centre : centres)
        for (std::size_t axis = 0; axis < size; ++axis) centre[axis] = semi_axes[axis] * normal(random);
    const Chords chords(size, semi_axes, centres, spacing, 1'000'000);
    std::vector<float> tops;
    on_backend_under_test(Kernel::chords, [&](ParcelQueue* queue) { tops = chords.tops(atoms, queue, [] {}); });
    CHECK(Chords(size, semi_axes, centres, spacing, 500).points() <= 500);

    // This compares each top with the CPU's.
    const std::vector<Place> all = chords.highest(atoms, tops, chords.points(), -1);
    CHECK(
        std::ranges::equal(chords.highest(atoms, tops, 20, -1), std::span(all).first(20), {}, &Place::at, &Place::at));
    std::set<Vector> points;
    double worst = 0;
    for (const Place& place : all) {
        points.insert(place.at);
        const double expected = plain_turned_two_f(atoms, place.at);
        worst = std::max(worst, std::abs(place.score - expected) / (4 + expected));
    }
    CHECK(worst < 1e-3);
    CHECK(points.size() == chords.points());
    for (int trial = 0; trial < 300; ++trial) {
        Vector place{};
        for (std::size_t axis = 0; axis < size; ++axis) place[axis] = normal(random);
        const double length = std::sqrt(std::inner_product(place.begin(), place.end(), place.begin(), 0.0));
        for (std::size_t axis = 0; axis < size; ++axis)
            place[axis] =
                spacing * std::round((centres[trial % 3][axis] + semi_axes[axis] * place[axis] / length) / spacing);
        REQUIRE(points.contains(place));
    }
}
