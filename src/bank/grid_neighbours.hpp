// Finds the templates near a signal, in a grid that was stepped by hand.
#pragma once

#include "bank/grid.hpp"
#include "bank/metric_orbits.hpp"

namespace cwsearch {

class GridNeighbours {
public:
    /// It refers to the grid. Signals lie in `region`.
    GridNeighbours(const Grid& grid, const SkyRegion& region, const Observation& observation);

    const Grid& grid() const { return grid_; }
    /// Its ranges run from the grid's first templates to its last.
    const MetricModel& model() const { return model_; }
    const OrbitMetric& orbits() const { return orbits_; }
    const OrbitLattice& orbit_lattice() const { return orbit_lattice_; }
    /// Between neighbouring values of a spin, with refinement. 0 if there is only one.
    double spin_step(std::size_t order) const;

    /// The numbers of so many sky points that lose least, once the spins have made up for what their ranges allow.
    std::vector<std::size_t> sky_points_near(const Template& signal, std::size_t count) const;
    /// At that sky point and the nearest orbit, the templates on each side of the signal in each spin.
    /// `shears` are those of its orbit.
    std::vector<Grid::Point> points_near(const Template& signal, std::size_t sky_point,
                                         const OrbitValues& shears) const;

private:
    using SkyPoint = std::pair<Vector3, std::size_t>;

    std::int64_t fine_values(std::size_t order) const { return order == 1 || order == 2 ? grid_.fine[order - 1] : 1; }
    /// The change of spins that makes up best for a move in the sky's coordinates.
    Spins spins_for_move(const Vector3& from, const Vector3& to, double frequency) const;
    /// Appends the templates on each side of `wanted` in this spin and all lower ones.
    void add_points(Grid::Point point, const Spins& wanted, std::size_t order, std::vector<Grid::Point>& points) const;

    const Grid& grid_;
    MetricModel model_;
    OrbitMetric orbits_;
    OrbitLattice orbit_lattice_;
    std::array<Spins, 3> sky_shears_{};
    std::vector<SkyPoint> sky_;  ///< Coordinates and numbers, in order along the metric's first axis
};

}  // namespace cwsearch
