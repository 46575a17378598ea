#include "backend/lattice_job.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

std::uint64_t LatticeBands::of(const CwLattice& lattice, std::uint64_t offset) const {
    if (count == 1) return 0;
    // Explicit rounding gives every caller the same band.
    double place = std::fma(static_cast<double>(offset % lattice.strides[0]), per_bin, first);
    for (std::size_t axis = 0; axis < per_member.size(); ++axis) {
        const std::uint64_t member = offset / lattice.strides[axis] % (1U << lattice.cell_bits[axis]);
        place = std::fma(static_cast<double>(member), per_member[axis], place);
    }
    return static_cast<std::uint64_t>(std::clamp(place, 0.0, static_cast<double>(count - 1)));
}

BandRun LatticeBands::run(const CwLattice& lattice, std::uint64_t first_bin, std::uint64_t end_bin) const {
    std::uint64_t lowest = first_bin, highest = end_bin - 1;
    for (std::size_t axis = 0; axis < per_member.size(); ++axis)
        (per_member[axis] > 0 ? highest : lowest) += lattice.strides[axis] * ((1U << lattice.cell_bits[axis]) - 1);
    return {of(lattice, lowest), of(lattice, highest) + 1};
}

std::vector<CwGroup> LatticeJob::groups_for_piece(int bins) const {
    std::vector<CwGroup> cut = groups;
    for (CwGroup& group : cut) {
        group.length -= spared_bytes(sizes, bins);
        group.first_byte -= group.first_node * spared_bytes(sizes, bins);
    }
    return cut;
}

}  // namespace cwsearch
