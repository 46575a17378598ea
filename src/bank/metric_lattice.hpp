// Where the templates of a metric bank lie, and what each of them sums.
#pragma once

#include "bank/lattice_tables.hpp"
#include "bank/mismatch.hpp"

namespace cwsearch {

/// The templates of one chunk.
struct MetricBox {
    std::size_t zone = 0, strip = 0;
    std::array<std::int64_t, 4> parts{};  ///< Its place along each spin
    SkyCell sky{};
    std::uint64_t orbit = 0;
};

/// A template within its box.
struct MetricSite {
    SkyCell cell{};
    std::array<int, 4> steps{};  ///< Along each spin
};

class MetricLattice {
public:
    /// Frequencies that share their sky, orbits and ranges of spin-down.
    struct Zone {
        std::int64_t first_part = 0, parts = 0;  ///< Of the frequencies, each a chunk wide
        SpinBox spins;                           ///< It holds all of the templates
        double highest_frequency = 0;            ///< At any time [Hz]
        SkyCells boxes, cells;
        OrbitLattice orbits;
        std::vector<std::array<SpinAxis, 4>> strips;
    };

    /// What the templates of a box share.
    struct Reference {
        Vector3 middle{};  ///< Of the sky box, in the frame of the metric
        SkyPosition sky;
        Vector3 direction{};           ///< Towards `sky`
        double highest_frequency = 0;  ///< That the zone's sky cells allow for [Hz]
        Orbit orbit;
        Spins first{};  ///< The first value along each spin
        std::array<int, 4> counts{};
        /// The middle of a whole box at its first frequency, from which the tables count.
        Spins origin{};
    };

    /// Fails if an axis would have too many values.
    MetricLattice(const MetricModel& model, const OrbitMetric& orbits, const LatticeChoice& choice);

    const MetricModel& model() const { return model_; }
    const LatticeChoice& choice() const { return choice_; }
    const LatticeDesign& design() const { return design_; }
    const LatticeTables& tables() const { return tables_; }
    const std::vector<Zone>& zones() const { return zones_; }
    /// The values that a whole box has along a spin.
    int box_size(std::size_t order) const {
        return order == 0 ? design_.tiles * design_.tile_bins : design_.counts[order - 1];
    }

    Reference reference_of(const MetricBox& box) const;
    Vector3 point_of(const MetricBox& box, const SkyCell& cell) const;
    /// With its spins at the reference time.
    Template template_at(const MetricBox& box, const MetricSite& site) const;
    /// The spins, at the reference time, of the 2F that a template takes from each of these segments.
    void spins_taken(const Reference& reference, const Vector3& point, const std::array<int, 4>& steps,
                     std::span<const std::size_t> segments, std::span<Spins> spins) const;
    /// The templates on each side of a signal in each spin, within the zone, strip and orbit of `box`. They lie at the
    /// signal's very sky position, or if asked in its cell and the neighbours on its side.
    std::vector<std::pair<MetricBox, MetricSite>> sites_near(const Template& signal, MetricBox box,
                                                             bool neighbours) const;
    /// The zone, strip and orbit that suit a signal, whose orbit has these shears.
    MetricBox box_near(const Template& signal, const OrbitValues& shears) const;
    Mismatch mismatch(int signals) const;

    /// A sky point's place in one of the groups of `tables`.
    CwPlace place_of(const LatticeTables& tables, const Reference& reference, std::size_t group,
                     const Vector3& point) const;
    /// The spins of a row's first bin in the first tile, at the reference time.
    Spins spins_of(const LatticeTables& tables, const Reference& reference, const LatticeTables::Row& row) const;

    /// Of the template so many steps into a box whose first cell has the spins `first`.
    Spins spins_at(const Spins& first, const std::array<int, 4>& steps) const;
    /// Of a box's first cell [Hz].
    double first_frequency_of(const MetricBox& box) const {
        return frequencies_.first + static_cast<double>(box.parts[0] * box_size(0)) * frequencies_.step;
    }
    std::size_t zone_of(double frequency) const;

private:
    /// Of the box's middle, at a group's time [Hz].
    double frequency_in(const GroupMetric& group, const Reference& reference) const;
    void add_spin_sites(MetricBox box, MetricSite site, Spins wanted, std::size_t order,
                        std::vector<std::pair<MetricBox, MetricSite>>& sites) const;

    const MetricModel& model_;
    const OrbitMetric& orbits_;
    LatticeChoice choice_;
    LatticeDesign design_;
    LatticeTables tables_;
    SpinAxis frequencies_;
    std::vector<Zone> zones_;
};

}  // namespace cwsearch
