// The sky of a metric bank. Space is cut into equal cells along the metric's axes, and each cell that the region's part
// of the unit sphere passes through gets one point. Boxes of cells share their resampling.
#pragma once

#include "bank/sky/region.hpp"
#include "physics/phase_metric.hpp"

#include <optional>
#include <set>

namespace cwsearch {

/// A region in the frame of a metric's axes.
class SkyFrame {
public:
    SkyFrame(SkyRegion region, const PrincipalAxes& metric);

    const SkyRegion& region() const { return region_; }
    const PrincipalAxes& metric() const { return metric_; }
    /// The box that holds the region.
    const Vector3& low() const { return low_; }
    const Vector3& extent() const { return extent_; }

    Vector3 coordinates_of(SkyPosition place) const;
    /// On equatorial axes.
    Vector3 vector_of(const Vector3& coordinates) const;
    SkyPosition place_of(const Vector3& coordinates) const;
    bool contains(const Vector3& coordinates) const;
    /// A place in the region, from two numbers in [0, 1). Equal areas are equally likely, but for thin regions.
    SkyPosition draw(double first, double second) const;

private:
    SkyRegion region_;
    PrincipalAxes metric_;
    Vector3 low_{}, extent_{};
};

using SkyCell = std::array<std::int32_t, 3>;

/// Equal cells that fill a frame's box.
class SkyCells {
public:
    SkyCells(const SkyFrame& frame, const SkyCell& counts);

    const SkyCell& counts() const { return counts_; }
    const Vector3& steps() const { return steps_; }
    SkyCell cell_of(const Vector3& coordinates) const;
    Vector3 centre_of(const SkyCell& cell) const;
    /// The point of the sphere in a cell that is nearest to its centre, if the sphere passes through it.
    std::optional<Vector3> point_in(const SkyCell& cell) const;
    /// The cells from `first` to before `end` that the region's edge passes through, and a few beside it.
    std::set<SkyCell> edge_cells(const SkyCell& first, const SkyCell& end) const;
    /// Appends those cells from `first` to before `end` that the region passes through, in order.
    void list(const SkyCell& first, const SkyCell& end, const std::set<SkyCell>& edge,
              std::vector<SkyCell>& cells) const;

private:
    /// It keeps `margin` from each face, or 0.5% of a step if that is less.
    std::optional<Vector3> point_within(const SkyCell& cell, double margin) const;

    void trace(SkyPosition from, SkyPosition to, const SkyCell& first, const SkyCell& end,
               std::set<SkyCell>& cells) const;

    const SkyFrame* frame_;
    SkyCell counts_;
    Vector3 steps_{};
};

/// The numbered boxes of one region and their points. It stores little, however many they are.
class SkyCover {
public:
    /// Each of the `boxes` along each axis has `cells_per_box` cells.
    SkyCover(const SkyFrame& frame, const SkyCell& boxes, const SkyCell& cells_per_box);

    const SkyCells& boxes() const { return boxes_; }
    const SkyCells& cells() const { return cells_; }
    const SkyCell& cells_per_box() const { return cells_per_box_; }
    std::uint64_t box_count() const { return firsts_.back(); }
    SkyCell box(std::uint64_t number) const;
    std::optional<std::uint64_t> number_of(const SkyCell& box) const;
    SkyCell box_of(const SkyCell& cell) const;
    std::vector<SkyCell> cells_in(const SkyCell& box) const;

private:
    std::vector<SkyCell> row(std::int32_t index) const;

    SkyCells boxes_, cells_;
    SkyCell cells_per_box_;
    std::set<SkyCell> edge_boxes_;
    std::vector<SkyCell> first_boxes_;   ///< The first of them, or all if they are few
    std::vector<std::uint64_t> firsts_;  ///< Of each row of boxes along the first axis, then the end
};

}  // namespace cwsearch
