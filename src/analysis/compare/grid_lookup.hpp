#pragma once

#include "bank/grid.hpp"

#include <unordered_set>

namespace cwsearch {

/// Finds the numbers of templates from their printed parameters.
class GridLookup {
public:
    explicit GridLookup(const Grid& grid);

    /// The template at `point`, whose spins are at the reference time. Each is given out once, so a point is found
    /// twice only if the grid has it twice.
    std::optional<std::uint64_t> claim(const Template& point);

private:
    std::uint64_t nearest_index(const Template& point, std::uint64_t sky) const;
    bool is_at(std::uint64_t index, const Template& point) const;

    const Grid& grid_;
    /// The frequencies of a list's templates, or the right ascensions of a product's sky, with their numbers. Sorted.
    std::vector<std::pair<double, std::uint64_t>> keys_;
    std::unordered_set<std::uint64_t> claimed_;
};

}  // namespace cwsearch
