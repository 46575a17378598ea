// A search cut into slices and chunks. It depends on the search's options and the data alone.
#pragma once

#include "cwsearch/run_settings.hpp"
#include "cwsearch/settings.hpp"
#include "plan/tiling.hpp"

namespace cwsearch {

struct PlanSettings : MethodSettings {
    Ranking ranking;
};

/// A run of frequencies whose SFT bins are loaded together, which keeps host memory bounded in a wide search.
struct Slice {
    /// Frequencies of a product grid, or places in `Plan::list_order`.
    std::int64_t first = 0;
    std::int64_t count = 0;
    std::size_t toplist_band = 0;
    std::uint64_t first_chunk = 0;
    std::uint64_t chunks = 0;
};

/// The SFT bins of a slice.
struct SliceBins {
    /// For each SFT, the bins that signals cross.
    std::vector<BinRange> crossed;
    /// Stored on each side of those, where the data have them.
    int reach = 0;
    int bins_per_sft = 0;
};

/// Part of a product grid: the unit of scheduling, progress, checkpoints, fallback and sharding.
struct Chunk {
    Grid::Point first;
    std::array<std::int64_t, 3> cells;
    std::array<std::int64_t, 2> fine;
    std::int64_t bins;
};

class Plan {
public:
    Plan(Observation observation, Grid grid, PlanSettings settings);

    const Observation& observation() const { return observation_; }
    const Grid& grid() const { return grid_; }
    const PlanSettings& settings() const { return settings_; }
    const Ranking& ranking() const { return settings_.ranking; }
    const MotionLimits& motion() const { return limits_; }
    const Tiling& tiling() const { return tiling_; }
    const Shape& shape() const { return tiling_.shape; }
    int recalc_half_width() const { return direct_half_width(settings_.least_recalc_terms); }
    /// A rough estimate, for one core.
    double recalc_seconds() const;

    const std::vector<Slice>& slices() const { return slices_; }
    std::size_t toplist_bands() const { return slices_.back().toplist_band + 1; }
    std::uint64_t chunks() const { return slices_.back().first_chunk + slices_.back().chunks; }
    /// As [first, end). They are in order of slice, so a share needs only part of the band.
    std::pair<std::uint64_t, std::uint64_t> chunks_of(Share share) const;
    std::span<const Slice> slices_of(Share share) const;
    std::size_t slice_of_template(std::uint64_t index) const;
    SliceBins bins_of(const Slice& slice) const;

    /// A chunk of a plan that resamples.
    Chunk chunk(const Slice& slice, std::uint64_t index) const;
    /// Of the one that holds a template.
    std::uint64_t chunk_number_of(std::uint64_t index) const;
    /// The templates of a chunk of a direct plan.
    std::vector<std::uint64_t> templates_of(const Slice& slice, std::uint64_t index) const;

private:
    void lay_slices(std::int64_t band_bins);
    void find_doppler_shifts();
    double most_recalculated(std::size_t bands) const;
    SpinBox spins_of(const Slice& slice) const;
    std::int64_t direct_chunk_size() const;

    Observation observation_;
    Grid grid_;
    PlanSettings settings_;
    MotionLimits limits_;
    Tiling tiling_;
    std::vector<Slice> slices_;
    /// The templates of a list by slice, and within one by sky position and orbit.
    std::vector<std::uint64_t> list_order_;
    std::vector<std::uint32_t> list_slices_;
    /// The least and greatest d tau / dt - 1 of each SFT.
    std::vector<std::pair<double, double>> rates_;
};

}  // namespace cwsearch
