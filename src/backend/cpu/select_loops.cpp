#include "backend/cpu/bound_terms.hpp"
#include "backend/cpu/loops.hpp"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/select_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/cpu/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

using Floats = HWY_CAPPED(float, 16);
using Vector = hn::Vec<Floats>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));
/// Vectors of positions that are bounded at once.
constexpr int strip = 4;

HWY_INLINE std::uint64_t bits_at_least(Vector values, float limit) {
    const Floats tag;
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(tag, hn::Ge(values, hn::Set(tag, limit)), bytes);
    return bytes[0] | std::uint64_t{bytes[1]} << 8;
}

template <int runs>
void deal(const CwCode* values, int positions, std::ptrdiff_t run_stride, CwCode* __restrict dealt) {
    CW_INDEPENDENT_ITERATIONS
    for (int position = 0; position < positions; ++position)
#pragma GCC unroll 16
        for (int run = 0; run < runs; ++run) dealt[run * run_stride + position] = values[position * runs + run];
}

/// Makes the pooled rows of one bound, laid out as cw_pooled_offset says.
void pool(const Tile& tile, std::size_t bound_index) {
    const Job& job = tile.job;
    const CwBound bound = tile.bounds[bound_index];
    const int segments = job.segment_count();
    const int shift = tile.level.bin_shift;
    const std::ptrdiff_t stride = tile.pooled_stride;
    for (int segment = 0; segment < segments; ++segment) {
        const int length = (tile.bins + job.segments[segment].row_length - job.fine.bins + 31) / 32 * 32;
        const int pool = cw_pool_width(&job.segments[segment], tile.level);
        const bool has_narrow = pool > 1 << shift;
        CwCode* pooled = tile.pooled + 2 * (bound_index * segments + segment) * stride;
        CwCode* wide = shift == 0 ? pooled : tile.pooled + 2 * tile.bounds.size() * segments * stride;
        CwCode* __restrict codes = has_narrow ? wide + stride : wide;
        const float* terms = tile.scratch;
        fill_terms(bound, job.ranking, tile.rows + std::ptrdiff_t{segment} * tile.row_stride,
                   std::ptrdiff_t{segments} * tile.row_stride, length, tile.scratch, tile.scratch + stride);
        for (int bin = 0; bin < length; ++bin) codes[bin] = static_cast<CwCode>(cw_bound_code(bound, terms[bin]));
        widen_to(Codes(), codes, length, pool - (has_narrow ? 1 : 0));
        if (has_narrow) widen(Codes(), codes, length, 1, 1, wide);
        constexpr std::array by_shift{deal<2>, deal<4>, deal<8>, deal<16>};
        for (int row = 0; shift > 0 && row < (has_narrow ? 2 : 1); ++row)
            by_shift[shift - 1](wide + row * stride, length >> shift, stride >> shift, pooled + row * stride);
    }
}

/// Ranks the templates of one fine point at up to one vector of bins, and offers those that reach a threshold.
HWY_INLINE void try_templates(const Tile& tile, int fine1, int fine2, int first_bin, int count) {
    const Floats tag;
    const Job& job = tile.job;
    const CwStatistics& statistics = job.ranking.statistics;
    const int segments = job.segment_count();
    const int channel_stride = segments * tile.row_stride;
    const int* shifts = &tile.shifts[std::size_t(fine1 * job.fine.count2 + fine2) * segments];
    const float* rows = tile.rows + first_bin;

    HWY_ALIGN float sum[lanes], loudest[lanes], counts[lanes], line[lanes], transient_line[lanes];
    Vector total = hn::Zero(tag), greatest = total, above = total;
    for (int segment = 0; segment < segments; ++segment) {
        const Vector value = hn::LoadU(tag, rows + shifts[segment]);
        total = hn::Add(total, value);
        greatest = hn::Max(greatest, value);
        above = hn::Add(above,
                        hn::IfThenElseZero(hn::Gt(value, hn::Set(tag, statistics.count_threshold)), hn::Set(tag, 1)));
    }
    hn::Store(total, tag, sum);
    hn::Store(greatest, tag, loudest);
    hn::Store(above, tag, counts);
    std::fill_n(line, lanes, statistics.noise_odds);
    std::fill_n(transient_line, lanes, statistics.noise_odds);

    const auto band_of = [&](int lane) {
        return tile.toplists.size() == 1 ? 0 : (tile.band_offset + first_bin + lane) / job.fine.band_bins;
    };
    const int first_band = band_of(0);
    const int last_band = band_of(count - 1);
    const auto reaching = [&]() HWY_ATTR {
        std::uint64_t reach = 0;
        for (const int list : tile.lists) {
            CwRank threshold = tile.toplists[first_band]->thresholds()[list];
            for (int band = first_band + 1; band <= last_band; ++band)
                if (const CwRank& next = tile.toplists[band]->thresholds()[list]; cw_reaches(threshold, next))
                    threshold = next;
            const float transient_odds = statistics.transient_odds;
            HWY_ALIGN float statistic[lanes];
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane)
                statistic[lane] = cw_statistic(threshold.kind, sum[lane], loudest[lane], counts[lane], line[lane],
                                               transient_line[lane], transient_odds);
            const Vector value = hn::Load(tag, statistic);
            const auto loses_tie =
                hn::And(hn::Eq(value, hn::Set(tag, threshold.statistic)), hn::Lt(total, hn::Set(tag, threshold.sum)));
            reach |= bits_at_least(hn::IfThenElse(loses_tie, hn::Set(tag, -infinity), value), threshold.statistic);
        }
        return reach & ((std::uint64_t{1} << count) - 1);
    };
    // Each detector can only lower a statistic, so most templates drop out before all are summed.
    // `reaching` is called in one place, or GCC compiles one copy with half vectors, whose stores stall the next load.
    std::uint64_t reach = 0;
    for (int channel = 1;; ++channel) {
        reach = reaching();
        if (reach == 0 || channel == job.ranking.channels) break;
        total = greatest = hn::Zero(tag);
        for (int segment = 0; segment < segments; ++segment) {
            const Vector value = hn::LoadU(tag, rows + std::ptrdiff_t{channel} * channel_stride + shifts[segment]);
            total = hn::Add(total, value);
            greatest = hn::Max(greatest, value);
        }
        HWY_ALIGN float own_sum[lanes], own_loudest[lanes];
        hn::Store(total, tag, own_sum);
        hn::Store(greatest, tag, own_loudest);
        const float prior = statistics.line_prior[channel - 1];
        const float transient_prior = statistics.transient_line_prior[channel - 1];
        const float transient_odds = statistics.transient_odds;
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) {
            line[lane] = cw_max(line[lane], cw_line_odds(prior, own_sum[lane]));
            transient_line[lane] =
                cw_max(transient_line[lane],
                       cw_transient_line_odds(transient_prior, transient_odds, own_sum[lane], own_loudest[lane]));
        }
        total = hn::Load(tag, sum);
    }

    for (; reach != 0; reach &= reach - 1) {
        const int lane = std::countr_zero(reach);
        Candidate candidate;
        candidate.index = tile.first_index + fine1 * job.fine.stride1 + fine2 * job.fine.stride2 + first_bin + lane;
        cw_gather(&candidate, rows + lane, shifts, segments, job.ranking.channels, channel_stride,
                  statistics.count_threshold);
        for (const int list : tile.lists) tile.toplists[band_of(lane)]->offer(list, candidate);
    }
}

/// Calls `action(first bin, count)` for vectors of bins that cover the passing positions of a vector, each bin once.
template <class Action>
HWY_INLINE int cover_passes(const Tile& tile, int first_position, std::uint32_t passes, const Action& action) {
    const int shift = tile.level.bin_shift;
    const int end = std::min(tile.bins, (first_position + code_lanes) << shift);
    int vectors = 0;
    for (int done = 0; passes != 0; passes &= passes - 1) {
        const int first = (first_position + std::countr_zero(passes)) << shift;
        for (done = std::max(done, first); done < std::min(first + (1 << shift), end); done += lanes, ++vectors)
            action(done, std::min(lanes, end - done));
    }
    return vectors;
}

ScreenTuner::Work sweep_tile(const Tile& tile) {
    const Job& job = tile.job;
    const CwLevel& level = tile.level;
    const int segments = job.segment_count();
    const int positions = ((tile.bins - 1) >> level.bin_shift) + 1;
    std::size_t pooled_bounds = 0;
    const auto pooled_for = [&](std::size_t bound) HWY_ATTR {
        if (bound == pooled_bounds) pool(tile, pooled_bounds++);
        return tile.pooled + 2 * bound * segments * tile.pooled_stride;
    };
    std::int64_t tried = 0;
    std::int64_t tried_after_first = 0;
    const auto follow_up = [&](int bundle, int first, std::uint32_t passes) HWY_ATTR {
        passes &= ~std::uint32_t{0} >> (32 - std::min(code_lanes, positions - first));
        tried_after_first += cover_passes(tile, first, passes, [](int, int) {});
        for (std::size_t bound = 1; bound < tile.bounds.size() && passes != 0; ++bound) {
            CodeVector sums;
            sum_codes<1>(Codes(), pooled_for(bound) + first, &tile.offsets[std::size_t(bundle) * segments], segments,
                         &sums);
            passes &= lanes_reaching(Codes(), sums, tile.bounds[bound].limit);
        }
        if (passes == 0) return;
        const int first1 = bundle / level.bundles2 * level.step1;
        const int first2 = bundle % level.bundles2 * level.step2;
        tried += cover_passes(tile, first, passes, [&](int bin, int count) HWY_ATTR {
            for (int fine1 = first1; fine1 < std::min(first1 + level.step1, job.fine.count1); ++fine1)
                for (int fine2 = first2; fine2 < std::min(first2 + level.step2, job.fine.count2); ++fine2)
                    try_templates(tile, fine1, fine2, bin, count);
        });
    };

    const CwCode* pooled = tile.bounds.empty() ? nullptr : pooled_for(0);
    const int limit = tile.bounds.empty() ? 0 : tile.bounds[0].limit;
    const int bundles = cw_bundles(level);
    for (int first = 0; first < positions; first += strip * code_lanes)
        for (int bundle = 0; bundle < bundles; ++bundle) {
            CodeVector sums[strip];
            sum_codes<strip>(Codes(), pooled == nullptr ? nullptr : pooled + first,
                             &tile.offsets[std::size_t(bundle) * segments], pooled == nullptr ? 0 : segments, sums);
            std::uint32_t passes[strip];
            std::uint32_t any = 0;
            for (int vector = 0; vector < strip; ++vector)
                any |= passes[vector] = lanes_reaching(Codes(), sums[vector], limit);
            for (int vector = 0; any != 0 && vector < strip && first + vector * code_lanes < positions; ++vector)
                if (passes[vector] != 0) follow_up(bundle, first + vector * code_lanes, passes[vector]);
        }
    const double cost_of_vector = 2.0 * code_lanes * level.step1 * level.step2;
    return {double(positions) * cw_bundles(level), 10.0 * tile.bins, double(tried) * cost_of_vector,
            double(tried_after_first) * cost_of_vector};
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::cpu {

HWY_EXPORT(sweep_tile);

ScreenTuner::Work sweep_tile(const Tile& tile) { return HWY_DYNAMIC_DISPATCH(sweep_tile)(tile); }

}  // namespace cwsearch::cpu
#endif
