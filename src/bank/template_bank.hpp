// The templates of a search, and their indices.
#pragma once

#include "physics/spins.hpp"
#include "support/fingerprint.hpp"

#include <functional>
#include <vector>

namespace cwsearch {

struct Axis {
    double first = 0;
    double step = 0;
    std::int64_t count = 1;

    double at(double index) const { return first + index * step; }
    double last() const { return at(static_cast<double>(count - 1)); }
};

/// Templates that have consecutive indices and differ only in frequency.
struct TemplateBox {
    std::uint64_t first = 0;
    Template corner;  ///< The first of them
    Axis frequency;

    std::uint64_t end() const { return first + frequency.count; }
};

/// How far a template may lie from its row in a result: relatively, as files hold 13 digits or more, and in the sky,
/// which other machines may lay a little differently [rad].
inline constexpr double printing_error = 1e-12;
inline constexpr double sky_tolerance = 1e-10;

/// A grid, a list or any other set of templates. Any thread may use it.
class TemplateBank {
public:
    /// Gives a few indices, among them those of all templates at a point whose spins are at the reference time.
    using Finder = std::function<std::vector<std::uint64_t>(const Template&)>;

    TemplateBank(GpsTime laid_at, GpsTime reported_at) : time(laid_at), reference_time(reported_at) {}
    virtual ~TemplateBank() = default;

    GpsTime time;            ///< At which the bank is laid
    GpsTime reference_time;  ///< At which results are given

    /// The number of templates. It may be an estimate if the indices have gaps.
    virtual double size() const = 0;
    /// The same as a whole number, once a plan has shown that it fits.
    virtual std::uint64_t templates() const { return static_cast<std::uint64_t>(size()); }
    /// Every index is below it.
    virtual std::uint64_t index_bound() const { return templates(); }
    /// Whether some indices below the bound may belong to no template.
    bool has_gaps() const { return index_bound() != templates(); }
    /// Whether this is a template's index. It may be any number at all.
    virtual bool holds(std::uint64_t index) const { return index < index_bound(); }

    /// With its spins at `time`.
    virtual Template at(std::uint64_t index) const = 0;
    /// With its spins at `reference_time`.
    Template reported(std::uint64_t index) const;
    /// The box that holds an index, or the next after a gap. Past the last, its `first` is `index_bound()`.
    virtual TemplateBox box_from(std::uint64_t index) const;
    /// False if the templates have no orbit, or all have the one that the settings give.
    virtual bool has_own_orbits() const = 0;

    /// The order of a coherent search's rows, as a permutation of the indices, and its inverse. ComputeFstatistic_v2
    /// may run through orbits faster than through frequencies.
    virtual std::uint64_t place_of(std::uint64_t index, bool /*orbits_fastest*/) const { return index; }
    virtual std::uint64_t index_at(std::uint64_t place, bool /*orbits_fastest*/) const { return place; }

    /// It refers to the bank, and may take a while to make.
    virtual Finder finder() const = 0;
    /// Adds all that decides the templates and their indices. It must be the same on every machine.
    virtual void hash(Fingerprint& print) const = 0;

protected:
    TemplateBank(const TemplateBank&) = default;
    TemplateBank& operator=(const TemplateBank&) = default;
};

}  // namespace cwsearch
