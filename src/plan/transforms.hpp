// The sizes and costs of the transforms that make rows of 2F, for every kind of bank.
#pragma once

#include "plan/tiling.hpp"

namespace cwsearch {

/// Cutting a signal off G bins from its peak leaves an error of about 1.3 / sqrt(G) in 2F of noise.
inline constexpr int usual_guard = 32;
/// A chunk's rows share the noise weights along its middle row, so they stay within so many SFT bins of it.
inline constexpr double most_drift_bins = 2;
/// The share of a transform's period that data may fill. The window falls to zero in the rest.
inline constexpr double fullest_period = 0.92;
/// A chunk's series and the rows that are held at once. It lets a search run in 96 MiB.
inline constexpr double most_chunk_bytes = 58 << 20;
inline constexpr double most_long_length = 1 << 27;
inline constexpr double most_margin = 4096;

/// The most emission time that each segment covers [s].
std::vector<double> emission_spans(const Observation& observation, const MotionLimits& limits);

/// How the spectrum of one segment resolves a row's frequencies.
struct Resolution {
    /// With the widest bins that divide `step` and suit a segment of this span.
    Resolution(double step, double span, double longest_taper);
    /// The same bins, for a shorter segment.
    Resolution(const Resolution& longest, double span, double longest_taper);

    /// The window is 0 beyond so many periods from the centre.
    double reach() const { return flat + taper; }
    /// The bins at each end of a block, for rows that drift so far from the reference within the reach [Hz].
    double margin(double drift) const;

    double decimation;
    double bin_width;    ///< [Hz]
    double flat, taper;  ///< As in CwSegment
};

/// 4, 5 or 6 times a power of two, at which every FFT library is quick.
double smooth_length(double least);
int shortest_block(double margin);
/// The samples of a block's time series that a window of this reach keeps.
int support_of(double reach, int block_length);
/// Sets the shape's batches of FFTs, which grow into the memory that a chunk of so many bytes leaves free.
void size_batches(Shape& shape, double chunk_bytes, double blocks_to_transform);

/// Taking time as linear within an SFT loses this share of 2F at the most (Leaci and Prix, PRD 91, 102003, appendix C).
double linear_time_loss(double sft_seconds, double frequency, double orbit_acceleration);

/// Nanoseconds on one core. They only rank the choices, so rough figures do.
namespace cost {
double short_point(int length);
/// Of one job, up to the blocks' series. `terms` are the SFT bins used, summed over the SFTs.
double resampling(const Observation& observation, int streams, double bandwidth, double terms, double long_length,
                  double blocks, int block_length);
}  // namespace cost

}  // namespace cwsearch
