// How the segments of a search share their SFTs, which shapes the distribution of summed 2F in noise.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

namespace cwsearch {

/// F summed over N segments is x* Q x, where x holds each SFT's whitened noise at the template, and Q is the sum of
/// the segments' projections onto their antenna patterns. The trace of Q is 2N. Each mean weighs a value by itself.
struct SegmentSharing {
    /// Of the eigenvalues of Q. Both are 1 unless segments overlap.
    double mean_mode_weight = 1;
    double greatest_mode_weight = 1;
    /// Of the diagonal of Q. Both are about 2 / (SFTs in a segment) unless segments overlap.
    double mean_sft_weight = 1;
    double greatest_sft_weight = 1;

    /// Takes the greater of each number, which gives the fatter tail.
    void cover(const SegmentSharing& other);
};

/// `patterns` holds a and b of each SFT. `segments` are runs [first, end) of it, in order of their first SFT.
SegmentSharing sharing_of(std::span<const std::array<double, 2>> patterns,
                          std::span<const std::pair<std::size_t, std::size_t>> segments);

/// For segments of equal size, evenly spaced, when the mean SFT lies in `depth` of them.
SegmentSharing sliding_sharing(double sfts_per_segment, double depth);

}  // namespace cwsearch
