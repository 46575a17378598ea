#include "bank/metric_model.hpp"

#include "support/fail.hpp"
#include "support/portable_math.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// A spin without a range keeps its value.
PhaseMetric::Stiffness stiffness_of(const GridSettings& settings) {
    PhaseMetric::Stiffness stiffness{};
    for (std::size_t order = 0; order < stiffness.size(); ++order)
        if (settings.spins[order].band == 0 && !(settings.age && (order == 1 || order == 2)))
            stiffness[order] = PhaseMetric::fixed;
    return stiffness;
}

Spins unit_in(std::size_t order) {
    Spins spins{};
    spins[order] = 1;
    return spins;
}

/// A star of age tau and braking index n has  f1dot = -f / ((n - 1) tau)  and  f2dot = n f1dot^2 / f.  Either index
/// may take any value of its range (Wette et al., CQG 25, 235011).
double spin_down_of(const StarAge& age, double frequency, double braking) {
    return -frequency / ((braking - 1) * age.seconds);
}

}  // namespace

PhaseSamples phase_samples_of(const Observation& observation, GpsTime epoch) {
    return phase_samples_of(observation, observation.states, epoch);
}

PhaseSamples phase_samples_of(const Observation& observation, std::span<const DetectorState> states, GpsTime epoch) {
    std::vector<std::span<const DetectorState>> segments;
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment)
        segments.push_back(states.subspan(observation.first_sft(segment),
                                          observation.first_sft(segment + 1) - observation.first_sft(segment)));
    return {segments, observation.sft_seconds, epoch, std::clamp<std::size_t>(384 / segments.size(), 16, 128) * 2};
}

GroupMetric::GroupMetric(const MetricModel& model, std::size_t first_segment, std::size_t end_segment)
    : first(first_segment), end(end_segment), mean(model.samples().mean_of(first, end)),
      metric(model.samples(), first, end, mean.time) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Vector3& direction = model.sky().metric().axes[axis];
        slopes[axis] = metric.coordinates_of(extrapolated(unit_in(axis + 1), mean.time));
        slopes[3 + axis] = metric.coordinates_of(direction);
        for (std::size_t row = 0; row < 3; ++row)
            residual[axis] += direction[row] * dot(metric.residual[row], direction);
    }
    for (std::size_t axis = 0; axis < cell_slopes.size(); ++axis)
        cell_slopes[axis] = metric.coordinates_of(extrapolated(model.aligned(axis + 1), mean.time));
}

MetricModel::MetricModel(const GridSettings& settings, const SkyRegion& region, GpsTime reference_time,
                         const Observation& observation)
    : settings_(settings), start_(observation.span.start - reference_time), end_(observation.span.end - reference_time),
      samples_(phase_samples_of(observation, reference_time)),
      metric_(samples_, 0, samples_.segments(), 0, stiffness_of(settings)),
      sky_(region, PrincipalAxes(metric_.residual)) {}

std::vector<SpinBox> MetricModel::ranges_between(double least, double most) const {
    SpinBox box{{least}, {most}};
    for (std::size_t order = 1; order < box.least.size(); ++order) {
        box.least[order] = settings_.spins[order].first;
        box.most[order] = box.least[order] + settings_.spins[order].band;
    }
    if (!settings_.age) return {box};
    // The range of f2dot grows with f1dot, so strips follow it. The first is the widest.
    const StarAge& age = *settings_.age;
    const double steepest = spin_down_of(age, most, age.least_braking),
                 gentlest = spin_down_of(age, least, age.most_braking);
    constexpr double most_ratio = 1.25;
    const auto strips =
        static_cast<int>(std::ceil(portable::log(steepest / gentlest) / portable::log(most_ratio) + 1e-9));
    std::vector<SpinBox> boxes;
    for (int strip = 0; strip < strips; ++strip) {
        box.least[1] = steepest * portable::pow(gentlest / steepest, double(strip) / strips);
        box.most[1] = steepest * portable::pow(gentlest / steepest, double(strip + 1) / strips);
        box.least[2] = age.least_braking * box.most[1] * box.most[1] / most;
        box.most[2] = age.most_braking * box.least[1] * box.least[1] / least;
        boxes.push_back(box);
    }
    return boxes;
}

Spins MetricModel::draw_spins(const Spins& uniform) const {
    Spins spins{};
    for (std::size_t order = 0; order < spins.size(); ++order)
        spins[order] = settings_.spins[order].first + uniform[order] * settings_.spins[order].band;
    if (const std::optional<StarAge>& age = settings_.age) {
        spins[1] = std::lerp(spin_down_of(*age, spins[0], age->least_braking),
                             spin_down_of(*age, spins[0], age->most_braking), uniform[1]);
        spins[2] = std::lerp(age->least_braking, age->most_braking, uniform[2]) * spins[1] * spins[1] / spins[0];
    }
    return spins;
}

double MetricModel::highest_frequency(const SpinBox& spins) const {
    return std::max({spins.extrapolated(start_).most[0], spins.extrapolated((start_ + end_) / 2).most[0],
                     spins.extrapolated(end_).most[0]});
}

Spins MetricModel::aligned(std::size_t order) const { return metric_.spins_of(unit_in(order)); }

Spins MetricModel::aligned_with_sky(std::size_t axis) const {
    Spins spins = metric_.spins_of(metric_.coordinates_of(sky_.metric().axes[axis]));
    for (double& spin : spins) spin = -spin;
    return spins;
}

}  // namespace cwsearch
