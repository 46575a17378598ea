// The numbered templates of a metric lattice.
#pragma once

#include "bank/metric_lattice.hpp"
#include "bank/template_bank.hpp"

#include <memory>
#include <mutex>

namespace cwsearch {

/// A model, the metric of its orbits and a lattice on them, which refer to each other.
struct MetricGeometry {
    MetricGeometry(const GridSettings& settings, const SkyRegion& region, GpsTime reference_time,
                   const Observation& observation)
        : model(settings, region, reference_time, observation), orbits(model) {}

    MetricModel model;
    OrbitMetric orbits;
    std::optional<MetricLattice> lattice;
    double mean_mismatch = 0;  ///< That is expected
};

/// Boxes are numbered by zone, frequency, sky, orbit and spin-downs. A template's index is its box's number times a
/// stride, plus its place in a whole box: by sky cell, f3dot, f2dot, f1dot and frequency.
class MetricBank final : public TemplateBank {
public:
    /// Fails if the boxes or the indices would be too many.
    MetricBank(std::shared_ptr<const MetricGeometry> geometry, GpsTime reported_at);

    const MetricGeometry& geometry() const { return *geometry_; }
    const MetricLattice& lattice() const { return *geometry_->lattice; }

    std::uint64_t stride() const { return stride_; }
    /// What a step along each spin adds to an index.
    std::array<std::uint64_t, 4> spin_strides() const;
    std::uint64_t first_box_of(std::size_t zone) const { return numbers_[zone].first_box; }
    /// The boxes of a zone that have the same frequencies.
    std::uint64_t boxes_per_part(std::size_t zone) const;
    MetricBox box_at(std::uint64_t number) const;
    /// Absent if the bank has no such box.
    std::optional<std::uint64_t> number_of(const MetricBox& box) const;
    std::vector<SkyCell> cells_in(const MetricBox& box) const;
    /// Its index, less that of its box.
    std::uint64_t offset_of(const MetricBox& box, const MetricSite& site) const;
    std::pair<MetricBox, MetricSite> site_of(std::uint64_t index) const;
    /// Of the highest zone. It is an estimate if the boxes are many.
    double sky_points() const { return numbers_.back().sky_points; }

    double templates_in(std::size_t zone) const { return numbers_[zone].templates; }

    double size() const override { return size_; }
    std::uint64_t index_bound() const override { return boxes_ * stride_; }
    bool holds(std::uint64_t index) const override;
    Template at(std::uint64_t index) const override;
    TemplateBox box_from(std::uint64_t index) const override;
    bool has_own_orbits() const override;
    Finder finder() const override;
    void hash(Fingerprint& print) const override;

private:
    struct ZoneNumbers {
        SkyCover cover;
        std::uint64_t first_box = 0;
        std::vector<std::uint64_t> first_spin_boxes;  ///< Of each strip, then the end
        double sky_points = 0, templates = 0;
    };
    /// The sky cells of the box that was last asked for.
    struct LastCells {
        std::mutex mutex;
        std::pair<std::size_t, SkyCell> box{~std::size_t{0}, {}};
        std::vector<SkyCell> cells;
    };

    std::array<std::uint64_t, 4> parts_of_strip(std::size_t zone, std::size_t strip) const;

    std::shared_ptr<const MetricGeometry> geometry_;
    std::vector<ZoneNumbers> numbers_;
    std::uint64_t boxes_ = 0, stride_ = 0;
    double size_ = 0;
    std::shared_ptr<LastCells> last_cells_ = std::make_shared<LastCells>();
};

}  // namespace cwsearch
