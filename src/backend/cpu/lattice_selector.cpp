#include "backend/cpu/lattice_selector.hpp"

#include "backend/cpu/loops.hpp"

#include <bit>

namespace cwsearch::cpu {

namespace {

std::vector<unsigned> member_shifts(const LatticeJob& tables, CwBundleShape shape) {
    std::vector<unsigned> shifts(std::size_t{CW_MAX_GROUPS} << (shape.bits[0] + shape.bits[1]));
    for (int member = 0; member < 1 << (shape.bits[0] + shape.bits[1]); ++member) {
        const CwLine line = cw_member_line(shape, {}, member);
        for (int group = 0; group < tables.sizes.groups; ++group)
            shifts[member * CW_MAX_GROUPS + group] =
                cw_member_frequency(&tables.groups[group], 0, line.spin[0], line.spin[1]);
    }
    return shifts;
}

std::vector<BandRun> run_bands(const LatticeTile& tile, CwBundleShape shape) {
    const Job& job = tile.job;
    const int cell = tile.cell;
    const auto within_part = [own = tile.part.bands](std::uint64_t band) {
        return std::clamp(band, own.first, own.end - 1);
    };
    std::vector<BandRun> runs;
    const std::uint64_t first = job.first_indices[cell], end = first + job.bins_of(cell),
                        lowest = job.bands_of_tile(cell).first;
    const std::uint64_t bins = std::uint64_t{run_positions} << shape.bits[2];
    for (std::uint64_t index = first; index < end; index += bins) {
        const BandRun bands = job.lattice.bands_of(index, std::min(index + bins, end));
        runs.push_back({within_part(bands.first) - lowest, within_part(bands.end - 1) + 1 - lowest});
    }
    return runs;
}

/// Bytes serve any limit, and this band's is likely to suit most of a tile.
std::uint64_t middle_band(const LatticeTile& tile) {
    const BandPart& part = tile.part;
    const std::uint64_t index = tile.job.first_indices[tile.cell] + (part.first_bin + part.end_bin) / 2;
    return std::clamp(tile.job.lattice.band_of(index), part.bands.first, part.bands.end - 1);
}

}  // namespace

std::uint64_t LatticeSelector::bytes(const Shape& shape) {
    return Sweep::held_bounds(shape) * (sizeof(CwCode) * shape.lattice.values + shape.lattice.bytes);
}

void LatticeSelector::encode_all_rows(LatticeTile& tile, const LatticeSweep& sweep) {
    const std::size_t values = tile.job.lattice.sizes.values, parts = scratch_.size();
    const std::size_t count = rings_.bytes() + overread;
    for (std::size_t bound = 0; bound < sweep.codings().size(); ++bound) {
        codes_[bound].resize(std::max(codes_[bound].size(), values + overread));
        bytes_[bound].resize(std::max(bytes_[bound].size(), 2 * count));
        tile.codes[bound] = codes_[bound].data();
        tile.bytes[bound] = bytes_[bound].data();
        tile.pooled[bound] = tile.bytes[bound] + count;
        share_(parts, [&](std::size_t part, unsigned) {
            encode_rows(tile, sweep.bound(bound), static_cast<int>(values * part / parts),
                        static_cast<int>(values * (part + 1) / parts), tile.codes[bound]);
        });
    }
}

void LatticeSelector::encode(const LatticeTile& tile, const LatticeSweep& sweep,
                             std::span<const NodeRings::Node> nodes) {
    const std::size_t parts = std::min(nodes.size(), 4 * scratch_.size() - 3);
    const std::size_t longest = std::ranges::max(tile.job.lattice.groups, {}, &CwGroup::length).length;
    share_(parts * sweep.codings().size(), [&](std::size_t item, unsigned thread) {
        scratch_[thread].resize(std::max(scratch_[thread].size(), 2 * (longest + overread)));
        const std::size_t first = nodes.size() * (item % parts) / parts,
                          end = nodes.size() * (item % parts + 1) / parts;
        encode_nodes(tile, sweep, item / parts, nodes.subspan(first, end - first), scratch_[thread].data());
    });
}

int LatticeSelector::screen(const LatticeTile& tile, LatticeSweep& sweep, int first, int end, BandToplists& toplists) {
    const BandRun bands = tile.job.bands_of_tile(tile.cell);
    const std::uint64_t middle = middle_band(tile);
    const bool is_alone = scratch_.size() == 1;
    const auto take_turn = [&](std::size_t, unsigned) {
        BandToplists own(tile.job.ranking);
        std::vector<Toplists*> lists;
        std::unique_lock lock(mutex_);
        for (std::uint64_t band = bands.first; band < bands.end; ++band)
            lists.push_back(&(is_alone ? toplists : own)[band]);
        LatticeSweep copy = sweep;
        for (int turn = 0; turn < batches_in_a_turn && first < end && !sweep.is_stale(); ++turn) {
            const int batch = first++;
            if (!is_alone) own.raise(bands.first, toplists.thresholds(bands));
            sweep.tighten(toplists.thresholds(middle));
            copy = sweep;
            lock.unlock();
            const LatticeSweep::Passes passes =
                screen_batch(tile, copy, batches_.corner_of(batch), batches_.width, batches_.height, lists);
            lock.lock();
            if (passes.templates > 0) toplists.take_from(own);
            sweep.observe(passes);
        }
    };
    share_(std::min<std::size_t>(end - first, (end - first) / batches_in_a_turn + scratch_.size()), take_turn);
    return first;
}

void LatticeSelector::run(LatticeTile& tile, LatticeSweep& sweep, int first, BandToplists& toplists) {
    const int slab_batches = batches_.slab_batches;
    const auto renew = [&] {
        sweep.renew(toplists.least_thresholds(tile.part.bands), toplists.thresholds(middle_band(tile)));
    };
    for (;; renew()) {
        const std::vector<BandPart> parts =
            alike_parts(tile.job, tile.job.first_indices[tile.cell], tile.part, sweep.lists(), toplists);
        if (parts.size() > 1) {
            const LatticeSweep whole = sweep;
            for (const BandPart& part : parts) {
                tile.part = part;
                sweep = whole;
                renew();
                run(tile, sweep, first, toplists);
            }
            return;
        }
        tile.run_bands = run_bands(tile, sweep.shape());
        tile.member_shifts = member_shifts(tile.job.lattice, sweep.shape());
        encode_all_rows(tile, sweep);
        for (bool follows = false; !sweep.is_stale(); follows = true) {
            const int slab = first / slab_batches;
            encode(tile, sweep, rings_.nodes_of(slab, follows));
            first = screen(tile, sweep, first, std::min((slab + 1) * slab_batches, batches_.count), toplists);
            if (first == batches_.count) return;
            if (first % slab_batches != 0) break;
        }
    }
}

void LatticeSelector::select(const Job& job, int cell, const float* rows, std::ptrdiff_t channel_stride,
                             BandToplists& toplists) {
    if (job.lattice.sizes.points == 0) return;
    if (cell == 0) {
        batches_ = Batches(job.lattice.sizes);
        rings_ = NodeRings(job.lattice, batches_.slab_width);
    }
    LatticeTile tile{job, cell, rows, channel_stride, rings_.first_bytes()};
    for (Sweep& bounds : Sweep::for_job(job, toplists.least_thresholds(job.bands_of_tile(cell)))) {
        tile.part = {job.bands_of_tile(cell), 0, job.bins_of(cell)};
        bounds.tighten(toplists.thresholds(middle_band(tile)));
        LatticeSweep sweep(job, bounds, tunings_[bounds.slot()], CW_MAX_BOUNDS);
        run(tile, sweep, 0, toplists);
        // A sample says nothing about the search's own jobs, so it must not steer them.
        if (!job.wants_rows) tunings_[bounds.slot()] = sweep.tuning();
    }
}

LatticeSelector::Batches::Batches(const CwLattice& sizes)
    : height(std::min(static_cast<int>(std::bit_ceil(unsigned(sizes.counts[1]))), 32)), width(height == 1 ? 64 : 32),
      up((sizes.counts[1] + height - 1) / height), thirds(sizes.counts[2]), points(sizes.points) {
    // A slab has enough batches to keep a team busy.
    constexpr int least_batches = 32;
    const int of_a_width = up * thirds * points, widths = (least_batches + of_a_width - 1) / of_a_width;
    count = (sizes.counts[0] + width - 1) / width * of_a_width;
    slab_width = widths * width;
    slab_batches = widths * of_a_width;
}

CwLine LatticeSelector::Batches::corner_of(int batch) const {
    const auto next = [&](int base) { return std::exchange(batch, batch / base) % base; };
    const int bottom = next(up) * height, third = next(thirds), point = next(points);
    return {point, {batch * width, bottom, third}};
}

}  // namespace cwsearch::cpu
