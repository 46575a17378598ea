// The parameters that a follow-up refines, and their ranges.
#pragma once

#include "analysis/follow_up/matrix.hpp"
#include "cwsearch/settings.hpp"

#include <span>

namespace cwsearch::following {

/// An offset from a template has these coordinates, in this order:
///   - the spins at the epoch, up to the highest that the search varied;
///   - east and north in the plane that touches the sky there [rad], if the sky position varied;
///   - those that varied of asini, the period, the time of the ascending node, e cos(argp) and e sin(argp).
class Space {
public:
    /// The ranges are the search's, widened to hold the candidates, whose spins hold at `reference_time`.
    Space(const SearchSettings& search, std::span<const Template> candidates, GpsTime reference_time, TimeSpan data,
          double segment_seconds);

    GpsTime epoch() const { return epoch_; }
    std::size_t size() const { return prior_.size; }
    std::size_t spins() const { return spins_; }
    bool has_sky() const { return has_sky_; }
    std::size_t first_of_orbit() const { return spins_ + (has_sky_ ? 2 : 0); }

    /// As quadratic forms: how far from its candidate a signal may lie, and the sides of the box that was searched.
    const Matrix& prior() const { return prior_; }
    const Matrix& searched() const { return searched_; }

    /// How far a sky offset lies below the plane that touches the sky. Phase is linear in that, and in the offset.
    double sag(const Vector& offset) const;
    /// The spins change by `spins_per_sag` times the sag too.
    Template moved(Template point, const Vector& offset, const Spins& spins_per_sag = {}) const;
    Vector offset_of(const Template& point, const Template& origin, const Spins& spins_per_sag = {}) const;
    /// A step in a coordinate of the orbit that moves the source by about a thousandth of the orbit's size.
    double small_step(const Orbit& orbit, std::size_t axis) const;

private:
    void add_axis(double searched_width, double prior_width);

    GpsTime epoch_;
    double span_seconds_;
    std::size_t spins_ = 1;
    bool has_sky_ = false;
    std::vector<std::size_t> orbit_axes_;
    Matrix prior_, searched_;
};

/// East, north, and towards the source.
std::array<std::array<double, 3>, 3> sky_axes(SkyPosition sky);

}  // namespace cwsearch::following
