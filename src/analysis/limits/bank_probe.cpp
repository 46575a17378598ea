#include "analysis/limits/bank_probe.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

constexpr std::size_t first_orbit_axis = std::tuple_size_v<Spins>;

}  // namespace

BankProbe::BankProbe(const MetricModel& model, const OrbitMetric& orbits, const Template& signal)
    : model_(model), orbits_(orbits), signal_(signal), shears_(orbits.shears_at(signal.orbit)) {}

BankProbe::BankProbe(const MetricBank& lattice, const Template& signal)
    : BankProbe(lattice.geometry().model, lattice.geometry().orbits, signal) {
    lattice_ = &lattice;
    const MetricBox box = lattice.lattice().box_near(signal, shears_);
    const MetricLattice::Zone& zone = lattice.lattice().zones()[box.zone];
    std::ranges::transform(zone.strips[box.strip], steps_.begin(),
                           [](const SpinAxis& axis) { return axis.count > 1 ? axis.step : 0; });
    take_orbit_steps(zone.orbits);
}

BankProbe::BankProbe(const GridNeighbours& grid, const Template& signal)
    : BankProbe(grid.model(), grid.orbits(), signal) {
    constexpr std::size_t sky_points = 6;
    grid_ = &grid;
    sky_points_ = grid.sky_points_near(signal, sky_points);
    for (std::size_t order = 0; order < first_orbit_axis; ++order) steps_[order] = grid.spin_step(order);
    take_orbit_steps(grid.orbit_lattice());
}

void BankProbe::take_orbit_steps(const OrbitLattice& orbits) {
    for (std::size_t parameter = 0; parameter < orbits.steps.size(); ++parameter)
        if (orbits.counts[parameter] > 1) steps_[first_orbit_axis + parameter] = orbits.steps[parameter];
}

std::vector<BankProbe::Place> BankProbe::nearest_places() const {
    std::vector<Place> places(1);
    for (std::size_t axis = first_orbit_axis; axis < steps_.size(); ++axis)
        for (std::size_t earlier = steps_[axis] != 0 ? places.size() : 0; earlier-- > 0;)
            places.emplace_back(Place(places[earlier]))[axis] = 1;
    return places;
}

std::vector<BankProbe::Place> BankProbe::places_beside(const Place& place) const {
    std::vector<Place> places;
    for (std::size_t axis = 0; axis < steps_.size(); ++axis)
        for (const int side : {-1, 1})
            if (steps_[axis] != 0) places.emplace_back(place)[axis] += side;
    return places;
}

Template BankProbe::point_at(const Place& place) const {
    Template point = signal_;
    // A point finds a template on either side in each spin, so a stride is two steps.
    for (std::size_t order = 0; order < first_orbit_axis; ++order) {
        const Spins along = model_.aligned(order);
        for (std::size_t lower = 0; lower <= order && place[order] != 0; ++lower)
            point.spins[lower] += 2 * place[order] * steps_[order] * along[lower];
    }
    // It finds the one nearest orbit, so the places 0 and 1 lie half a step on either side of the signal.
    OrbitValues values = orbits_.values_of(point.orbit);
    for (std::size_t parameter = 0; parameter < values.size(); ++parameter) {
        const double change = (place[first_orbit_axis + parameter] - 0.5) * steps_[first_orbit_axis + parameter];
        values[parameter] += change;
        values[OrbitBox<Range>::periapsis_time] += shears_[parameter] * change;
    }
    point.orbit = orbits_.orbit_of(values);
    return point;
}

/// The lattice also offers cells beside the region.
bool BankProbe::is_searched(const MetricBox& box, const SkyCell& cell) {
    const SkyRegion& region = model_.sky().region();
    if (region.is_point() || region.is_whole_sky()) return true;
    const auto [known, is_new] = searched_cells_.try_emplace({box.zone, cell});
    if (is_new) known->second = std::ranges::binary_search(lattice_->cells_in(box), cell);
    return known->second;
}

std::vector<std::uint64_t> BankProbe::indices_at(const Place& place) {
    const Template point = point_at(place);
    std::vector<std::uint64_t> indices;
    if (grid_ != nullptr) {
        for (const std::size_t sky_point : sky_points_)
            for (const Grid::Point& near : grid_->points_near(point, sky_point, shears_))
                indices.push_back(grid_->grid().index_of(near));
        return indices;
    }
    const MetricLattice& lattice = lattice_->lattice();
    for (const auto& [box, site] : lattice.sites_near(point, lattice.box_near(point, shears_), true))
        if (const std::optional<std::uint64_t> number = lattice_->number_of(box); number && is_searched(box, site.cell))
            indices.push_back(*number * lattice_->stride() + lattice_->offset_of(box, site));
    return indices;
}

}  // namespace cwsearch
