#include "backend/cpu/resampler.hpp"

#include "backend/cpu/loops.hpp"

#include <algorithm>

namespace cwsearch::cpu {

namespace {

/// Only the start of this input is ever written, so the rest stays zero.
constexpr int padded_input = 1;

}  // namespace

std::size_t series_values(const CwGeometry& geometry, std::size_t blocks) {
    return blocks * 2 * geometry.streams * geometry.support;
}

Resampler::Resampler(const CwGeometry& geometry)
    : geometry_(geometry), long_(geometry.long_length, 2, 2), short_(geometry.block_length, 2, 2 * geometry.streams),
      residual_(geometry.support), window_(geometry.support),
      block_two_f_(std::size_t(geometry.channels) * geometry.block_length) {}

std::size_t Resampler::place_of(int block, int index) const {
    return series_values(geometry_, block) + std::size_t(index) * geometry_.support;
}

void Resampler::make_series(const Job& job, const CwSegment& segment, int stream, const SftData& data,
                            CwComplex* series) {
    std::fill_n(long_.input(0), 2 * std::size_t(geometry_.long_length), CwComplex{});
    for (int detector = stream; detector < geometry_.detectors; detector += geometry_.streams)
        for (int sft = segment.first_sft[detector]; sft < segment.first_sft[detector + 1]; ++sft) {
            const CwSpan span =
                cw_span(&segment, (*job.arrivals)[sft], geometry_.long_length, data.first_bins[sft], data.bins_per_sft);
            add_samples(span, &data.bins[std::size_t(sft) * data.bins_per_sft + span.first_bin], segment.bins_used,
                        long_.input(0), long_.input(1));
        }
    long_.run(0, 0);
    long_.run(1, 1);
    for (int sample = 0; sample < geometry_.support; ++sample)
        window_[sample] = {cw_window(geometry_, segment.flat, segment.taper, sample), 0};
    for (int which = 0; which < 2; ++which) cut_blocks(segment, which, 2 * stream + which, series);
}

void Resampler::cut_blocks(const CwSegment& segment, int output, int index, CwComplex* series) {
    const CwComplex* spectrum = long_.output(output);
    for (int block = 0; block < segment.blocks; ++block) {
        CwComplex* bins = short_.input(0);
        bins[0] = spectrum[cw_block_source(geometry_, block, 0)];
        // The other positions run down the spectrum, and wrap round at its start.
        for (int position = 1; position < geometry_.block_length;) {
            const int source = cw_block_source(geometry_, block, position);
            const int count = std::min(source + 1, geometry_.block_length - position);
            std::reverse_copy(spectrum + source + 1 - count, spectrum + source + 1, bins + position);
            position += count;
        }
        short_.run(0, 0);
        multiply(short_.output(0) + (geometry_.block_length - geometry_.support) / 2, window_.data(), geometry_.support,
                 series + place_of(segment.first_block + block, index));
    }
}

void Resampler::fill_row(const CwSegment& segment, const CwSpectrum& spectrum, const CwComplex* series, float* row,
                         int channel_stride) {
    fill_residual(geometry_, spectrum, residual_.data());
    const auto [first_block, end_block] = blocks_of(geometry_, spectrum);
    for (int block = first_block; block < end_block; ++block) {
        const CwBlockPart part = cw_block_part(geometry_, spectrum, block);
        if (part.first >= part.end) continue;
        for (int index = 0; index < 2 * geometry_.streams; ++index) {
            multiply(series + place_of(segment.first_block + block, index), residual_.data(), geometry_.support,
                     short_.input(padded_input));
            short_.run(padded_input, index);
        }
        const int count = part.end - part.first;
        const CwComplex* amplitudes = short_.output(0) + part.origin + part.first * geometry_.decimation;
        float* to = row + spectrum.first_output + part.first * geometry_.interleave;
        if (geometry_.decimation == 1 && geometry_.interleave == 1) {
            fill_two_f(geometry_, segment.response, amplitudes, count, to, channel_stride);
            continue;
        }
        fill_two_f(geometry_, segment.response, amplitudes, (count - 1) * geometry_.decimation + 1, block_two_f_.data(),
                   geometry_.block_length);
        for (int channel = 0; channel < geometry_.channels; ++channel)
            for (int bin = 0; bin < count; ++bin)
                to[channel * channel_stride + bin * geometry_.interleave] =
                    block_two_f_[channel * geometry_.block_length + bin * geometry_.decimation];
    }
}

}  // namespace cwsearch::cpu
