#include "backend/gpu/gpu_lattice_selector.hpp"

#include <cmath>

namespace cwsearch {

void GpuLatticeSelector::select(const Job& job, int cell, int resident, BandToplists& toplists) {
    if (job.lattice.sizes.points == 0) {
        workspace_.finish();
        return;
    }
    job_ = &job;
    toplists_ = &toplists;
    const std::int64_t cell_values =
        std::int64_t{job.ranking.channels} * job.segment_count() * workspace_.shape().geometry.row_stride;
    const int piece_bins = workspace_.layout().piece_bins;
    for (int first = 0; first < job.bins_of(cell); first += piece_bins) {
        bins_ = std::min(piece_bins, job.bins_of(cell) - first);
        first_index_ = job.first_indices[cell] + first;
        skipped_values_ = first << job.lattice.sizes.oversampling_bits;
        first_value_ = resident * cell_values + skipped_values_;
        bands_ = job.lattice.bands_of(first_index_, first_index_ + bins_);
        for (const Sweep& bounds : Sweep::for_job(job, toplists.least_thresholds(bands_))) {
            LatticeSweep sweep(job, bounds, tunings_[bounds.slot()], workspace_.layout().pooled_sets);
            run(sweep);
            // A sample says nothing about the search's own jobs, so it must not steer them.
            if (!job.wants_rows) tunings_[bounds.slot()] = sweep.tuning();
        }
    }
}

CwTileArguments GpuLatticeSelector::tile_for(const LatticeSweep& sweep) const {
    const CwLattice& sizes = job_->lattice.sizes;
    return {sizes, sweep.shape(), workspace_.layout().lattice_places, first_node_byte(sizes),
            node_byte_stride(sizes, workspace_.layout().piece_bins)};
}

void GpuLatticeSelector::encode(const LatticeSweep& sweep) {
    using enum DeviceLayout::Buffer;
    const LatticeJob& tables = job_->lattice;
    const int pieces = groups_for(std::ranges::max(tables.groups, {}, &CwGroup::length).length -
                                      spared_bytes(tables.sizes, workspace_.layout().piece_bins),
                                  workspace_.group_size() * CW_POOL_VALUES);
    const CwTileArguments tile = tile_for(sweep);
    if (tile.first_byte + 2 * sweep.codings().size() * tile.byte_stride > workspace_.layout().bytes[pooled])
        throw std::logic_error("a job is larger than its plan allows");
    workspace_.begin(EngineUsage::select);
    for (int bound = 0; const CwNodeCoding& coding : sweep.codings()) {
        workspace_.launch(Kernel::encode_rows, groups_for(tables.sizes.values, workspace_.group_size()),
                          CwRowArguments{first_value_, job_->ranking.statistics, sweep.bound(bound),
                                         job_->ranking.channels,
                                         job_->segment_count() * workspace_.shape().geometry.row_stride,
                                         tables.sizes.values - skipped_values_},
                          rows, pooled);
        workspace_.launch(Kernel::sum_nodes, std::size_t(tables.sizes.nodes) * pieces,
                          CwNodeArguments{tile, coding, bound++, pieces}, segments, pooled);
    }
}

void GpuLatticeSelector::run(LatticeSweep& sweep) {
    const CwLattice& sizes = job_->lattice.sizes;
    const int positions = groups_for(bins_, 1 << sweep.shape().bits[2]);
    encode(sweep);
    std::vector<Range> waiting{Range{{{0, cw_bundle_lines(sizes, sweep.shape())}, {0, positions}}}};
    while (!waiting.empty()) {
        const Range range = waiting.back();
        waiting.pop_back();
        sweep.tighten(toplists_->least_thresholds(bands_));
        const bool is_tried = size_of(range) <= launch_size_.bundles();
        const bool is_done = is_tried && try_range(sweep, range);
        if (!is_done) split_onto(waiting, range);
        if (waiting.empty() || !(is_done ? sweep.is_stale() : is_tried)) continue;
        // What is left is counted in bundles, so they keep their shape.
        sweep.renew_codes(toplists_->least_thresholds(bands_));
        encode(sweep);
    }
}

int GpuLatticeSelector::upload_thresholds() {
    const int share = bands_.size() == 1 ? bins_ : groups_for(bins_, DeviceLayout::lattice_thresholds);
    std::vector<Thresholds> thresholds;
    for (int bin = 0; bin < bins_; bin += share)
        thresholds.push_back(toplists_->least_thresholds(
            job_->lattice.bands_of(first_index_ + bin, first_index_ + std::min(bin + share, bins_))));
    workspace_[DeviceLayout::band_thresholds].write(thresholds);
    return share;
}

bool GpuLatticeSelector::try_range(LatticeSweep& sweep, const Range& range) {
    using enum DeviceLayout::Buffer;
    const auto& [lines, positions] = range;
    const CwBundleShape shape = sweep.shape();
    const int strips = groups_for(length_of(positions), CW_SCREEN_STRIP(CW_STRIP_LANES(workspace_.group_size())));
    const int groups = groups_for(length_of(lines), CW_SCREEN_LINES) * strips;
    // It shares no factor with a likely number of strips.
    const int counted_groups = groups > 4096 ? 17 : 1;
    const auto observe = [&](const CwCounts& counts) {
        sweep.observe({size_of(range), 1.0 * counted_groups * counts.passes, 1.0 * counted_groups * counts.first_passes,
                       1.0 * counted_groups * counts.summed});
    };
    const auto band_of = [&](std::uint64_t index) {
        return std::clamp(job_->lattice.band_of(index), bands_.first, bands_.end - 1);
    };
    CwLatticeArguments arguments{
        .tile = tile_for(sweep),
        .first_index = first_index_,
        .first_value = first_value_,
        .statistics = job_->ranking.statistics,
        .channels = job_->ranking.channels,
        .channel_stride = job_->segment_count() * workspace_.shape().geometry.row_stride,
        .threshold_bins = upload_thresholds(),
        .bins = bins_,
        .first_line = lines.first,
        .end_line = lines.second,
        .first_position = positions.first,
        .end_position = positions.second,
        .strips = strips,
        .counted_groups = counted_groups,
        .capacity = workspace_.layout().survivor_capacity,
        .launch =
            store_.expect({sweep.lists(), std::ldexp(size_of(range), shape.bits[0] + shape.bits[1] + shape.bits[2]),
                           observe, band_of})};
    for (; arguments.bounds < std::ssize(sweep.codings()); ++arguments.bounds)
        arguments.limits[arguments.bounds] = sweep.limit(arguments.bounds);
    for (const int list : sweep.lists()) arguments.lists[arguments.list_count++] = list;
    workspace_.begin(EngineUsage::select);
    workspace_.launch(Kernel::screen, groups, arguments, segments, rows, pooled, band_thresholds, survivors, outcome);
    const double seconds = workspace_.finish();
    if (!store_.collect(*toplists_, job_->ranking)) return false;
    launch_size_.observe(size_of(range), seconds);
    return true;
}

}  // namespace cwsearch
