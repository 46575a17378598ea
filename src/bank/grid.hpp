// The templates of a search, and their numbers.
#pragma once

#include "cwsearch/settings.hpp"
#include "data/observation.hpp"
#include "physics/spins.hpp"

#include <optional>

namespace cwsearch {

struct Axis {
    double first = 0;
    double step = 0;
    std::int64_t count = 1;

    double at(double index) const { return first + index * step; }
    double last() const { return at(static_cast<double>(count - 1)); }
};

/// Either a product of axes or a list. In a product, a template's number counts, fastest first: frequency, fine f2dot,
/// fine f1dot, f3dot, f2dot, f1dot, orbit, sky position. A cell is a point of all but the first three.
struct Grid {
    struct Point {
        std::uint64_t location;  ///< Sky position and orbit
        std::array<std::int64_t, 3> coarse;
        std::array<std::int64_t, 2> fine;
        std::int64_t bin;
    };

    GpsTime time;            ///< At which the grid is laid
    GpsTime reference_time;  ///< At which results are given
    std::vector<SkyPosition> sky;
    OrbitBox<Axis> orbit;
    std::array<Axis, 4> spins{};
    std::array<std::int64_t, 2> fine{1, 1};
    std::vector<Template> list;

    /// Makes the grid a list of these templates, each with every orbit.
    void set_list(std::span<const Template> templates);

    std::uint64_t orbits() const;
    std::uint64_t locations() const { return sky.size() * orbits(); }
    std::uint64_t cells() const;
    std::uint64_t templates() const;
    /// As `templates`, but it cannot overflow.
    double size() const;

    std::uint64_t index_of(const Point& point) const;
    Point point_of(std::uint64_t index) const;
    /// Whether two templates have the same sky position and orbit.
    bool same_location(std::uint64_t one, std::uint64_t other) const;
    /// With no spins.
    Template location(std::uint64_t index) const;
    /// With its spins at `time`.
    Template at(std::uint64_t index) const;
    /// The ranges of a product grid's spins, with its fine values.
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

/// HierarchSearchGCT's grid, without its sky positions.
Grid semicoherent_grid(const GridSettings& settings, const Observation& observation);
/// Its cells without refinement, and with the extra frequencies that HierarchSearchGCT computes on each side.
Grid coarse_grid(Grid grid, const Observation& observation);
/// ComputeFstatistic_v2's grid, without its sky positions.
Grid coherent_grid(const GridSettings& settings, const Observation& observation);

}  // namespace cwsearch
