#include "backend/cpu/lattice_selector.hpp"

#include "backend/cpu/loops.hpp"

namespace cwsearch::cpu {

std::uint64_t LatticeSelector::bytes(const Shape& shape) {
    const std::uint64_t bounds = shape.geometry.channels == 1 ? 1 : Sweep::most_bounds(shape.geometry.channels);
    return sizeof(CwCode) * shape.lattice.values + 2 * bounds * shape.lattice.bytes;
}

void LatticeSelector::encode(LatticeTile& tile, const LatticeSweep& sweep) {
    const LatticeJob& tables = tile.job.lattice;
    const std::size_t parts = scratch_.size();
    const auto start_of = [&](std::size_t part, std::size_t count) { return static_cast<int>(count * part / parts); };
    const std::size_t count = tables.sizes.bytes + overread;
    codes_.resize(std::max<std::size_t>(codes_.size(), tables.sizes.values + overread));
    for (std::size_t bound = 0; bound < sweep.codings().size(); ++bound) {
        bytes_[bound].resize(std::max(bytes_[bound].size(), 2 * count));
        tile.bytes[bound] = bytes_[bound].data();
        tile.pooled[bound] = tile.bytes[bound] + count;
        share_(parts, [&](std::size_t part, unsigned) {
            encode_rows(tile, sweep.bound(bound), start_of(part, tables.sizes.values),
                        start_of(part + 1, tables.sizes.values), codes_.data());
        });
        share_(tables.groups.size() * parts, [&](std::size_t item, unsigned thread) {
            const CwGroup& group = tables.groups[item / parts];
            scratch_[thread].resize(
                std::max<std::size_t>(scratch_[thread].size(), 2 * std::size_t(group.length + overread)));
            encode_nodes(tile, sweep, bound, static_cast<int>(item / parts), start_of(item % parts, cw_nodes(&group)),
                         start_of(item % parts + 1, cw_nodes(&group)), codes_.data(), scratch_[thread].data());
        });
    }
}

int LatticeSelector::screen(const LatticeTile& tile, LatticeSweep& sweep, int first, BandRun bands,
                            BandToplists& toplists) {
    const int batches = line_batches(tile.job.lattice.sizes);
    const bool is_alone = scratch_.size() == 1;
    const auto take_turn = [&](std::size_t, unsigned) {
        BandToplists own(tile.job.ranking);
        std::vector<Toplists*> lists;
        std::unique_lock lock(mutex_);
        for (std::uint64_t band = bands.first; band < bands.end; ++band)
            lists.push_back(&(is_alone ? toplists : own)[band]);
        constexpr int batches_in_a_turn = 8;
        for (int turn = 0; turn < batches_in_a_turn && first < batches && !sweep.is_stale(); ++turn) {
            const int batch = first++;
            if (!is_alone) own.raise(bands.first, toplists.thresholds(bands));
            sweep.tighten(least_thresholds(lists));
            LatticeSweep copy = sweep;
            lock.unlock();
            const LatticeSweep::Passes passes = screen_batch(tile, copy, batch, lists);
            lock.lock();
            if (passes.templates > 0) toplists.take_from(own);
            sweep.observe(passes);
        }
    };
    constexpr std::size_t turns_of_a_thread = 16;
    while (first < batches && !sweep.is_stale()) share_(turns_of_a_thread * scratch_.size(), take_turn);
    return first;
}

void LatticeSelector::select(const Job& job, int cell, const float* rows, std::ptrdiff_t channel_stride,
                             BandToplists& toplists) {
    if (job.lattice.sizes.points == 0) return;
    const BandRun bands = job.bands_of_tile(cell);
    LatticeTile tile{job, cell, rows, channel_stride};
    for (const Sweep& bounds : Sweep::for_job(job, toplists.least_thresholds(bands))) {
        LatticeSweep sweep(job, bounds, tunings_[bounds.slot()], CW_MAX_BOUNDS);
        for (int first = 0;; sweep.renew(toplists.least_thresholds(bands))) {
            encode(tile, sweep);
            first = screen(tile, sweep, first, bands, toplists);
            if (first == line_batches(job.lattice.sizes)) break;
        }
        // A sample says nothing about the search's own jobs, so it must not steer them.
        if (!job.wants_rows) tunings_[bounds.slot()] = sweep.tuning();
    }
}

}  // namespace cwsearch::cpu
