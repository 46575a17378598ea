// Looks up a bank's templates at places around a signal.
#pragma once

#include "bank/grid_neighbours.hpp"
#include "bank/metric_bank.hpp"

#include <map>

namespace cwsearch {

class BankProbe {
public:
    /// A count of strides from the signal along each spin, and then along each orbital parameter.
    using Place = std::array<int, std::tuple_size_v<Spins> + std::tuple_size_v<OrbitValues>>;

    /// Each refers to its first argument.
    BankProbe(const MetricBank& lattice, const Template& signal);
    BankProbe(const GridNeighbours& grid, const Template& signal);

    /// Those that have the templates on each side of the signal.
    std::vector<Place> nearest_places() const;
    /// One stride away, along each parameter that has several values.
    std::vector<Place> places_beside(const Place& place) const;
    std::vector<std::uint64_t> indices_at(const Place& place);

private:
    BankProbe(const MetricModel& model, const OrbitMetric& orbits, const Template& signal);

    void take_orbit_steps(const OrbitLattice& orbits);
    Template point_at(const Place& place) const;
    bool is_searched(const MetricBox& box, const SkyCell& cell);

    const MetricModel& model_;
    const OrbitMetric& orbits_;
    Template signal_;
    OrbitValues shears_;
    std::array<double, std::tuple_size_v<Place>> steps_{};  ///< Of the bank, or 0 where it has one value
    const MetricBank* lattice_ = nullptr;                   ///< One of these two is null
    const GridNeighbours* grid_ = nullptr;
    std::map<std::pair<std::size_t, SkyCell>, bool> searched_cells_;  ///< Of the lattice, by zone
    std::vector<std::size_t> sky_points_;                             ///< Of the grid
};

}  // namespace cwsearch
