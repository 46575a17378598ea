// How the templates of a metric bank sum a job's rows.
#pragma once

#include "backend/bundle_choice.hpp"
#include "backend/toplist/band_toplists.hpp"

namespace cwsearch {

/// The toplist bands of a chunk's templates. Frequencies are in widths of a band, from the lower edge of band 0.
struct LatticeBands {
    double first = 0;  ///< Of the chunk's first template
    double per_bin = 0;
    std::array<double, 2> per_member{};  ///< For each step in f1dot and f2dot within a cell
    std::uint64_t count = 1;

    /// `offset` is a template's index less that of the chunk's first.
    std::uint64_t of(const CwLattice& lattice, std::uint64_t offset) const;
    /// Those that the frequencies [first_bin, end_bin) of any line lie in.
    BandRun run(const CwLattice& lattice, std::uint64_t first_bin, std::uint64_t end_bin) const;
};

/// A GPU that is short of memory takes a tile in pieces of frequency, down to so many bytes of each node's row.
inline constexpr int least_piece_bytes = 512;

/// What each node's row can spare, if it serves only `bins` frequencies of a tile at a time.
inline int spared_bytes(const CwLattice& sizes, int bins) {
    return (std::max(sizes.tile_bins - bins, 0) << sizes.oversampling_bits) / CW_NODE_ALIGNMENT * CW_NODE_ALIGNMENT;
}

/// Each of such a job's cells is a tile of frequencies.
struct LatticeJob {
    CwLattice sizes{};
    std::vector<CwGroup> groups;
    std::vector<int> links;
    std::vector<CwPlace> places;               ///< By sky point and group
    std::vector<std::uint64_t> point_offsets;  ///< What each sky point adds to a template's index
    std::uint64_t first_index = 0;             ///< Of the chunk
    std::uint64_t end_index = 0;               ///< Of the first line, whose last tile may not be full
    LatticeBands bands;
    std::vector<BundleOption> bundles;

    /// With rows that serve only `bins` frequencies.
    std::vector<CwGroup> groups_for_piece(int bins) const;
    std::uint64_t band_of(std::uint64_t index) const { return bands.of(sizes, index - first_index); }
    /// Of the templates of any line whose counterparts in the first line have the indices [first, end).
    BandRun bands_of(std::uint64_t first, std::uint64_t end) const {
        return bands.run(sizes, first - first_index, end - first_index);
    }

    template <class Archive> void fields(Archive& archive) {
        archive(sizes, groups, links, places, point_offsets, first_index, end_index, bands, bundles);
    }
};

}  // namespace cwsearch
