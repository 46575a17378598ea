#pragma once

#include "backend/cpu/cache_lines.hpp"
#include "kernels/dialect.h"

namespace cwsearch::cpu {

/// The forward FFT, unscaled, of a short series that is padded with zeros to a power of two.
///
/// With L lanes in a vector, N = L M, and W_N = exp(-2 pi i / N):
///   X[L m + l] = sum over a < M of W_M^(a m) W_N^(a l) (sum over b of x[a + M b] W_L^(b l))
/// So each lane runs an FFT of M points, no value changes its lane, and the inner sum skips the zeros. Terms that lie
/// equally far from its middle have conjugate roots, and so share their products.
struct PaddedTransform {
    /// FFTW is faster with narrow vectors, and for lengths that leave the first-level cache.
    static bool serves(int length);

    PaddedTransform(int length, int support);
    /// `input` has `length` values, of which those from `support` on are zeros.
    void run(const CwComplex* input, CwComplex* output);

    int points, pairs;  ///< M, and half the values of b
    /// Vectors of real and then imaginary parts: each pair's root, each a's twiddle, and the M points.
    AlignedVector<float> lane_roots, twiddles, work;
    /// For each pair and a, the upper term plus the lower, and the upper less the lower.
    AlignedVector<CwComplex> sums, differences;
    std::vector<CwComplex> roots;  ///< W_M^j
    std::vector<int> reversed;     ///< Each place with its bits in reverse order
};

}  // namespace cwsearch::cpu
