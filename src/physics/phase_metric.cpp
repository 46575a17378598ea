#include "physics/phase_metric.hpp"

#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

namespace cwsearch {

PhaseSamples::PhaseSamples(std::span<const std::span<const DetectorState>> segments, double sft_seconds, GpsTime epoch,
                           std::size_t per_segment)
    : epoch_(epoch), firsts_{0} {
    const auto add = [&](const DetectorState& state, double offset) {
        Sample& sample = samples_.emplace_back(Sample{state.time - epoch + offset, state.motion.position});
        // To 20 m, since the last bits of the Earth's precession come from the C library, and must not shape a bank.
        for (std::size_t axis = 0; axis < 3; ++axis)
            sample.position[axis] =
                std::rint((sample.position[axis] + offset * state.motion.velocity[axis]) * 0x1p24) * 0x1p-24;
        std::ranges::copy(state.response, sample.response.begin());
        sample.response.back() = state.polar_response;
    };
    std::vector<const DetectorState*> in_order;
    for (const std::span<const DetectorState> states : segments) {
        in_order.clear();
        for (const DetectorState& state : states) {
            in_order.push_back(&state);
            for (const double side : {-1, 1})
                if (per_segment == 0) add(state, side * sft_seconds / std::sqrt(12.0));
        }
        std::ranges::stable_sort(in_order, {}, &DetectorState::time);
        // Even steps could keep in time with the Earth's rotation. Golden ones cannot, and mirrored pairs add no trend.
        for (std::size_t sample = 0; sample < per_segment; ++sample) {
            const std::size_t pair = std::min(sample, per_segment - 1 - sample);
            const double jitter = std::fmod(static_cast<double>(pair + firsts_.size()) * std::numbers::phi, 1.0) - 0.5;
            const double place = (static_cast<double>(sample) + 0.5 + (pair == sample ? jitter : -jitter)) /
                                 static_cast<double>(per_segment) * static_cast<double>(states.size());
            const std::size_t sft = std::min(static_cast<std::size_t>(place), states.size() - 1);
            add(*in_order[sft], (place - static_cast<double>(sft) - 0.5) * sft_seconds);
        }
        firsts_.push_back(samples_.size());
        sfts_.push_back(states.size());
    }
}

PhaseSamples::Sample PhaseSamples::mean_of(std::size_t first, std::size_t end) const {
    Sample mean{};
    const auto count = static_cast<double>(of(first, end).size());
    for (const Sample& sample : of(first, end)) {
        mean.time += sample.time / count;
        for (std::size_t axis = 0; axis < 3; ++axis) mean.position[axis] += sample.position[axis] / count;
    }
    return mean;
}

std::vector<double> PhaseSamples::orbit_delays(std::size_t first, std::size_t end, SkyPosition sky,
                                               const Orbit& orbit) const {
    const std::span<const Sample> samples = of(first, end);
    std::vector<double> delays(samples.size());
    if (orbit.asini == 0) return delays;
    const Vector3 direction = direction_of(sky);
    std::vector<DetectorState> arrivals(samples.size());
    for (std::size_t place = 0; place < samples.size(); ++place)
        arrivals[place].time = epoch_ + (samples[place].time + dot(samples[place].position, direction));
    std::vector<Reception> receptions(samples.size());
    receive(arrivals, sky, orbit, receptions);
    std::ranges::transform(receptions, delays.begin(), &Reception::delay);
    return delays;
}

PhaseColumn::PhaseColumn(const PhaseSamples& samples, std::size_t first, std::size_t end, std::vector<double> cycles)
    : values_(std::move(cycles)) {
    std::span rest(values_);
    for (std::size_t segment = first; segment < end; ++segment) {
        const std::span own = rest.first(samples.of(segment, segment + 1).size());
        rest = rest.subspan(own.size());
        const double mean = std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size());
        const double weight = 2 * std::numbers::pi / std::sqrt(static_cast<double>(own.size() * (end - first)));
        for (double& value : own) value = (value - mean) * weight;
    }
}

double PhaseColumn::dot(const PhaseColumn& other) const {
    return std::inner_product(values_.begin(), values_.end(), other.values_.begin(), 0.0);
}

double PhaseColumn::project_out(const PhaseColumn& other) {
    const double norm = other.dot(other);
    const double share = norm > 0 ? dot(other) / norm : 0;
    for (std::size_t row = 0; row < values_.size(); ++row) values_[row] -= share * other.values_[row];
    return share;
}

PhaseMetric::PhaseMetric(const PhaseSamples& samples, std::size_t first, std::size_t end, double spin_time,
                         const Stiffness& stiffness)
    : time(spin_time) {
    constexpr std::size_t spin_count = 4;
    std::vector<PhaseColumn> columns;
    for (std::size_t column = 0; column < spin_count + 3; ++column) {
        std::vector<double> cycles;
        cycles.reserve(samples.of(first, end).size() + spin_count);
        for (const PhaseSamples::Sample& sample : samples.of(first, end)) {
            double power = 1;
            for (std::size_t order = 0; order <= column && column < spin_count; ++order)
                power *= (sample.time - time) / static_cast<double>(order + 1);
            cycles.push_back(column < spin_count ? power : sample.position[column - spin_count]);
        }
        columns.emplace_back(samples, first, end, std::move(cycles));
        for (std::size_t order = 0; order < spin_count; ++order)
            columns.back().extend(order == column && stiffness[order] != fixed ? stiffness[order] : 0);
    }
    // Gram-Schmidt keeps the digits that the normal equations would lose.
    for (std::size_t order = 0; order < spin_count; ++order) {
        weights[order] = std::sqrt(columns[order].dot(columns[order]));
        for (std::size_t later = order + 1; later < columns.size() && stiffness[order] != fixed; ++later)
            (later < spin_count ? mix[order][later] : sky[order][later - spin_count]) =
                columns[later].project_out(columns[order]);
    }
    for (std::size_t row = 0; row < 3; ++row)
        for (std::size_t column = 0; column < 3; ++column)
            residual[row][column] = columns[spin_count + row].dot(columns[spin_count + column]);
}

Spins PhaseMetric::coordinates_of(const Spins& spins) const {
    Spins coordinates = spins;
    for (std::size_t order = 0; order < spins.size(); ++order)
        for (std::size_t later = order + 1; later < spins.size(); ++later)
            coordinates[order] += mix[order][later] * spins[later];
    return coordinates;
}

Spins PhaseMetric::coordinates_of(const Vector3& sky_offset) const {
    return {dot(sky[0], sky_offset), dot(sky[1], sky_offset), dot(sky[2], sky_offset), dot(sky[3], sky_offset)};
}

Spins PhaseMetric::spins_of(Spins coordinates) const {
    for (std::size_t order = coordinates.size(); order-- > 0;)
        for (std::size_t later = order + 1; later < coordinates.size(); ++later)
            coordinates[order] -= mix[order][later] * coordinates[later];
    return coordinates;
}

/// By Jacobi's rotations, which give the same bits on every machine. Each sweep doubles the digits.
PrincipalAxes::PrincipalAxes(const Matrix3& form) {
    Matrix3 turned{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    const auto element = [&](std::size_t row, std::size_t column) {
        const Vector3& axis = turned[column];
        return dot(turned[row], {dot(form[0], axis), dot(form[1], axis), dot(form[2], axis)});
    };
    constexpr std::size_t sweeps = 8;
    for (std::size_t rotation = 0; rotation < 3 * sweeps; ++rotation) {
        const std::size_t p = rotation % 3, q = (p + 1) % 3;
        const double gap = element(p, p) - element(q, q);
        const double angle = portable::atan2(std::copysign(2.0, gap) * element(p, q), std::abs(gap)) / 2;
        const double cosine = portable::cos(angle), sine = portable::sin(angle);
        for (std::size_t part = 0; part < 3; ++part) {
            const double first = turned[p][part], second = turned[q][part];
            turned[p][part] = cosine * first + sine * second;
            turned[q][part] = cosine * second - sine * first;
        }
    }
    std::array<std::size_t, 3> order{0, 1, 2};
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t axis) { return element(axis, axis); });
    for (std::size_t axis = 0; axis < 3; ++axis) {
        axes[axis] = turned[order[axis]];
        scales[axis] = std::sqrt(std::max(element(order[axis], order[axis]), 0.0));
    }
}

double share_kept(double mismatch) { return portable::exp(-mismatch * (1 + 0.1 * mismatch)); }

}  // namespace cwsearch
