// The grids of LALPulsar's programs, with steps that the user gives.
#pragma once

#include "bank/template_bank.hpp"
#include "cwsearch/settings.hpp"
#include "data/observation.hpp"

#include <optional>

namespace cwsearch {

/// A product of axes. A template's index counts, fastest first: frequency, fine f2dot, fine f1dot, f3dot, f2dot, f1dot,
/// orbit, sky position. A cell is a point of all but the first three.
struct Grid final : TemplateBank {
    struct Point {
        std::uint64_t location;  ///< Sky position and orbit
        std::array<std::int64_t, 3> coarse;
        std::array<std::int64_t, 2> fine;
        std::int64_t bin;
    };

    explicit Grid(GpsTime laid_at = {}, GpsTime reported_at = {}) : TemplateBank(laid_at, reported_at) {}

    std::vector<SkyPosition> sky;
    std::optional<SkyRegion> region;  ///< That `sky` covers, if it is the whole of a region's grid
    OrbitBox<Axis> orbit;
    std::array<Axis, 4> spins{};
    std::array<std::int64_t, 2> fine{1, 1};

    double size() const override;
    std::uint64_t templates() const override;
    Template at(std::uint64_t index) const override;
    TemplateBox box_from(std::uint64_t index) const override;
    bool has_own_orbits() const override { return orbits() > 1; }
    std::uint64_t place_of(std::uint64_t index, bool orbits_fastest) const override;
    std::uint64_t index_at(std::uint64_t place, bool orbits_fastest) const override;
    Finder finder() const override;
    void hash(Fingerprint& print) const override;

    std::uint64_t orbits() const;
    /// What a step in one orbital parameter adds to a location.
    std::uint64_t orbit_stride(std::size_t parameter) const;
    std::uint64_t locations() const { return sky.size() * orbits(); }
    std::uint64_t cells() const;
    bool is_refined() const { return fine[0] * fine[1] > 1; }

    std::uint64_t index_of(const Point& point) const;
    Point point_of(std::uint64_t index) const;
    /// With no spins.
    Template location(std::uint64_t index) const;
    /// A location's orbit.
    Orbit orbit_at(std::uint64_t location) const;
    /// The ranges of the spins, with their fine values.
    SpinBox spin_box() const {
        SpinBox box;
        for (std::size_t order = 0; order < spins.size(); ++order) {
            const double beyond = order == 1 || order == 2 ? -fine_offset(order - 1, 0) : 0;
            box.least[order] = spins[order].first - beyond;
            box.most[order] = spins[order].last() + beyond;
        }
        return box;
    }
    /// How far a fine value of f1dot (axis 0) or f2dot (axis 1) lies from its cell's.
    double fine_offset(std::size_t axis, std::int64_t index) const {
        return static_cast<double>(2 * index + 1 - fine[axis]) / 2 * fine_step(axis);
    }
    double fine_step(std::size_t axis) const { return spins[axis + 1].step / static_cast<double>(fine[axis]); }
};

/// Fails unless all of the ranges' orbits are possible. Their steps do not matter.
void require_possible_orbits(OrbitBox<Range> ranges);

/// HierarchSearchGCT's grid, without its sky positions.
Grid semicoherent_grid(const GridSettings& settings, const Observation& observation);
/// Its frequencies, with the extra ones that HierarchSearchGCT computes on each side.
Axis coarse_frequencies(const Grid& grid, const Observation& observation);
/// Its cells without refinement, at those frequencies.
Grid coarse_grid(Grid grid, const Observation& observation);
/// ComputeFstatistic_v2's grid, without its sky positions.
Grid coherent_grid(const GridSettings& settings, const Observation& observation);

}  // namespace cwsearch
