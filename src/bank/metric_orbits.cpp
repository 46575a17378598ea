#include "bank/metric_orbits.hpp"

#include "support/portable_math.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace cwsearch {

namespace {

using Parameter = OrbitBox<Range>;

}  // namespace

OrbitMetric::OrbitMetric(const MetricModel& model) : model_(model), ranges_(model.settings().orbit) {
    if (std::ranges::none_of(ranges_.of, [](const Range& range) { return range.band > 0; })) return;
    // The largest, fastest and most eccentric orbit is the most sensitive, at phases that the data decide.
    constexpr int phases = 6;
    for (int phase = 0; phase < phases; ++phase) {
        const double share = phase / (phases - 1.0);
        const auto [own_weights, own_shears] =
            local_metric(draw({1, 0, share, std::fmod(phase * std::numbers::phi, 1.0), 1}));
        for (std::size_t index = 0; index < weights.size(); ++index) {
            weights[index] = std::max(weights[index], own_weights[index]);
            shears[index] = std::max(shears[index], std::abs(own_shears[index]));
        }
    }
}

Orbit OrbitMetric::orbit_of(const OrbitValues& values) const {
    if (!has_orbit()) return {};
    const double to_periapsis = node_to_periapsis(values[Parameter::periapsis_argument], values[Parameter::period]);
    return {values[Parameter::asini], values[Parameter::period],
            ranges_.epoch + (values[Parameter::periapsis_time] + to_periapsis), values[Parameter::periapsis_argument],
            values[Parameter::eccentricity]};
}

/// As for small eccentricities, the node precedes periapsis by the argument's share of a period.
double OrbitMetric::node_to_periapsis(double argument, double period) const {
    return ranges_.by_ascending_node ? argument / (2 * std::numbers::pi) * period : 0;
}

OrbitValues OrbitMetric::values_of(const Orbit& orbit) const {
    if (!has_orbit()) return {};
    return {orbit.asini, orbit.period,
            orbit.periapsis_time - ranges_.epoch - node_to_periapsis(orbit.periapsis_argument, orbit.period),
            orbit.periapsis_argument, orbit.eccentricity};
}

OrbitValues OrbitMetric::shears_at(const Orbit& orbit) const {
    return std::ranges::max(shears) > 0 ? local_metric(values_of(orbit)).second : OrbitValues{};
}

OrbitValues OrbitMetric::draw(const OrbitValues& uniform) const {
    OrbitValues values{};
    for (std::size_t index = 0; index < values.size(); ++index)
        values[index] = ranges_.of[index].first + uniform[index] * ranges_.of[index].band;
    return values;
}

std::pair<OrbitValues, OrbitValues> OrbitMetric::local_metric(const OrbitValues& values) const {
    const PhaseSamples& samples = model_.samples();
    const SkyPosition sky = model_.sky().region().vertices().front();
    const auto delays_at = [&](const OrbitValues& at) {
        return samples.orbit_delays(0, samples.segments(), sky, orbit_of(at));
    };
    const std::vector<double> delays = delays_at(values);
    const double period = values[Parameter::period];
    const double farthest = std::abs(samples.epoch() - ranges_.epoch) + std::abs(samples.of(0, 1).front().time) +
                            std::abs(samples.of(0, samples.segments()).back().time) + period;
    const OrbitValues nudges{1e-4, 1e-5 * period * period / farthest, 1e-5 * period, 1e-4,
                             1e-4 * (1 - values[Parameter::eccentricity])};
    const auto column_of = [&](std::size_t index) {
        OrbitValues nudged = values;
        nudged[index] += nudges[index];
        std::vector<double> slopes = delays_at(nudged);
        for (std::size_t sample = 0; sample < slopes.size(); ++sample)
            slopes[sample] = (slopes[sample] - delays[sample]) / nudges[index];
        return PhaseColumn(samples, 0, samples.segments(), std::move(slopes));
    };
    const PhaseColumn time = column_of(Parameter::periapsis_time);
    OrbitValues own_weights{}, own_shears{};
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (ranges_.of[index].band == 0) continue;
        PhaseColumn column = column_of(index);
        if (index != Parameter::periapsis_time && ranges_.of[Parameter::periapsis_time].band > 0)
            own_shears[index] = -column.project_out(time);
        own_weights[index] = std::sqrt(column.dot(column));
    }
    return {own_weights, own_shears};
}

OrbitLattice::OrbitLattice(const OrbitMetric& metric, double frequency, double mismatch) {
    double padding = 0;
    for (const std::size_t index : {Parameter::asini, Parameter::period, Parameter::periapsis_argument,
                                    Parameter::eccentricity, Parameter::periapsis_time}) {
        const Range& range = metric.ranges().of[index];
        const double pad = index == Parameter::periapsis_time ? padding : 0;
        const double weight = metric.weights[index] * frequency;
        counts[index] = steps_for(weight * (range.band + 2 * pad), mismatch);
        steps[index] = (range.band + 2 * pad) / counts[index];
        first[index] = range.first - pad + steps[index] / 2;
        padding += metric.shears[index] * steps[index] / 2;
        loss += portable::pow(weight * steps[index], 2) / 12;
        dimensions += counts[index] > 1 ? 1 : 0;
    }
}

double OrbitLattice::count() const { return std::accumulate(counts.begin(), counts.end(), 1.0, std::multiplies()); }

OrbitValues OrbitLattice::at(std::uint64_t index) const {
    OrbitValues values{};
    for (std::size_t parameter = values.size(); parameter-- > 0;) {
        const auto count = static_cast<std::uint64_t>(counts[parameter]);
        values[parameter] = first[parameter] + static_cast<double>(index % count) * steps[parameter];
        index /= count;
    }
    return values;
}

std::uint64_t OrbitLattice::nearest(const OrbitValues& values, const OrbitValues& shears) const {
    const auto step_near = [&](std::size_t parameter, double value) {
        return steps[parameter] > 0
                   ? std::clamp(std::round((value - first[parameter]) / steps[parameter]), 0.0, counts[parameter] - 1)
                   : 0;
    };
    OrbitValues wanted = values;
    for (std::size_t parameter = 0; parameter < values.size(); ++parameter)
        wanted[Parameter::periapsis_time] +=
            shears[parameter] *
            (first[parameter] + step_near(parameter, values[parameter]) * steps[parameter] - values[parameter]);
    std::uint64_t index = 0;
    for (std::size_t parameter = 0; parameter < values.size(); ++parameter)
        index = index * static_cast<std::uint64_t>(counts[parameter]) +
                static_cast<std::uint64_t>(step_near(parameter, wanted[parameter]));
    return index;
}

}  // namespace cwsearch
