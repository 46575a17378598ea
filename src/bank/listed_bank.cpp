#include "bank/listed_bank.hpp"

#include "bank/sorted_keys.hpp"
#include "support/fail.hpp"

namespace cwsearch {

ListedBank::ListedBank(std::span<const Template> templates, const Grid& grid)
    : TemplateBank(grid.time, grid.reference_time) {
    constexpr double most = 5e7;
    auto count = static_cast<double>(templates.size());
    for (const Axis& axis : grid.orbit.of) count *= static_cast<double>(axis.count);
    if (count > most)
        fail(ExitCode::usage, "the list and its orbits make {:.3g} templates, and the limit is {:.0e}. Split the list.",
             count, most);
    const bool orbits_given = grid.orbit.of[0].last() > 0;
    list_.reserve(static_cast<std::size_t>(count));
    for (const Template& point : templates)
        for (std::uint64_t index = 0; index < grid.orbits(); ++index) {
            list_.push_back(point);
            if (orbits_given) list_.back().orbit = grid.orbit_at(index);
        }
    has_own_orbits_ = orbits_given
                          ? grid.has_own_orbits()
                          : std::ranges::any_of(list_, [](const Template& point) { return point.orbit.asini > 0; });
}

TemplateBank::Finder ListedBank::finder() const {
    SortedKeys frequencies(list_.size(), [&](std::uint64_t index) { return reported(index).spins[0]; });
    return [frequencies = std::move(frequencies)](const Template& point) {
        return frequencies.within(point.spins[0], printing_error * point.spins[0]);
    };
}

}  // namespace cwsearch
