// The work that a back end is given: plain numbers in single precision or fixed point, prepared by the plan.
#pragma once

#include "backend/lattice_job.hpp"
#include "backend/sft_data.hpp"
#include "backend/toplist/band_toplists.hpp"
#include "backend/toplist/two_f_summary.hpp"
#include "kernels/shifts.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace cwsearch {

/// Upper limits on the jobs of one search, from which a back end sizes its memory.
struct Shape {
    CwGeometry geometry{};  ///< `long_length` is 0 if the search uses only the direct method
    int segments = 0;
    int sfts = 0;
    int sfts_in_a_segment = 0;
    int bins_per_sft = 0;

    int cells = 0;
    int fine_points = 0;
    /// Of a grid: a job's frequencies, and the bins that a row has beyond them.
    int bins = 0, row_spread = 0;
    int blocks = 0;
    int knots = 0;
    int spectra = 0;
    int tasks = 0;
    int toplist_bands = 1;
    /// Of a metric bank. Others have no groups.
    CwLattice lattice{};
    int links = 0;
    /// A library may choose its algorithm by the batch size, so the plan fixes both batches.
    int segments_per_transform = 0;
    int blocks_per_transform = 0;

    int direct_templates = 0;

    bool has_lattice() const { return lattice.groups > 0; }
    /// Of the largest SftData, without gains.
    std::uint64_t data_bytes() const { return (sizeof(CwComplex) + sizeof(CwVariance)) * sfts * bins_per_sft; }
};
static_assert(std::has_unique_object_representations_v<Shape>,
              "its bytes are hashed and compared, so it has no padding");

/// Nearby cells of one sky position, over one sub-band, by resampling.
struct Job {
    /// Template (cell, i1, i2, bin) has the index first_indices[cell] + i1 stride1 + i2 stride2 + bin.
    struct FineGrid {
        int count1 = 1, count2 = 1, bins = 1;
        std::uint64_t stride1 = 0, stride2 = 0;
        /// The bins in a toplist band, and those of the job's first band that lie below its bin 0.
        int band_bins = std::numeric_limits<int>::max();
        int band_offset = 0;

        /// Counted from the job's first.
        int band_of_bin(int bin) const { return (band_offset + bin) / band_bins; }
    };

    /// Of each SFT. Jobs of one sky position and orbit share them, and so they travel only when they change.
    std::shared_ptr<const std::vector<CwArrival>> arrivals;
    std::vector<CwSegment> segments;
    std::vector<CwSpectrum> spectra;  ///< In order of cell and segment
    std::vector<std::uint64_t> first_indices;
    FineGrid fine;
    LatticeJob lattice;  ///< If it has groups, it stands in place of the fine grid, but for its `bins`

    Ranking ranking;
    /// The toplist bands that its templates lie in, and the thresholds of each.
    BandRun bands;
    std::vector<Thresholds> thresholds;
    bool exhaustive = false;
    /// A sample, for a check of the device. Its rows of 2F are returned.
    bool wants_rows = false;
    SummarySettings summary;

    void open_bands(BandRun run) {
        bands = run;
        thresholds.assign(run.size(), ranking.open_thresholds());
    }

    int cells() const { return static_cast<int>(first_indices.size()); }
    int segment_count() const { return static_cast<int>(segments.size()); }
    int knots() const { return segments.back().first_knot + segments.back().knots; }
    bool has_lattice() const { return !lattice.groups.empty(); }
    int bins_of(int cell) const {
        return has_lattice()
                   ? static_cast<int>(std::min<std::uint64_t>(fine.bins, lattice.end_index - first_indices[cell]))
                   : fine.bins;
    }
    BandRun bands_of_tile(int cell) const {
        return lattice.bands_of(first_indices[cell], first_indices[cell] + bins_of(cell));
    }
    bool needs_rows_on_host() const { return wants_rows || summary.wanted(); }

    /// For each fine point and segment, where its bin 0 lies in a cell's rows.
    std::vector<int> shifts(int row_stride) const {
        std::vector<int> table(segments.size() * fine.count1 * fine.count2);
        auto entry = table.begin();
        for (int fine1 = 0; fine1 < fine.count1; ++fine1)
            for (int fine2 = 0; fine2 < fine.count2; ++fine2)
                for (int segment = 0; segment < segment_count(); ++segment)
                    *entry++ = segment * row_stride + cw_shift(&segments[segment], fine1, fine2);
        return table;
    }

    /// Those that interleave to make one row.
    std::span<const CwSpectrum> spectra_of(int cell, int segment) const {
        const auto row_of = [](const CwSpectrum& spectrum) { return std::pair(spectrum.cell, spectrum.segment); };
        const std::pair row(cell, segment);
        return {std::ranges::lower_bound(spectra, row, {}, row_of), std::ranges::upper_bound(spectra, row, {}, row_of)};
    }

    void keep_only_cell(int cell) {
        std::erase_if(spectra, [&](const CwSpectrum& spectrum) { return spectrum.cell != cell; });
        for (CwSpectrum& spectrum : spectra) spectrum.cell = 0;
        first_indices = {first_indices[cell]};
    }

    template <class Archive> void fields(Archive& archive) {
        archive(segments, spectra, first_indices, fine, lattice, ranking, bands, thresholds, exhaustive, wants_rows,
                summary);
    }
};

struct JobResult {
    CandidateLists lists;  ///< Of all bands together
    /// If wanted: 2F by cell, channel, segment and bin, `row_stride` a row. Only a segment's `row_length` is defined.
    std::vector<float> rows;
    TwoFSummary summary;

    template <class Archive> void fields(Archive& archive) { archive(lists, rows, summary); }
};

/// The blocks [first, end) of its segment that a spectrum draws on.
inline std::pair<int, int> blocks_of(const CwGeometry& geometry, const CwSpectrum& spectrum) {
    return {cw_first_block(geometry, spectrum), cw_end_block(geometry, spectrum)};
}

}  // namespace cwsearch
