#pragma once

#include "data/sft/format.hpp"

#include <vector>

namespace cwsearch {

/// White Gaussian noise in one detector's SFTs. Each value is a function of the seed and its place alone, so SFTs can
/// be made in any order. A window correlates neighbouring bins, and SFTs that overlap share their common stretch.
class NoiseSource {
public:
    /// `layout` gives the detector, length and bins of each SFT. `sqrt_sx` is the one-sided amplitude spectral density
    /// [1/sqrt(Hz)]. `starts` are in order.
    NoiseSource(const SftHeader& layout, const Window& window, std::span<const GpsTime> starts, double sqrt_sx,
                std::uint64_t seed);

    /// `bins` start at `first_bin`, and lie within the layout's. Thread-safe.
    void add(GpsTime start, std::int64_t first_bin, std::span<std::complex<float>> bins) const;

private:
    void add_through_series(GpsTime start, std::int64_t first_bin, std::span<std::complex<float>> bins) const;
    std::vector<std::complex<double>> spectrum_from(GpsTime start, std::int64_t first_bin) const;

    SftHeader layout_;
    double rms_;  ///< Of a complex bin
    std::uint64_t key_;
    std::vector<double> weights_;  ///< The scaled window. Empty if all bins are independent.
};

}  // namespace cwsearch
