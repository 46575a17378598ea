#include "backend/cpu/lattice_loops.hpp"

#include "backend/cpu/bound_terms.hpp"
#include "backend/cpu/loops.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/lattice_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

using Bytes = HWY_CAPPED(CwByte, 64);
using ByteVector = hn::Vec<Bytes>;
constexpr int byte_lanes = static_cast<int>(hn::MaxLanes(Bytes()));

void encode_rows(const LatticeTile& tile, const CwBound& bound_in, int first, int end, CwCode* __restrict codes) {
    const CwBound bound = bound_in;
    constexpr int run = 1024;
    HWY_ALIGN float terms[run], scratch[run];
    for (; first < end; first += run) {
        const int count = std::min(run, end - first);
        fill_terms(bound, tile.job.ranking, tile.rows + first, tile.channel_stride, count, terms, scratch);
        for (int bin = 0; bin < count; ++bin)
            codes[first + bin] = static_cast<CwCode>(cw_bound_code(bound, terms[bin]));
    }
}

/// Puts the even places in the first half, and the odd ones in the second.
HWY_INLINE void unshuffle(const CwByte* from, int length, CwByte* to) {
    [[maybe_unused]] const Bytes tag;
    for (int place = 0; place < length / 2; place += byte_lanes) {
#if HWY_TARGET == HWY_SCALAR
        to[place] = from[2 * place];
        to[length / 2 + place] = from[2 * place + 1];
#else
        const ByteVector low = hn::LoadU(tag, from + 2 * place), high = hn::LoadU(tag, from + 2 * place + byte_lanes);
        hn::StoreU(hn::ConcatEven(tag, high, low), tag, to + place);
        hn::StoreU(hn::ConcatOdd(tag, high, low), tag, to + length / 2 + place);
#endif
    }
}

/// As cw_node_byte, for a whole row.
HWY_INLINE void sum_node(const CwCode* codes, const int* links, int segments, int length, int floor, int factor,
                         CwByte* bytes) {
    const Codes tag;
    const hn::Rebind<CwByte, Codes> narrow;
    const CodeVector floors = hn::Set(tag, static_cast<CwCode>(floor)),
                     factors = hn::Set(tag, static_cast<CwCode>(factor));
    constexpr int vectors = 4;
    for (int bin = 0; bin < length; bin += vectors * code_lanes) {
        CodeVector sums[vectors];
        sum_codes<vectors>(tag, codes + bin, links, segments, sums);
        for (int vector = 0; vector < vectors; ++vector) {
            const CodeVector scaled = hn::MulHigh(hn::SaturatedSub(sums[vector], floors), factors);
            const CodeVector byte = hn::Add(hn::Min(scaled, hn::Set(tag, CW_GREATEST_BYTE - 1)), hn::Set(tag, 1));
            hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(hn::RebindToSigned<Codes>(), byte)), narrow,
                       bytes + bin + vector * code_lanes);
        }
    }
}

void encode_nodes(const LatticeTile& tile, const LatticeSweep& sweep, std::size_t bound, int group_index, int first,
                  int end, const CwCode* codes, CwByte* scratch) {
    const LatticeJob& tables = tile.job.lattice;
    const CwGroup& group = tables.groups[group_index];
    const CwNodeCoding& coding = sweep.codings()[bound];
    const int length = group.length;
    const int width = cw_bundle_width(tables.sizes, &group, sweep.shape());
    const int passes = cw_stride_bits(tables.sizes, sweep.shape());
    for (int node = first; node < end; ++node) {
        CwByte *work = scratch, *other = scratch + length + overread;
        sum_node(codes, &tables.links[group.first_link + node * group.segments], group.segments, length,
                 coding.floors[group_index], coding.factor, work);
        std::copy_n(work, length, tile.bytes[bound] + cw_node_start(&group, node));
        std::fill_n(work + length, CW_MAX_POOL_WIDTH, 0);
        widen_to(Bytes(), work, length, width);
        CwByte* pooled = tile.pooled[bound] + cw_node_start(&group, node);
        if (passes == 0) std::copy_n(work, length, pooled);
        for (int pass = 1; pass <= passes; ++pass) {
            unshuffle(work, length, pass == passes ? pooled : other);
            std::swap(work, other);
        }
    }
}

/// One batch after another reads nodes that are in the cache: through f2dot, f3dot and the sky, and only then on in
/// f1dot.
struct Batches {
    explicit Batches(const CwLattice& sizes)
        : lattice(sizes), height(std::min(static_cast<int>(std::bit_ceil(unsigned(sizes.counts[1]))), 16)),
          width(std::max(256 / height, 64)), across((sizes.counts[0] + width - 1) / width),
          up((sizes.counts[1] + height - 1) / height) {}

    int count() const { return across * up * lattice.counts[2] * lattice.points; }
    CwLine corner_of(int batch) const {
        const auto next = [&](int base) { return std::exchange(batch, batch / base) % base; };
        const int bottom = next(up) * height, third = next(lattice.counts[2]), point = next(lattice.points);
        return {point, {batch * width, bottom, third}};
    }

    CwLattice lattice;
    int height, width, across, up;
};

int line_batches(const CwLattice& lattice) { return Batches(lattice).count(); }

/// Screens up to `most_lines` lines of bundles at a time, which share a sky point and f3dot.
class BatchScreen {
public:
    BatchScreen(const LatticeTile& tile, LatticeSweep& sweep, std::span<Toplists* const> toplists, CwLine corner)
        : tile_(tile), job_(tile.job), tables_(job_.lattice), lattice_(tables_.sizes), shape_(sweep.shape()),
          sweep_(sweep), bounds_(sweep.codings().size()), toplists_(toplists),
          first_index_(job_.first_indices[tile.cell]), bins_(job_.bins_of(tile.cell)),
          positions_(((bins_ - 1) >> shape_.bits[2]) + 1), corner_(corner),
          first_band_(tables_.bands_of(first_index_, first_index_ + 1).first) {}

    LatticeSweep::Passes screen(int width, int height) {
        for (int first = corner_.spin[0]; first < std::min(corner_.spin[0] + width, lattice_.counts[0]);
             first += 1 << shape_.bits[0])
            for (int second = corner_.spin[1]; second < std::min(corner_.spin[1] + height, lattice_.counts[1]);
                 second += 1 << shape_.bits[1]) {
                first_spins_[lines_] = first;
                second_spins_[lines_++] = second;
                if (lines_ == most_lines) screen_lines();
            }
        if (lines_ > 0) screen_lines();
        return passes_;
    }

private:
    static constexpr int most_lines = 64, longest_strip = 8, most_waiting = 16;

    void screen_lines() {
        find_starts();
        const int vectors = (positions_ + byte_lanes - 1) / byte_lanes;
        for (int done = 0, strips = (vectors + longest_strip - 1) / longest_strip; strips > 0; --strips) {
            const int count = (vectors - done) / strips;
            screen_strip<longest_strip>(count, std::exchange(done, done + count) * byte_lanes);
        }
        try_waiting();
        passes_.bounded += std::exchange(lines_, 0) * positions_;
    }

    void find_starts() {
        const CwLattice lattice = lattice_;
        const CwBundleShape shape = shape_;
        const int third = corner_.spin[2];
        for (int index = 0; index < lattice.groups; ++index) {
            const CwGroup group = tables_.groups[index];
            const CwPlace place = tables_.places[corner_.point * lattice.groups + index];
            CW_INDEPENDENT_ITERATIONS
            for (int line = 0; line < most_lines; ++line) {
                const CwFooting footing =
                    cw_footing(lattice, &group, place, {0, {first_spins_[line], second_spins_[line], third}});
                nodes_[index][line] = cw_node_start(&group, footing.node);
                frequencies_[index][line] = footing.frequency;
                starts_[index][line] = cw_pooled_start(lattice, &group, shape, footing);
            }
        }
    }

    template <int vectors> HWY_INLINE void screen_strip(int count, int first) {
        if constexpr (vectors > 1)
            if (count < vectors) return screen_strip<vectors - 1>(count, first);
        const Bytes tag;
        const int groups = bounds_ == 0 ? 0 : lattice_.groups;
        const CwByte* pooled = bounds_ == 0 ? nullptr : tile_.pooled[0] + first;
        for (int line = 0; line < lines_; ++line) {
            ByteVector sums[vectors];
            sum_codes<vectors, most_lines>(tag, pooled, &starts_[0][line], groups, sums);
            ByteVector greatest = sums[0];
            for (int vector = 1; vector < vectors; ++vector) greatest = hn::Max(greatest, sums[vector]);
            const CwByte limit = sweep_.limit(0);
            if (lanes_reaching(tag, greatest, limit) == 0) continue;
            std::uint64_t passing[vectors];
            unsigned any = 0;
#pragma GCC unroll 8
            for (int vector = 0; vector < vectors; ++vector) {
                passing[vector] = lanes_reaching(tag, sums[vector], limit);
                any |= unsigned{passing[vector] != 0} << vector;
            }
            for (; any != 0; any &= any - 1)
                queue(line, first + std::countr_zero(any) * byte_lanes, passing[std::countr_zero(any)]);
        }
    }

    /// Bundles that pass wait a little, while their bytes come from memory.
    HWY_NOINLINE void queue(int line, int first, std::uint64_t passing) {
        for (std::size_t bound = 1; bound < bounds_ && passing != 0; ++bound) {
            ByteVector sums;
            sum_codes<1, most_lines>(Bytes(), tile_.pooled[bound] + first, &starts_[0][line], lattice_.groups, &sums);
            passing &= lanes_reaching(Bytes(), sums, sweep_.limit(bound));
        }
        for (; passing != 0 && first + std::countr_zero(passing) < positions_; passing &= passing - 1) {
            const int bin = (first + std::countr_zero(passing)) << shape_.bits[2];
            if (waiting_ == most_waiting) try_waiting();
            queue_[waiting_++] = {line, bin};
            for (int index = 0; bounds_ > 0 && index < lattice_.groups; ++index)
                __builtin_prefetch(tile_.bytes[0] + nodes_[index][line] + cw_bin_of(frequencies_[index][line]) +
                                   (bin << lattice_.oversampling_bits));
        }
    }

    HWY_NOINLINE void try_waiting() {
        passes_.bundles += waiting_;
        for (const auto& [line, bin] : std::span(queue_).first(std::exchange(waiting_, 0)))
            for (int along_first = 0; along_first < 1 << shape_.bits[0]; ++along_first)
                for (int along_second = 0; along_second < 1 << shape_.bits[1]; ++along_second)
                    try_line(line, along_first, along_second, bin);
    }

    /// Bounds one line of a bundle by the nodes' own bytes.
    HWY_INLINE void try_line(int line, int along_first, int along_second, int first_bin) {
        const HWY_CAPPED(CwByte, 16) tag;
        const int oversampling = lattice_.oversampling_bits;
        const int length = std::min(1 << shape_.bits[2], bins_ - first_bin) << oversampling;
        // A bit for each bin of a node's row that is a template's.
        std::uint64_t alive = ((std::uint64_t{1} << length) - 1) / ((1U << (1 << oversampling)) - 1);
        for (std::size_t bound = 0; bound < bounds_ && alive != 0; ++bound) {
            std::uint64_t reaching = 0;
            for (int first = 0; first < length; first += static_cast<int>(hn::Lanes(tag))) {
                const CwByte* bytes = tile_.bytes[bound] + (first_bin << oversampling) + first;
                auto sum = hn::Zero(tag);
                for (int index = 0; index < lattice_.groups; ++index) {
                    const unsigned frequency = cw_member_frequency(&tables_.groups[index], frequencies_[index][line],
                                                                   along_first, along_second);
                    sum = hn::SaturatedAdd(sum, hn::LoadU(tag, bytes + nodes_[index][line] + cw_bin_of(frequency)));
                }
                reaching |= lanes_reaching(tag, sum, sweep_.limit(bound)) << first;
            }
            alive &= reaching;
            if (bound == 0 && alive != 0) passes_.after_first += std::popcount(alive);
        }
        for (; alive != 0; alive &= alive - 1)
            try_template({corner_.point,
                          {first_spins_[line] + along_first, second_spins_[line] + along_second, corner_.spin[2]}},
                         first_bin + (std::countr_zero(alive) >> oversampling));
    }

    HWY_NOINLINE void try_template(const CwLine& line, int bin) {
        ++passes_.templates;
        Candidate candidate{cw_template_index(lattice_, first_index_ + tables_.point_offsets[line.point], line, bin)};
        Toplists& toplists = *toplists_[toplists_.size() == 1 ? 0 : tables_.band_of(candidate.index) - first_band_];
        const Ranking& ranking = job_.ranking;
        // Each detector can only lower a statistic, so most templates drop out before all are summed.
        for (int channel = 0; channel < ranking.channels; ++channel) {
            cw_gather_line(&candidate, channel, lattice_, tables_.groups.data(), tables_.places.data(),
                           tables_.links.data(), line,
                           tile_.rows + channel * tile_.channel_stride + (bin << lattice_.oversampling_bits),
                           ranking.statistics.count_threshold);
            if (std::ranges::none_of(sweep_.lists(), [&](int list) {
                    const CwRank& threshold = toplists.thresholds()[list];
                    return cw_reaches(cw_rank(threshold.kind, &ranking.statistics, channel + 1, &candidate), threshold);
                }))
                return;
        }
        for (const int list : sweep_.lists()) toplists.offer(list, candidate);
        // Lists that are filling raise their thresholds fast.
        if (++offers_ % (64 * toplists_.size()) == 0) sweep_.tighten(least_thresholds(toplists_));
    }

    const LatticeTile& tile_;
    const Job& job_;
    const LatticeJob& tables_;
    const CwLattice lattice_;
    const CwBundleShape shape_;
    LatticeSweep& sweep_;
    const std::size_t bounds_;
    std::span<Toplists* const> toplists_;
    const std::uint64_t first_index_;
    const int bins_, positions_;
    const CwLine corner_;
    const std::uint64_t first_band_;
    LatticeSweep::Passes passes_;
    std::size_t offers_ = 0;
    int lines_ = 0, waiting_ = 0;
    std::array<std::pair<int, int>, most_waiting> queue_;  ///< Lines, and the first bins of their bundles
    HWY_ALIGN int first_spins_[most_lines] = {}, second_spins_[most_lines] = {};
    /// By group and line: where its node's bytes start, its frequency in them, and where its pooled bytes start.
    HWY_ALIGN int nodes_[CW_MAX_GROUPS][most_lines];
    HWY_ALIGN unsigned frequencies_[CW_MAX_GROUPS][most_lines];
    HWY_ALIGN int starts_[CW_MAX_GROUPS][most_lines];
};

LatticeSweep::Passes screen_batch(const LatticeTile& tile, LatticeSweep& sweep, int batch,
                                  std::span<Toplists* const> toplists) {
    const Batches batches(tile.job.lattice.sizes);
    return BatchScreen(tile, sweep, toplists, batches.corner_of(batch)).screen(batches.width, batches.height);
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::cpu {

HWY_EXPORT(encode_rows);
HWY_EXPORT(encode_nodes);
HWY_EXPORT(line_batches);
HWY_EXPORT(screen_batch);

void encode_rows(const LatticeTile& tile, const CwBound& bound, int first, int end, CwCode* codes) {
    HWY_DYNAMIC_DISPATCH(encode_rows)(tile, bound, first, end, codes);
}

void encode_nodes(const LatticeTile& tile, const LatticeSweep& sweep, std::size_t bound, int group, int first, int end,
                  const CwCode* codes, CwByte* scratch) {
    HWY_DYNAMIC_DISPATCH(encode_nodes)(tile, sweep, bound, group, first, end, codes, scratch);
}

int line_batches(const CwLattice& lattice) { return HWY_DYNAMIC_DISPATCH(line_batches)(lattice); }

LatticeSweep::Passes screen_batch(const LatticeTile& tile, LatticeSweep& sweep, int batch,
                                  std::span<Toplists* const> toplists) {
    return HWY_DYNAMIC_DISPATCH(screen_batch)(tile, sweep, batch, toplists);
}

}  // namespace cwsearch::cpu
#endif
