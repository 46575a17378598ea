#include "backend/cpu/lattice_loops.hpp"

#include "backend/cpu/bound_terms.hpp"
#include "backend/cpu/cache_lines.hpp"
#include "backend/cpu/gather.hpp"
#include "backend/cpu/loops.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/lattice_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

using Bytes = HWY_CAPPED(CwByte, 64);
using ByteVector = hn::Vec<Bytes>;
using Few = HWY_CAPPED(CwByte, 16);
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

/// As cw_node_byte, for a whole row. It writes two copies.
HWY_INLINE void sum_node(const CwCode* codes, const int* links, int segments, int length, int floor, int factor,
                         CwByte* bytes, CwByte* copy) {
    const Codes tag;
    const auto scaled = [&](CodeVector sum) {
        const CodeVector above = hn::SaturatedSub(sum, hn::Set(tag, static_cast<CwCode>(floor)));
        return hn::Min(hn::MulHigh(above, hn::Set(tag, static_cast<CwCode>(factor))), hn::Set(tag, CW_GREATEST_BYTE));
    };
    constexpr int vectors = 4;
    for (int bin = 0; bin < length; bin += vectors * code_lanes) {
        CodeVector sums[vectors];
        sum_codes<vectors>(tag, codes + bin, links, segments, sums);
        for (int vector = 0; vector < vectors; vector += byte_lanes / code_lanes) {
#if HWY_TARGET == HWY_SCALAR
            const ByteVector narrow = hn::Set(Bytes(), static_cast<CwByte>(hn::GetLane(scaled(sums[vector]))));
#else
            const ByteVector narrow = hn::ConcatEven(Bytes(), hn::BitCast(Bytes(), scaled(sums[vector + 1])),
                                                     hn::BitCast(Bytes(), scaled(sums[vector])));
#endif
            const ByteVector rounded_up = hn::SaturatedAdd(narrow, hn::Set(Bytes(), 1));
            hn::StoreU(rounded_up, Bytes(), bytes + bin + vector * code_lanes);
            hn::StoreU(rounded_up, Bytes(), copy + bin + vector * code_lanes);
        }
    }
}

void encode_nodes(const LatticeTile& tile, const LatticeSweep& sweep, std::size_t bound,
                  std::span<const NodeRings::Node> nodes, CwByte* scratch) {
    const LatticeJob& tables = tile.job.lattice;
    const CwNodeCoding& coding = sweep.codings()[bound];
    const int passes = cw_stride_bits(tables.sizes, sweep.shape());
    for (const auto& [index, node] : nodes) {
        const CwGroup& group = tables.groups[index];
        const int length = group.length, first_byte = tile.first_bytes[group.first_node + node];
        CwByte *work = scratch, *other = scratch + length + overread, *pooled = tile.pooled[bound] + first_byte;
        // They will be written in a moment.
        for (int bin = 0; bin < length; bin += static_cast<int>(cache_line)) __builtin_prefetch(pooled + bin, 1, 2);
        sum_node(tile.codes[bound], &tables.links[group.first_link + node * group.segments], group.segments, length,
                 coding.floors[index], coding.factor, work, tile.bytes[bound] + first_byte);
        std::fill_n(work + length, CW_MAX_POOL_WIDTH, 0);
        widen_to(Bytes(), work, length, cw_bundle_width(tables.sizes, &group, sweep.shape()));
        if (passes == 0) std::copy_n(work, length, pooled);
        for (int pass = 1; pass <= passes; ++pass) {
            unshuffle(work, length, pass == passes ? pooled : other);
            std::swap(work, other);
        }
    }
}

/// Screens up to `most_lines` lines of bundles at a time, which share a sky point and f3dot.
class BatchScreen {
public:
    BatchScreen(const LatticeTile& tile, LatticeSweep& sweep, std::span<Toplists* const> toplists, CwLine corner)
        : tile_(tile), job_(tile.job), tables_(job_.lattice), lattice_(tables_.sizes), shape_(sweep.shape()),
          sweep_(sweep), bounds_(sweep.codings().size()), toplists_(toplists),
          first_index_(job_.first_indices[tile.cell]), bins_(job_.bins_of(tile.cell)),
          first_position_(tile.part.first_bin >> shape_.bits[2]),
          positions_(((tile.part.end_bin - 1) >> shape_.bits[2]) + 1), corner_(corner),
          first_band_(tables_.bands_of(first_index_, first_index_ + 1).first) {}

    LatticeSweep::Passes screen(int width, int height) {
        find_limits();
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

    /// A band that has just begun has low thresholds, which must not hold for the whole tile.
    void find_limits() {
        const std::vector<BandRun>& runs = tile_.run_bands;
        for (std::size_t run = 0; run < runs.size(); ++run) {
            if (run == 0 || runs[run].first != runs[run - 1].first || runs[run].end != runs[run - 1].end)
                sweep_.tighten(least_thresholds(toplists_.subspan(runs[run].first, runs[run].size())));
            limits_[run] = sweep_.limits();
        }
    }
    const LatticeSweep::Limits& limits_at(int position) const { return limits_[unsigned(position) / run_positions]; }

    void screen_lines() {
        find_starts();
        const int vectors = (positions_ + byte_lanes - 1) / byte_lanes;
        int done = first_position_ / byte_lanes;
        for (int strips = (vectors - done + longest_strip - 1) / longest_strip; strips > 0; --strips) {
            const int count = (vectors - done) / strips;
            screen_strip<longest_strip>(count, std::exchange(done, done + count) * byte_lanes);
        }
        try_waiting(waiting_);
        passes_.bounded += std::exchange(lines_, 0) * (positions_ - first_position_);
    }

    void find_starts() {
        const CwLattice lattice = lattice_;
        const CwBundleShape shape = shape_;
        const int third = corner_.spin[2];
        for (int index = 0; index < lattice.groups; ++index) {
            const CwGroup group = tables_.groups[index];
            const CwPlace place = tables_.places[corner_.point * lattice.groups + index];
            const int* first_bytes = tile_.first_bytes + group.first_node;
            CW_INDEPENDENT_ITERATIONS
            for (int line = 0; line < most_lines; ++line) {
                const CwFooting footing =
                    cw_footing(lattice, &group, place, {0, {first_spins_[line], second_spins_[line], third}});
                nodes_[index][line] = footing.node;
                frequencies_[index][line] = footing.frequency;
                starts_[index][line] = cw_pooled_place(lattice, &group, shape, footing.frequency);
            }
            for (int line = 0; line < lines_; ++line)
                starts_[index][line] += node_starts_[index][line] = first_bytes[nodes_[index][line]];
        }
    }

    /// A bit for each of a vector of bundles that passes one pooled bound.
    HWY_INLINE std::uint64_t passing_of(std::size_t bound, int line, int first) const {
        ByteVector sums;
        sum_codes<1, most_lines>(Bytes(), tile_.pooled[bound] + first, &starts_[0][line], lattice_.groups, &sums);
        return lanes_reaching(Bytes(), sums, limits_at(first)[bound]);
    }

    /// Which bound discards most depends on the lines nearby. So a strip tries all of them on a sample, and
    /// then always takes next the one that leaves the fewest bundles.
    HWY_NOINLINE void order_bounds(int first, int vectors) {
        constexpr int samples = 2;
        using Bundles = std::array<std::uint64_t, samples>;
        std::array<Bundles, CW_MAX_BOUNDS> passing{};
        for (std::size_t bound = 0; bound < bounds_; ++bound)
            for (int sample = 0; sample < samples; ++sample)
                passing[bound][sample] =
                    passing_of(bound, 0, first + (2 * sample + 1) * vectors / (2 * samples) * byte_lanes);
        Bundles alive;
        alive.fill(~std::uint64_t{0});
        const auto left_by = [&](std::size_t bound) {
            int count = 0;
            for (int sample = 0; sample < samples; ++sample)
                count += std::popcount(alive[sample] & passing[bound][sample]);
            return count;
        };
        const int after_first = left_by(0);
        const auto order = std::span(order_).first(bounds_);
        std::iota(order.begin(), order.end(), 0);
        for (auto next = order.begin(); next != order.end(); ++next) {
            const auto best = std::ranges::min_element(next, order.end(), {}, left_by);
            std::rotate(next, best, best + 1);
            for (int sample = 0; sample < samples; ++sample) alive[sample] &= passing[*next][sample];
        }
        passes_.after_first += 1.0 * (after_first - left_by(0)) * lines_ * vectors / samples;
    }

    template <int vectors> HWY_INLINE void screen_strip(int count, int first) {
        if constexpr (vectors > 1)
            if (count < vectors) return screen_strip<vectors - 1>(count, first);
        const Bytes tag;
        const int groups = bounds_ == 0 ? 0 : lattice_.groups;
        if (bounds_ > 1) order_bounds(first, vectors);
        const CwByte* pooled = bounds_ == 0 ? nullptr : tile_.pooled[order_[0]] + first;
        ByteVector starts[vectors];
        for (int vector = 0; vector < vectors; ++vector)
            starts[vector] =
                hn::Set(tag, static_cast<CwByte>(CW_GREATEST_BYTE - limits_at(first + vector * byte_lanes)[order_[0]]));
        for (int line = 0; line < lines_; ++line) {
            ByteVector sums[vectors];
            // Each starts so high that reaching its limit fills the byte.
            for (int vector = 0; vector < vectors; ++vector) sums[vector] = starts[vector];
            add_codes<vectors, most_lines>(tag, pooled, &starts_[0][line], groups, sums);
            ByteVector greatest = sums[0];
            for (int vector = 1; vector < vectors; ++vector) greatest = hn::Max(greatest, sums[vector]);
            constexpr int limit = CW_GREATEST_BYTE;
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
        passing &= ~std::uint64_t{0} << std::max(first_position_ - first, 0);
        for (std::size_t place = 1; place < bounds_ && passing != 0; ++place)
            passing &= passing_of(order_[place], line, first);
        for (; passing != 0 && first + std::countr_zero(passing) < positions_; passing &= passing - 1) {
            const int bin = (first + std::countr_zero(passing)) << shape_.bits[2];
            if (is_single_) {
                ++passes_.bundles;
                ++passes_.after_first;
                try_template(line, 0, bin);
                continue;
            }
            if (waiting_ == most_waiting) try_waiting(most_waiting / 2);
            queue_[waiting_++] = {line, bin};
            for (int index = 0; bounds_ > 0 && index < lattice_.groups; ++index) {
                // The bundle's other lines start a few bins to either side.
                const CwByte* bytes = tile_.bytes[0] + node_starts_[index][line] +
                                      cw_bin_of(frequencies_[index][line]) + (bin << lattice_.oversampling_bits);
                __builtin_prefetch(bytes - std::min(bin, 4));
                __builtin_prefetch(bytes + 20);
            }
        }
    }

    HWY_NOINLINE void try_waiting(int count) {
        passes_.bundles += count;
        const int members = 1 << (shape_.bits[0] + shape_.bits[1]);
        for (const auto& [line, bin] : std::span(queue_).first(count))
            for (int first = 0; first < members; first += 4) {
                if (members >= 4 && bounds_ > 0 && !may_pass<4>(line, first, bin)) continue;
                for (int member = first; member < std::min(first + 4, members); ++member) try_line(line, member, bin);
            }
        std::copy(queue_.begin() + count, queue_.begin() + waiting_, queue_.begin());
        waiting_ -= count;
    }

    /// A quick look at the first bound of several lines of a bundle, which nearly always discards them all.
    template <int members> HWY_INLINE bool may_pass(int line, int first_member, int first_bin) const {
        const Few tag;
        const int length = 1 << cw_stride_bits(lattice_, shape_);
        for (int first = 0; first < length; first += static_cast<int>(hn::Lanes(tag))) {
            hn::Vec<Few> sums[members];
            sum_members<members>(tile_.bytes[0] + (first_bin << lattice_.oversampling_bits) + first, line, first_member,
                                 sums);
            for (int member = 1; member < members; ++member) sums[0] = hn::Max(sums[0], sums[member]);
            if ((lanes_reaching(tag, sums[0], limits_at(first_bin >> shape_.bits[2])[0]) << first & template_bins_) !=
                0)
                return true;
        }
        return false;
    }

    template <int members>
    HWY_INLINE void sum_members(const CwByte* bytes, int line, int first_member, hn::Vec<Few>* sums) const {
        for (int member = 0; member < members; ++member) sums[member] = hn::Zero(Few());
        for (int index = 0; index < lattice_.groups; ++index) {
            const CwByte* row = bytes + node_starts_[index][line];
            const unsigned frequency = frequencies_[index][line];
            const unsigned* shifts = &tile_.member_shifts[first_member * CW_MAX_GROUPS + index];
            for (int member = 0; member < members; ++member)
                sums[member] = hn::SaturatedAdd(
                    sums[member], hn::LoadU(Few(), row + cw_bin_of(frequency + shifts[member * CW_MAX_GROUPS])));
        }
    }

    /// Bounds one line of a bundle by the nodes' own bytes.
    HWY_INLINE void try_line(int line, int member, int first_bin) {
        const int oversampling = lattice_.oversampling_bits;
        const int length = std::min(1 << shape_.bits[2], bins_ - first_bin) << oversampling;
        std::uint64_t alive = template_bins_ & ((std::uint64_t{1} << length) - 1);
        for (std::size_t bound = 0; bound < bounds_ && alive != 0; ++bound) {
            std::uint64_t reaching = 0;
            for (int first = 0; first < length; first += static_cast<int>(hn::Lanes(Few()))) {
                hn::Vec<Few> sum;
                sum_members<1>(tile_.bytes[bound] + (first_bin << oversampling) + first, line, member, &sum);
                reaching |= lanes_reaching(Few(), sum, limits_at(first_bin >> shape_.bits[2])[bound]) << first;
            }
            alive &= reaching;
            if (bound == 0 && alive != 0) passes_.after_first += std::popcount(alive);
        }
        for (; alive != 0; alive &= alive - 1)
            try_template(line, member, first_bin + (std::countr_zero(alive) >> oversampling));
    }

    /// Where a template finds its value of each segment.
    HWY_INLINE void find_offsets(int line, int member, int bin) {
        for (int index = 0; index < lattice_.groups; ++index) {
            const CwGroup& group = tables_.groups[index];
            const int* __restrict links = &tables_.links[group.first_link + nodes_[index][line] * group.segments];
            const int shift =
                cw_bin_of(frequencies_[index][line] + tile_.member_shifts[member * CW_MAX_GROUPS + index]) +
                (bin << lattice_.oversampling_bits);
            int* __restrict offsets = &offsets_[group.first_segment];
#pragma GCC unroll 1
            for (int segment = 0; segment < group.segments; ++segment) offsets[segment] = links[segment] + shift;
        }
    }

    HWY_NOINLINE void try_template(int line, int member, int bin) {
        ++passes_.templates;
        const CwLine own =
            cw_member_line(shape_, {corner_.point, {first_spins_[line], second_spins_[line], corner_.spin[2]}}, member);
        Candidate candidate{cw_template_index(lattice_, first_index_ + tables_.point_offsets[own.point], own, bin)};
        const std::uint64_t band = toplists_.size() == 1 ? first_band_ : tables_.band_of(candidate.index);
        if (!tile_.part.owns(band)) return;
        Toplists& toplists = *toplists_[band - first_band_];
        find_offsets(line, member, bin);
        if (!gather_if_ranked(candidate, job_.ranking, sweep_.lists(), toplists.thresholds(), tile_.rows, offsets_,
                              tile_.channel_stride))
            return;
        for (const int list : sweep_.lists()) toplists.offer(list, candidate);
        // Lists that are filling raise their thresholds fast.
        if (++offers_ % (64 * toplists_.size()) == 0) find_limits();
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
    const int bins_, first_position_, positions_;
    const CwLine corner_;
    const std::uint64_t first_band_;
    /// A bit for each bin of a bundle's part of a node's row that is a template's.
    const std::uint64_t template_bins_ = ((std::uint64_t{1} << (1 << cw_stride_bits(lattice_, shape_))) - 1) /
                                         ((1U << (1 << lattice_.oversampling_bits)) - 1);
    /// A bundle of one template has been bounded by its own bytes already.
    const bool is_single_ = shape_.bits[0] + shape_.bits[1] + shape_.bits[2] == 0;
    std::array<std::size_t, CW_MAX_BOUNDS> order_{};
    std::vector<int> offsets_ = std::vector<int>(job_.segments.size());
    LatticeSweep::Passes passes_;
    std::vector<LatticeSweep::Limits> limits_ = std::vector<LatticeSweep::Limits>(tile_.run_bands.size());
    std::size_t offers_ = 0;
    int lines_ = 0, waiting_ = 0;
    std::array<std::pair<int, int>, most_waiting> queue_;  ///< Lines, and the first bins of their bundles
    HWY_ALIGN int first_spins_[most_lines] = {}, second_spins_[most_lines] = {};
    /// By group and line: its node, where that node's bytes start, its frequency in them, and where its pooled bytes
    /// start.
    HWY_ALIGN int nodes_[CW_MAX_GROUPS][most_lines], node_starts_[CW_MAX_GROUPS][most_lines];
    HWY_ALIGN unsigned frequencies_[CW_MAX_GROUPS][most_lines];
    HWY_ALIGN int starts_[CW_MAX_GROUPS][most_lines];
};

LatticeSweep::Passes screen_batch(const LatticeTile& tile, LatticeSweep& sweep, CwLine corner, int width, int height,
                                  std::span<Toplists* const> toplists) {
    return BatchScreen(tile, sweep, toplists, corner).screen(width, height);
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::cpu {

HWY_EXPORT(encode_rows);
HWY_EXPORT(encode_nodes);
HWY_EXPORT(screen_batch);

void encode_rows(const LatticeTile& tile, const CwBound& bound, int first, int end, CwCode* codes) {
    HWY_DYNAMIC_DISPATCH(encode_rows)(tile, bound, first, end, codes);
}

void encode_nodes(const LatticeTile& tile, const LatticeSweep& sweep, std::size_t bound,
                  std::span<const NodeRings::Node> nodes, CwByte* scratch) {
    HWY_DYNAMIC_DISPATCH(encode_nodes)(tile, sweep, bound, nodes, scratch);
}

LatticeSweep::Passes screen_batch(const LatticeTile& tile, LatticeSweep& sweep, CwLine corner, int width, int height,
                                  std::span<Toplists* const> toplists) {
    return HWY_DYNAMIC_DISPATCH(screen_batch)(tile, sweep, corner, width, height, toplists);
}

}  // namespace cwsearch::cpu
#endif
