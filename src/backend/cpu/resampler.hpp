#pragma once

#include "backend/cpu/cache_lines.hpp"
#include "backend/cpu/fftw_transform.hpp"
#include "backend/cpu/padded_transform.hpp"
#include "backend/job.hpp"

#include <optional>

namespace cwsearch::cpu {

/// The values of the time series of so many blocks.
std::size_t series_values(const CwGeometry& geometry, std::size_t blocks);

/// Makes rows of 2F by resampling. It holds one thread's transforms; the series of a job's blocks may be shared.
class Resampler {
public:
    explicit Resampler(const CwGeometry& geometry);

    /// Makes the time series of each block of one segment's reference spectra, for one stream.
    void make_series(const Job& job, const CwSegment& segment, int stream, const SftData& data, CwComplex* series);
    /// Finds the response of each channel at each of a segment's knots. `responses` are the job's.
    void find_responses(const Job& job, const CwSegment& segment, const SftData& data, CwResponse* responses);
    /// From the spectra of one cell and segment.
    void fill_row(const CwSegment& segment, std::span<const CwSpectrum> spectra, const CwComplex* series,
                  const CwResponse* responses, float* row, int channel_stride);

private:
    std::size_t place_of(int block, int index) const;
    void cut_blocks(const CwSegment& segment, int index, CwComplex* series);
    void transform_block(const CwComplex* series, const CwComplex* residual, Prefetcher& ahead);
    /// Puts 2F of the block last transformed into a spectrum's row.
    void store_part(const CwResponse* responses, const CwBlockPart& part, int block, float* row, int channel_stride);

    CwGeometry geometry_;
    FftwTransform long_;
    FftwTransform short_;
    std::optional<PaddedTransform> padded_;
    std::vector<AlignedVector<CwComplex>> residuals_;
    std::vector<CwComplex> window_;
    std::vector<float> block_two_f_;
    std::vector<float> knot_sums_;
};

}  // namespace cwsearch::cpu
