// The CPU's inner loops. Each runs in the widest vector instructions that the processor has.
#pragma once

#include "backend/screen.hpp"

#ifdef __clang__
#define CW_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define CW_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace cwsearch::cpu {

/// Loops may read this many values past the end of a buffer of 2F or of codes.
inline constexpr int overread = 256;

/// Adds one SFT's samples to the series weighted by a and by b.
void add_samples(const CwSpan& span, const CwComplex* bins, int bins_used, CwComplex* a, CwComplex* b);
void fill_residual(const CwGeometry& geometry, const CwSpectrum& spectrum, int block, CwComplex* residual);
void multiply(const CwComplex* a, const CwComplex* b, int count, CwComplex* product);
/// Adds one SFT to the antenna sums at `count` knots. `sums` holds aa of each knot, then bb, then ab.
void add_to_knots(const CwSpan& span, const CwVariance* variances, int count, float* sums);
/// From Fa and Fb of each stream, `block_length` apart, to 2F of each channel, `channel_stride` apart. It takes every
/// bin from the first frequency of a block's part to the last. `responses` are the segment's.
void fill_two_f(const CwGeometry& geometry, const CwResponse* responses, const CwBlockPart& part, int block,
                const CwComplex* amplitudes, float* two_f, int channel_stride);
/// The values between those written are read and written back, so no other thread may own them.
void copy_strided(const float* from, std::ptrdiff_t from_stride, int count, float* to, std::ptrdiff_t to_stride);

/// A run of bins of one cell, for one sweep.
struct Tile {
    const Job& job;
    const CwLevel& level;
    std::span<const int> offsets;  ///< In the pooled rows, by block and segment
    std::span<const int> shifts;
    std::span<const CwBound> bounds;
    std::span<const int> lists;
    const float* rows;  ///< At the tile's first bin
    int row_stride;
    int bins;
    std::uint64_t first_index;
    CwCode* pooled;  ///< Two rows for each bound and segment, and two more of scratch
    float* scratch;  ///< Two rows
    int pooled_stride;
    int band_offset;                      ///< The bins of its first toplist band that lie before it
    std::span<Toplists* const> toplists;  ///< Of each band that it meets
};

/// Offers each template of the tile that may enter the sweep's lists.
ScreenTuner::Work sweep_tile(const Tile& tile);

}  // namespace cwsearch::cpu
