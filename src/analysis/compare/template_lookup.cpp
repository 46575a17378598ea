#include "analysis/compare/template_lookup.hpp"

#include <cmath>

namespace cwsearch {

bool TemplateLookup::is_at(std::uint64_t index, const Template& point) const {
    const Template found = bank_.reported(index);
    const auto near = [](double a, double b) { return std::abs(a - b) <= printing_error * std::abs(a); };
    const Orbit &orbit = found.orbit, &given = point.orbit;
    // `coherent` does not print a single orbit.
    const bool same_orbit =
        (!bank_.has_own_orbits() && given == Orbit{}) ||
        (near(orbit.asini, given.asini) && near(orbit.period, given.period) &&
         near(orbit.periapsis_argument, given.periapsis_argument) && near(orbit.eccentricity, given.eccentricity) &&
         std::abs(orbit.periapsis_time - given.periapsis_time) <= 2e-6);
    return same_orbit && std::ranges::equal(found.spins, point.spins, near) &&
           std::abs(found.sky.alpha - point.sky.alpha) <= sky_tolerance &&
           std::abs(found.sky.delta - point.sky.delta) <= sky_tolerance;
}

std::optional<std::uint64_t> TemplateLookup::claim(const Template& point) {
    for (const std::uint64_t index : find_(point))
        if (bank_.holds(index) && is_at(index, point) && claimed_.insert(index).second) return index;
    return std::nullopt;
}

}  // namespace cwsearch
