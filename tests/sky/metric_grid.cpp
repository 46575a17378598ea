#include "bank/sky/ellipsoid_cover.hpp"
#include "bank/sky/grid.hpp"
#include "support/testing.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr double day = 86400, turn = 2 * std::numbers::pi;
constexpr GpsTime run_start = GpsTime::from_seconds(1238166018);

struct Observation {
    double frequency;
    int segments;
    double segment_days, days_between_starts;
    std::vector<Detector> detectors{Detector::H1};
    double f1dot_band = 0;
};

/// Up to 24 SFTs a segment and detector, at irregular times.
SkyMetricInput input_of(const Observation& run) {
    SkyMetricInput input{run.frequency, 1800, {}, {run.f1dot_band}};
    std::mt19937_64 random(4);
    std::uniform_real_distribution<double> unit;
    const int slots = static_cast<int>(run.segment_days * 48), sfts = std::min(slots, 24);
    for (int segment = 0; segment < run.segments; ++segment) {
        auto& states = input.segments.emplace_back();
        for (const Detector detector : run.detectors) {
            std::vector<GpsTime> times(sfts);
            for (int i = 0; i < sfts; ++i) {
                times[i] = run_start + (segment * run.days_between_starts * day +
                                        1800 * std::floor((i + unit(random)) * slots / sfts));
            }
            std::ranges::copy(detector_states(Ephemeris(), detector, times), std::back_inserter(states));
        }
    }
    return input;
}

/// The share of a source's power that a template at another sky position loses, from full barycentring:
/// 1 - |mean of exp(i phase difference)|^2, averaged over the segments. The template's frequency, and its f1dot if that
/// is searched, are the same in all segments. They come from a least-squares fit, so the true maximum is no worse.
double true_mismatch(const SkyMetricInput& input, SkyPosition source, SkyPosition point) {
    using Sample = std::array<double, 3>;  // The cycles from a unit of frequency, a unit of f1dot, and the sky offset
    const GpsTime middle = run_start + (input.segments.back().back().time - run_start) / 2;
    std::vector<std::vector<Sample>> segments;
    double normal[2][3]{};
    for (const auto& states : input.segments) {
        std::vector<Reception> wanted(states.size()), used(states.size());
        receive(states, source, {}, wanted);
        receive(states, point, {}, used);
        auto& samples = segments.emplace_back();
        Sample mean{};
        for (std::size_t i = 0; i < states.size(); ++i) {
            for (const double offset : {-0.375, -0.125, 0.125, 0.375}) {
                const double dt = offset * input.sft_seconds, delay = used[i].delay + dt * used[i].rate;
                const double tau = (states[i].time - middle) + dt + delay;
                samples.push_back(
                    {tau, tau * tau / 2, input.highest_frequency * (wanted[i].delay + dt * wanted[i].rate - delay)});
                for (int k = 0; k < 3; ++k) mean[k] += samples.back()[k] / static_cast<double>(4 * states.size());
            }
        }
        for (Sample& sample : samples) {
            for (int k = 0; k < 3; ++k) sample[k] -= mean[k];
            for (int k = 0; k < 6; ++k) normal[k / 3][k % 3] += sample[k / 3] * sample[k % 3];
        }
    }
    const double free_f1dot = (normal[0][0] * normal[1][2] - normal[0][1] * normal[0][2]) /
                              (normal[0][0] * normal[1][1] - normal[0][1] * normal[0][1]);
    const double f1dot = std::clamp(free_f1dot, -input.spin_down_bands[0] / 10, input.spin_down_bands[0] / 10);
    const double frequency = (normal[0][2] - normal[0][1] * f1dot) / normal[0][0];
    double kept = 0;
    for (const auto& samples : segments) {
        std::complex<double> sum;
        for (const Sample& s : samples) sum += std::polar(1.0, turn * (s[2] - frequency * s[0] - f1dot * s[1]));
        kept += std::norm(sum / static_cast<double>(samples.size()));
    }
    return 1 - kept / static_cast<double>(segments.size());
}

/// The largest true mismatch of any source. The metric only proposes a point; a poor proposal can only raise the
/// result.
double worst_mismatch(const SkyGridSettings& settings, const SkyMetricInput& input,
                      const std::vector<SkyPosition>& sources) {
    const std::vector<SkyPosition> grid = sky_grid(settings, input);
    const SkyMetric metric = sky_metric(input, settings.mismatch);
    const auto stretched = [&](SkyPosition place) {
        const Vector3 n = direction_of(place);
        Vector3 point;
        for (int i = 0; i < 3; ++i) point[i] = metric.scales[i] * dot(metric.axes[i], n);
        return point;
    };
    std::vector<Vector3> points(grid.size());
    std::ranges::transform(grid, points.begin(), stretched);
    double worst = 0;
    for (const SkyPosition source : sources) {
        const Vector3 target = stretched(source);
        const auto nearest =
            std::ranges::min_element(points, {}, [&](const Vector3& p) { return squared_distance(p, target); });
        worst = std::max(worst, true_mismatch(input, source, grid[nearest - points.begin()]));
    }
    return worst;
}

/// Half of them isotropic, and the others close to the ecliptic, the equator or a pole.
std::vector<SkyPosition> sources_everywhere(int count) {
    std::mt19937_64 random(5);
    std::uniform_real_distribution<double> signed_unit(-1, 1);
    std::vector<SkyPosition> sources(count);
    for (int i = 0; i < count; ++i) {
        const double alpha = turn / 2 * signed_unit(random), draw = signed_unit(random), near = 0.1 * std::pow(draw, 3);
        const double special[] = {std::atan(0.43355 * std::sin(alpha)) + near, near,
                                  std::copysign(turn / 4, draw) - near};
        sources[i] = {alpha, i % 2 ? std::asin(draw) : special[i / 2 % 3]};
    }
    return sources;
}

}  // namespace

TEST_CASE("The metric grid keeps the requested mismatch over the whole sky") {
    const std::vector both{Detector::H1, Detector::L1};
    const Observation runs[] = {{1000, 1, 0.25, 0},        {200, 1, 1, 0, both},       {100, 1, 4, 0},
                                {0.3, 1, 60, 0},           {60, 8, 0.25, 3},           {1.5, 12, 1, 30, both},
                                {0.03, 4, 60, 90},         {100, 1, 5, 0, both, 1e-7}, {40, 5, 1, 5, both, 1e-8},
                                {60, 1, 5, 0, both, 1e-10}};
    for (const Observation& run : runs) {
        for (const double mismatch : {0.1, 0.3}) {
            CAPTURE(run.frequency, run.segments, run.segment_days, mismatch);
            const double worst = worst_mismatch({.mismatch = mismatch}, input_of(run), sources_everywhere(1000));
            CHECK(worst <= mismatch);
            // Nor is the grid needlessly fine. With a spin-down range, it spends some mismatch on staying inside it.
            CHECK(worst > (run.f1dot_band > 0 ? 0.5 : 0.6) * mismatch);
        }
    }
}

TEST_CASE("The metric grid keeps the mismatch up to the edge of a region") {
    struct Patch {
        SkyPosition corner;
        double size;
        Observation run;
    };
    const Patch patches[] = {{{2.2, -0.8}, 0.002, {1000, 1, 60, 0}}, {{-0.01, -0.01}, 0.02, {500, 12, 1, 30}},
                             {{1, 1.5}, 0.2, {100, 8, 1, 5}},        {{6.1, -0.3}, 0.6, {1000, 1, 1, 0}},
                             {{4, 0.5}, 1e-5, {100, 1, 1, 0}},       {{0.5, -1.4}, 2.8, {100, 1, 4, 0}}};
    std::mt19937_64 random(6);
    std::uniform_real_distribution<double> beyond_unit(-0.2, 1.2);
    for (const auto& [corner, size, run] : patches) {
        std::vector<SkyPosition> sources(400);
        for (SkyPosition& source : sources) {
            source = {corner.alpha + size * std::clamp(beyond_unit(random), 0.0, 1.0),
                      corner.delta + size * std::clamp(beyond_unit(random), 0.0, 1.0)};
        }
        const double worst = worst_mismatch({.region = SkyRegion(corner, size, size)}, input_of(run), sources);
        INFO("corner " << corner.alpha << ", " << corner.delta);
        CHECK(worst <= 0.3);
    }
}

TEST_CASE("Ellipsoids of every shape are covered, and thinly") {
    std::mt19937_64 random(7);
    std::uniform_real_distribution<double> unit;
    std::normal_distribution<double> normal;
    for (int trial = 0; trial < 60; ++trial) {
        Vector3 axes{std::pow(300, unit(random)), std::pow(60, unit(random)), std::pow(30, unit(random))};
        std::ranges::sort(axes, std::greater{});
        const auto [a, b, c] = axes;
        std::vector<Vector3> points;
        cover_ellipsoid(axes, {{-a, -b, -c}, {a, b, c}}, [&](const Vector3& point) { points.push_back(point); });
        std::ranges::sort(points);
        double worst = 0;
        for (int i = 0; i < 3000; ++i) {
            // Many places lie near the rim and the tips, where the surface bends most.
            const Vector3 n{normal(random), normal(random) * (i % 3 ? 1 : 0.1), normal(random) * (i % 2 ? 1 : 0.1)};
            const double length = std::sqrt(dot(n, n));
            const Vector3 place{a * n[0] / length, b * n[1] / length, c * n[2] / length};
            double nearest = 4;
            for (auto p = std::ranges::lower_bound(points, Vector3{place[0] - 1.1});
                 p != points.end() && (*p)[0] < place[0] + 1.1; ++p) {
                nearest = std::min(nearest, squared_distance(*p, place));
            }
            worst = std::max(worst, nearest);
        }
        INFO("semi-axes " << axes[0] << ", " << axes[1] << ", " << axes[2]);
        CHECK(worst <= 1);
        // Thomsen's formula for the area
        const double area =
            2 * turn * std::pow((std::pow(a * b, 1.6) + std::pow(a * c, 1.6) + std::pow(b * c, 1.6)) / 3, 1 / 1.6);
        CHECK(static_cast<double>(points.size()) < area / 1.5 + 6 * a);
    }
}

TEST_CASE("Partitions of a metric grid make up the whole") {
    const SkyMetricInput input = input_of({100, 1, 1, 0});
    std::vector<SkyPosition> joined;
    for (int index = 0; index < 7; ++index) {
        std::ranges::copy(sky_grid({.partitions = 7, .partition_index = index}, input), std::back_inserter(joined));
    }
    CHECK(joined == sky_grid({}, input));
}

TEST_CASE("A metric grid that is too large, or has no mismatch, is refused") {
    const SkyMetricInput input = input_of({2000, 4, 60, 90});
    CHECK_THAT(error_message(ExitCode::usage, [&] { sky_grid({}, input); }), Mentions("limit"));
    CHECK_THAT(error_message(ExitCode::usage, [&] { sky_grid({.mismatch = 0}, input); }), Mentions("mismatch"));
}
