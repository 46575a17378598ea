#include "backend/cpu/cpu_selector.hpp"

#include "backend/cpu/lattice_selector.hpp"
#include "backend/cpu/loops.hpp"

#include <algorithm>

namespace cwsearch::cpu {

namespace {

/// Few enough that a tile's pooled rows stay in the second-level cache.
constexpr int tile_bins = 2048;

}  // namespace

int Selector::tiles(const Job& job) { return (job.fine.bins + tile_bins - 1) / tile_bins; }

BandRun Selector::bands_of(const Job& job, int tile) {
    const int last_bin = std::min((tile + 1) * tile_bins, job.fine.bins) - 1;
    return {job.bands.first + job.fine.band_of_bin(tile * tile_bins),
            job.bands.first + job.fine.band_of_bin(last_bin) + 1};
}

std::uint64_t Selector::bytes(const Shape& shape) {
    const std::uint64_t row = std::min(shape.geometry.row_stride, 3 * tile_bins / 2);
    const std::uint64_t codes = 2 * row * Sweep::most_bounds(shape.geometry.channels);
    // The offsets of all levels come to three times the shifts.
    return shape.segments * (sizeof(CwCode) * codes + 4 * sizeof(int) * shape.fine_points);
}

void Selector::begin(const Job& job) {
    job_ = &job;
    const int longest = std::ranges::max(job.segments, {}, &CwSegment::row_length).row_length;
    const int spread = longest - job.fine.bins;
    pooled_stride_ = (std::min(tile_bins, job.fine.bins) + spread + CW_MAX_POOL_WIDTH + 128) / 32 * 32;
    shifts_ = job.shifts(row_stride_);
    ladder_ = bundle_ladder(job);
    offsets_.assign(ladder_.size(), {});
    const std::size_t rows = 2 * (Sweep::most_bounds(job.ranking.channels) * job.segments.size() + 1);
    pooled_.resize(rows * pooled_stride_ + overread);
    scratch_.resize(2 * static_cast<std::size_t>(pooled_stride_));
}

const std::vector<int>& Selector::offsets_of(std::size_t level) {
    std::vector<int>& offsets = offsets_[level];
    if (!offsets.empty()) return offsets;
    const CwLevel& bundles = ladder_[level];
    offsets.reserve(job_->segments.size() * cw_bundles(bundles));
    for (int bundle1 = 0; bundle1 < bundles.bundles1; ++bundle1)
        for (int bundle2 = 0; bundle2 < bundles.bundles2; ++bundle2)
            for (int segment = 0; segment < job_->segment_count(); ++segment)
                offsets.push_back(2 * segment * pooled_stride_ + cw_pooled_offset(&job_->segments[segment], bundles,
                                                                                  bundle1, bundle2, pooled_stride_));
    return offsets;
}

void Selector::select(int cell, int tile, const float* rows, Tuners& tuners, BandToplists& toplists) {
    const Job& job = *job_;
    const int first = tile * tile_bins;
    const BandRun bands = bands_of(job, tile);
    tile_toplists_.clear();
    for (std::uint64_t band = bands.first; band < bands.end; ++band) tile_toplists_.push_back(&toplists[band]);
    for (const Sweep& sweep : Sweep::for_job(job, toplists.least_thresholds(bands))) {
        ScreenTuner& tuner = tuners[sweep.slot()];
        const std::size_t level = tuner.level(ladder_);
        tuner.observe(sweep_tile({job, ladder_[level], offsets_of(level), shifts_,
                                  std::span(sweep.bounds()).first(tuner.bounds(sweep)), sweep.lists(), rows + first,
                                  row_stride_, std::min(tile_bins, job.fine.bins - first),
                                  job.first_indices[cell] + first, pooled_.data(), scratch_.data(), pooled_stride_,
                                  (job.fine.band_offset + first) % job.fine.band_bins, tile_toplists_}));
    }
}

CandidateLists select_from_rows(const Job& job, const CwGeometry& geometry, std::vector<float> rows) {
    BandToplists selected(job.ranking);
    selected.raise(job.bands.first, job.thresholds);
    rows.resize(rows.size() + overread);
    if (job.has_lattice()) {
        LatticeSelector(1, [](std::size_t count, const auto& task) {
            for (std::size_t item = 0; item < count; ++item) task(item, 0);
        }).select(job, 0, rows.data(), std::ptrdiff_t{job.segment_count()} * geometry.row_stride, selected);
        return selected.take_members();
    }
    Selector selector(geometry.row_stride);
    selector.begin(job);
    Selector::Tuners tuners;
    const std::size_t cell_values = job.segments.size() * geometry.channels * geometry.row_stride;
    for (int cell = 0; cell < job.cells(); ++cell)
        for (int tile = 0; tile < Selector::tiles(job); ++tile)
            selector.select(cell, tile, &rows[cell * cell_values], tuners, selected);
    return selected.take_members();
}

}  // namespace cwsearch::cpu
