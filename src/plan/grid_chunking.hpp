#pragma once

#include "plan/chunking.hpp"

namespace cwsearch {

/// A grid is resampled in boxes, unless it has too few templates for that to pay.
class GridChunking final : public Chunking {
public:
    /// Of one sky position.
    struct Box {
        Grid::Point first;
        OrbitCounts orbits;
        std::array<std::int64_t, 3> cells;
        std::array<std::int64_t, 2> fine;
        std::int64_t bins;
    };

    GridChunking(Grid grid, const Observation& observation, const PlanSettings& settings);

    const Tiling& tiling() const { return tiling_; }
    /// Of a chunk that is resampled.
    Box box_of(const Slice& slice, std::uint64_t chunk) const;

    const Grid& bank() const override { return grid_; }
    std::uint64_t chunk_of(std::uint64_t index) const override;
    std::size_t band_of(std::uint64_t index) const override { return index % grid_.spins[0].count / band_bins_; }
    std::optional<std::uint64_t> templates_in_band(std::size_t band) const override;
    std::vector<std::uint64_t> templates_of(const Slice& slice, std::uint64_t chunk) const override;
    Job job_of(JobBuilder& builder, const Slice& slice, std::uint64_t chunk) const override;
    Job sample_of(JobBuilder& builder, const Slice& slice, std::uint64_t chunk, std::vector<std::size_t>& segments,
                  std::mt19937_64& random) const override;
    TemplateJob template_job(JobBuilder& builder, const Slice& slice, std::uint64_t index) const override;
    std::vector<Template> taken_by(std::uint64_t index, const Observation& observation) const override;
    std::optional<double> mean_mismatch(const Observation& observation) const override;
    Facts description() const override;
    Facts header(const Observation& observation) const override;
    void hash(Fingerprint& print) const override {
        print.add(tiling_.bins, tiling_.orbits, tiling_.cells, tiling_.fine);
    }

private:
    void lay_bands(double width);
    void lay_slices(const Observation& observation);
    double slack_hertz(const Observation& observation) const;
    /// Of the 2F that a point takes from one segment.
    Spins spins_taken(const Grid::Point& point, const Observation& observation, std::size_t segment) const;
    /// Over the given segments, or over all.
    Job job_of_box(JobBuilder& builder, const Box& box, std::span<const std::size_t> segments = {}) const;

    Grid grid_;
    Tiling tiling_;
    std::int64_t band_bins_;  ///< Frequencies in a toplist band
    std::int64_t direct_chunk_size_ = 1;
};

inline std::unique_ptr<Chunking> chunking_of(Grid grid, const Observation& observation, const PlanSettings& settings) {
    return std::make_unique<GridChunking>(std::move(grid), observation, settings);
}

}  // namespace cwsearch
