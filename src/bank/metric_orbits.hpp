// The orbits of a metric bank. Each is resampled by itself.
#pragma once

#include "bank/metric_model.hpp"

namespace cwsearch {

/// In the order of OrbitBox. The time is that of periapsis or of the ascending node, after the box's epoch.
using OrbitValues = std::array<double, OrbitBox<Range>::parameters>;

/// The metric of the orbital ranges, at its finest (Leaci and Prix, PRD 91, 102003).
class OrbitMetric {
public:
    explicit OrbitMetric(const MetricModel& model);

    const OrbitBox<Range>& ranges() const { return ranges_; }
    bool has_orbit() const { return ranges_.of[0].first + ranges_.of[0].band > 0; }
    Orbit orbit_of(const OrbitValues& values) const;
    OrbitValues values_of(const Orbit& orbit) const;
    /// From numbers in [0, 1).
    OrbitValues draw(const OrbitValues& uniform) const;

    /// A unit offset in a parameter gives the mismatch (weight f)^2, if the orbit's time makes up for it.
    OrbitValues weights{};
    /// The most that the time then changes.
    OrbitValues shears{};
    /// The same at this orbit, with its sign.
    OrbitValues shears_at(const Orbit& orbit) const;

private:
    double node_to_periapsis(double argument, double period) const;
    std::pair<OrbitValues, OrbitValues> local_metric(const OrbitValues& values) const;

    const MetricModel& model_;
    OrbitBox<Range> ranges_;
};

/// Equal steps through each range.
struct OrbitLattice {
    /// Each parameter with more than one value adds about `mismatch` at this frequency.
    OrbitLattice(const OrbitMetric& metric, double frequency, double mismatch);

    double count() const;
    OrbitValues at(std::uint64_t index) const;
    /// `shears` are those at the values.
    std::uint64_t nearest(const OrbitValues& values, const OrbitValues& shears) const;

    OrbitValues first{}, steps{}, counts{};
    double loss = 0;  ///< The mean mismatch
    int dimensions = 0;
};

/// How many equal steps cover a range, whose whole width has the mismatch `extent`^2, so that they add about
/// `mismatch`.
inline double steps_for(double extent, double mismatch) {
    return std::max(1.0, std::ceil(extent / std::sqrt(12 * mismatch) - 0.25));
}

}  // namespace cwsearch
