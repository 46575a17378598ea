#include "backend/gpu/gpu_lattice_selector.hpp"

#include <cmath>
#include <deque>

namespace cwsearch {

void GpuLatticeSelector::select(const Job& job, int first_cell, int end_cell, BandToplists& toplists) {
    if (job.lattice.sizes.points == 0) {
        workspace_.finish();
        return;
    }
    job_ = &job;
    toplists_ = &toplists;
    const std::int64_t cell_values =
        std::int64_t{job.ranking.channels} * job.segment_count() * workspace_.shape().geometry.row_stride;
    const int piece_bins = workspace_.layout().piece_bins;
    std::vector<Piece> pieces;
    for (int cell = first_cell; cell < end_cell; ++cell)
        for (int first = 0; first < job.bins_of(cell); first += piece_bins) {
            const int bins = std::min(piece_bins, job.bins_of(cell) - first),
                      skipped = first << job.lattice.sizes.oversampling_bits;
            const std::uint64_t index = job.first_indices[cell] + first;
            pieces.push_back({bins, skipped, index, (cell - first_cell) * cell_values + skipped,
                              job.lattice.bands_of(index, index + bins)});
        }
    for (std::span<const Piece> rest = pieces; !rest.empty();) {
        const std::size_t done = is_calm_ ? run_together(rest) : 0;
        if (done == 0) run_alone(rest.front());
        rest = rest.subspan(std::max<std::size_t>(done, 1));
    }
}

std::vector<LatticeSweep> GpuLatticeSelector::sweeps_of(const Piece& piece) const {
    std::vector<LatticeSweep> sweeps;
    for (const Sweep& bounds : Sweep::for_job(*job_, toplists_->least_thresholds(piece.bands)))
        sweeps.emplace_back(*job_, bounds, tunings_[bounds.slot()], workspace_.layout().pooled_sets);
    return sweeps;
}

GpuLatticeSelector::Range GpuLatticeSelector::whole_range(const LatticeSweep& sweep) const {
    return {{{0, cw_bundle_lines(job_->lattice.sizes, sweep.shape())},
             {part_.first_bin >> sweep.shape().bits[2], groups_for(part_.end_bin, 1 << sweep.shape().bits[2])}}};
}

void GpuLatticeSelector::learn_from(const LatticeSweep& sweep) {
    // A sample says nothing about the search's own jobs, so it must not steer them.
    if (!job_->wants_rows) tunings_[sweep.lists().front()] = sweep.tuning();
}

void GpuLatticeSelector::take_up(const Piece& piece) {
    piece_ = piece;
    part_ = {piece.bands, 0, piece.bins};
}

std::vector<BandPart> GpuLatticeSelector::parts_for(const LatticeSweep& sweep) const {
    return alike_parts(*job_, piece_.first_index, part_, sweep.lists(), *toplists_);
}

void GpuLatticeSelector::run_alone(const Piece& piece) {
    is_calm_ = !job_->wants_rows;
    for (LatticeSweep& sweep : sweeps_of(piece)) {
        take_up(piece);
        run(sweep);
        learn_from(sweep);
    }
}

std::size_t GpuLatticeSelector::run_together(std::span<const Piece> pieces) {
    constexpr std::size_t most_pieces = 16;
    std::deque<LatticeSweep> sweeps;
    std::size_t count = 0;
    for (; count < std::min(pieces.size(), most_pieces) && toplists_->open_bands(pieces[count].bands) == 0; ++count) {
        take_up(pieces[count]);
        const std::vector<LatticeSweep> own = sweeps_of(piece_);
        if (std::ranges::any_of(own, [&](const LatticeSweep& sweep) {
                return size_of(whole_range(sweep)) > launch_size_.work() || parts_for(sweep).size() > 1;
            }))
            break;
        for (const LatticeSweep& sweep : own) {
            encode(sweep);
            launch(sweeps.emplace_back(sweep), whole_range(sweep));
        }
    }
    if (count == 0) return 0;
    workspace_.finish();
    is_calm_ = store_.collect(*toplists_, job_->ranking);
    if (!is_calm_) {
        for (const Piece& piece : pieces.first(count)) run_alone(piece);
        return count;
    }
    for (const LatticeSweep& sweep : sweeps) learn_from(sweep);
    is_calm_ = std::ranges::none_of(sweeps, &LatticeSweep::is_stale);
    return count;
}

CwTileArguments GpuLatticeSelector::tile_for(const LatticeSweep& sweep) const {
    const CwLattice& sizes = job_->lattice.sizes;
    return {sizes, sweep.shape(), workspace_.layout().lattice_places, first_node_byte(sizes),
            node_byte_stride(sizes, workspace_.layout().piece_bins)};
}

void GpuLatticeSelector::encode(const LatticeSweep& sweep) {
    using enum DeviceLayout::Buffer;
    const LatticeJob& tables = job_->lattice;
    const int strips = groups_for(std::ranges::max(tables.groups, {}, &CwGroup::length).length -
                                      spared_bytes(tables.sizes, workspace_.layout().piece_bins),
                                  workspace_.group_size() * CW_POOL_VALUES);
    const CwTileArguments tile = tile_for(sweep);
    if (tile.first_byte + 2 * sweep.codings().size() * tile.byte_stride > workspace_.layout().bytes[pooled])
        throw std::logic_error("a job is larger than its plan allows");
    workspace_.begin(EngineUsage::select);
    for (int bound = 0; const CwNodeCoding& coding : sweep.codings()) {
        workspace_.launch(Kernel::encode_rows, groups_for(tables.sizes.values, workspace_.group_size()),
                          CwRowArguments{piece_.first_value, job_->ranking.statistics, sweep.bound(bound),
                                         job_->ranking.channels,
                                         job_->segment_count() * workspace_.shape().geometry.row_stride,
                                         tables.sizes.values - piece_.skipped_values},
                          rows, pooled);
        workspace_.launch(Kernel::sum_nodes, std::size_t(tables.sizes.nodes) * strips,
                          CwNodeArguments{tile, coding, bound++, strips}, segments, pooled);
    }
}

void GpuLatticeSelector::run(LatticeSweep& sweep) {
    std::vector<Range> waiting{whole_range(sweep)};
    // Empty lists take every template, so they are filled by a few lines, and then by more and more.
    const bool is_filling = toplists_->open_bands(piece_.bands) > 0;
    const CwBundleShape shape = sweep.shape();
    while (is_filling && length_of(waiting.back()[0]) > 1 &&
           std::ldexp(size_of(waiting.back()), shape.bits[0] + shape.bits[1] + shape.bits[2]) >
               workspace_.layout().survivor_capacity) {
        Range first = waiting.back();
        first[0].second = waiting.back()[0].first = groups_for(first[0].second, 8);
        waiting.push_back(first);
    }
    screen(sweep, std::move(waiting), is_filling, is_filling);
}

bool GpuLatticeSelector::screen_in_parts(LatticeSweep& sweep, const std::vector<Range>& waiting) {
    const std::vector<BandPart> parts = parts_for(sweep);
    if (parts.size() == 1) return false;
    const LatticeSweep whole = sweep;
    for (const BandPart& part : parts) {
        part_ = part;
        const Thresholds least = toplists_->least_thresholds(part.bands);
        sweep = whole;
        sweep.renew_codes(least, least);
        const auto [first, end] = whole_range(sweep)[1];
        std::vector<Range> own;
        for (Range range : waiting) {
            range[1] = {std::max(range[1].first, first), std::min(range[1].second, end)};
            if (length_of(range[1]) > 0) own.push_back(range);
        }
        screen(sweep, std::move(own), toplists_->open_bands(part.bands) > 0, true);
    }
    return true;
}

void GpuLatticeSelector::screen(LatticeSweep& sweep, std::vector<Range> waiting, bool is_filling, bool has_begun) {
    if (waiting.empty() || screen_in_parts(sweep, waiting)) return;
    encode(sweep);
    while (!waiting.empty()) {
        const Range range = waiting.back();
        waiting.pop_back();
        sweep.tighten(toplists_->least_thresholds(part_.bands));
        const bool is_tried = size_of(range) <= launch_size_.work();
        const bool is_done = is_tried && try_range(sweep, range);
        has_begun = has_begun || is_done;
        if (!is_done) split_onto(waiting, range);
        if (!(is_done ? sweep.is_stale() || is_filling : is_tried)) continue;
        is_calm_ = false;
        if (waiting.empty() || screen_in_parts(sweep, waiting)) break;
        const Thresholds least = toplists_->least_thresholds(part_.bands);
        if (!has_begun && sweep.codings().size() == 1 && sweep.tuning().all_bounds) {
            has_begun = true;
            sweep.renew(least, least);
            waiting = {whole_range(sweep)};
        } else {
            // What is left is counted in bundles, so they keep their shape.
            sweep.renew_codes(least, least);
        }
        encode(sweep);
    }
}

int GpuLatticeSelector::upload_thresholds() {
    const int share =
        piece_.bands.size() == 1 ? piece_.bins : groups_for(piece_.bins, DeviceLayout::lattice_thresholds);
    std::vector<Thresholds> thresholds;
    for (int bin = 0; bin < piece_.bins; bin += share)
        thresholds.push_back(toplists_->least_thresholds(
            job_->lattice.bands_of(piece_.first_index + bin, piece_.first_index + std::min(bin + share, piece_.bins))));
    workspace_[DeviceLayout::band_thresholds].write(thresholds);
    return share;
}

void GpuLatticeSelector::launch(LatticeSweep& sweep, const Range& range) {
    using enum DeviceLayout::Buffer;
    const auto& [lines, positions] = range;
    const CwBundleShape shape = sweep.shape();
    const int strips = groups_for(length_of(positions), CW_SCREEN_STRIP(CW_STRIP_LANES(workspace_.group_size())));
    const int groups = groups_for(length_of(lines), CW_SCREEN_LINES) * strips;
    // It shares no factor with a likely number of strips.
    const int counted_groups = groups > 4096 ? 17 : 1;
    // Where a line begins, the first bound alone lets a launch take a hundred times as long. It then gives up.
    constexpr int bearable_sums = 1 << 22;
    const bool has_spare_bounds = sweep.codings().size() == 1 && workspace_.layout().pooled_sets > 1;
    const int most_summed = has_spare_bounds ? bearable_sums / counted_groups : std::numeric_limits<int>::max();
    const auto observe = [&sweep, range, counted_groups](const CwCounts& counts) {
        sweep.observe({size_of(range), 1.0 * counted_groups * counts.passes, 1.0 * counted_groups * counts.first_passes,
                       1.0 * counted_groups * counts.summed});
    };
    const auto band_of = [&tables = job_->lattice, bands = piece_.bands](std::uint64_t index) {
        return std::clamp(tables.band_of(index), bands.first, bands.end - 1);
    };
    CwLatticeArguments arguments{
        .tile = tile_for(sweep),
        .first_index = piece_.first_index,
        .first_value = piece_.first_value,
        .statistics = job_->ranking.statistics,
        .channels = job_->ranking.channels,
        .channel_stride = job_->segment_count() * workspace_.shape().geometry.row_stride,
        .threshold_bins = upload_thresholds(),
        .bins = piece_.bins,
        .first_line = lines.first,
        .end_line = lines.second,
        .first_position = positions.first,
        .end_position = positions.second,
        .strips = strips,
        .counted_groups = counted_groups,
        .most_summed = most_summed,
        .capacity = workspace_.layout().survivor_capacity,
        .launch =
            store_.expect({sweep.lists(), std::ldexp(size_of(range), shape.bits[0] + shape.bits[1] + shape.bits[2]),
                           observe, band_of, most_summed, part_})};
    for (; arguments.bounds < std::ssize(sweep.codings()); ++arguments.bounds)
        arguments.limits[arguments.bounds] = sweep.limit(arguments.bounds);
    for (const int list : sweep.lists()) arguments.lists[arguments.list_count++] = list;
    workspace_.launch(Kernel::screen, groups, arguments, segments, rows, pooled, band_thresholds, survivors, outcome);
}

bool GpuLatticeSelector::try_range(LatticeSweep& sweep, const Range& range) {
    workspace_.begin(EngineUsage::select);
    launch(sweep, range);
    const double seconds = workspace_.finish();
    if (!store_.collect(*toplists_, job_->ranking)) return false;
    launch_size_.observe(size_of(range), seconds);
    return true;
}

}  // namespace cwsearch
