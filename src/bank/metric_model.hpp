// What a metric bank must know of its ranges and of the data's times.
#pragma once

#include "bank/metric_sky.hpp"
#include "cwsearch/settings.hpp"
#include "data/observation.hpp"
#include "physics/spins.hpp"

namespace cwsearch {

/// A unit change of f1dot, f2dot and f3dot, then of f n along each of the sky's axes.
inline constexpr std::size_t box_axes = 6;

/// A few times from each segment, counted from `epoch`.
PhaseSamples phase_samples_of(const Observation& observation, GpsTime epoch);
/// With other states of its SFTs.
PhaseSamples phase_samples_of(const Observation& observation, std::span<const DetectorState> states, GpsTime epoch);

/// How one segment, or one group of them, sees a box of templates.
struct GroupMetric {
    GroupMetric(const class MetricModel& model, std::size_t first_segment, std::size_t end_segment);

    std::size_t first, end;
    PhaseSamples::Sample mean;
    PhaseMetric metric;  ///< For spins at the mean time
    /// What a step along each axis of the box does to the metric's coordinates.
    std::array<Spins, box_axes> slopes{};
    /// The same for f1dot and f2dot within a cell, where lower spins make up for them as well as they can.
    std::array<Spins, 2> cell_slopes{};
    /// The mismatch that no spins make up for, for a unit offset along each of the sky's axes.
    Vector3 residual{};
};

class MetricModel {
public:
    /// Fails if a range is impossible.
    MetricModel(const GridSettings& settings, const SkyRegion& region, GpsTime reference_time,
                const Observation& observation);
    MetricModel(const MetricModel&) = delete;
    MetricModel& operator=(const MetricModel&) = delete;

    const GridSettings& settings() const { return settings_; }
    /// Their epoch is the reference time.
    const PhaseSamples& samples() const { return samples_; }
    /// Of all segments, for spins at the reference time.
    const PhaseMetric& metric() const { return metric_; }
    const SkyFrame& sky() const { return sky_; }

    /// Boxes that cover the spins asked for, from one frequency to another.
    std::vector<SpinBox> ranges_between(double least, double most) const;
    /// Spins that were asked for, from four numbers in [0, 1).
    Spins draw_spins(const Spins& uniform) const;
    /// Over the time of the data [Hz].
    double highest_frequency(const SpinBox& spins) const;
    /// The spins that stay nearest to a signal when one spin-down changes by 1.
    Spins aligned(std::size_t order) const;
    /// The spins that stay nearest to a signal when f n changes by 1 along one of the sky's axes.
    Spins aligned_with_sky(std::size_t axis) const;

private:
    GridSettings settings_;
    double start_, end_;  ///< Of the data, from the reference time [s]
    PhaseSamples samples_;
    PhaseMetric metric_;
    SkyFrame sky_;
};

}  // namespace cwsearch
