#include "backend/cpu/resampler.hpp"

#include "backend/cpu/loops.hpp"

#include <algorithm>

namespace cwsearch::cpu {

namespace {

/// Only the start of this input is ever written, so the rest stays zero.
constexpr int padded_input = 1;
/// Interleaved spectra go through a block together, so that its series and its part of the row are fetched once.
constexpr int spectra_at_once = 16;

}  // namespace

std::size_t series_values(const CwGeometry& geometry, std::size_t blocks) {
    return blocks * 2 * geometry.streams * geometry.support;
}

Resampler::Resampler(const CwGeometry& geometry)
    : geometry_(geometry), long_(geometry.long_length, 2, 1), short_(geometry.block_length, 2, 2 * geometry.streams),
      residuals_(std::min(geometry.interleave, spectra_at_once), AlignedVector<CwComplex>(geometry.support)),
      window_(geometry.support), block_two_f_(std::size_t(geometry.channels) * geometry.block_length) {
    if (PaddedTransform::serves(geometry.block_length)) padded_.emplace(geometry.block_length, geometry.support);
}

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
    for (int sample = 0; sample < geometry_.support; ++sample)
        window_[sample] = {cw_window(geometry_, segment.flat, segment.taper, sample), 0};
    for (int which = 0; which < 2; ++which) {
        long_.run(which, 0);
        cut_blocks(segment, 2 * stream + which, series);
    }
}

void Resampler::find_responses(const Job& job, const CwSegment& segment, const SftData& data, CwResponse* responses) {
    const int knots = segment.knots;
    knot_sums_.assign(std::size_t{3} * knots * geometry_.detectors, 0);
    const auto sums_of = [&](int detector) { return &knot_sums_[std::size_t{3} * knots * detector]; };
    for (int detector = 0; detector < geometry_.detectors; ++detector)
        for (int sft = segment.first_sft[detector]; sft < segment.first_sft[detector + 1]; ++sft)
            add_to_knots(
                cw_span(&segment, (*job.arrivals)[sft], geometry_.long_length, data.first_bins[sft], data.bins_per_sft),
                &data.variances[std::size_t(sft) * data.bins_per_sft], knots, sums_of(detector));
    for (int knot = 0; knot < knots; ++knot) {
        CwResponse* response = responses + std::size_t(segment.first_knot + knot) * geometry_.channels;
        CwAntenna all{};
        for (int detector = 0; detector < geometry_.detectors; ++detector) {
            const float* sums = sums_of(detector) + knot;
            const CwAntenna own{sums[0], sums[knots], sums[2 * knots]};
            if (geometry_.channels > 1)
                response[1 + detector] =
                    cw_response(own, segment.first_sft[detector] < segment.first_sft[detector + 1]);
            all = cw_add_antenna(all, own);
        }
        response[0] = cw_response(all, true);
    }
}

void Resampler::cut_blocks(const CwSegment& segment, int index, CwComplex* series) {
    const CwComplex* spectrum = long_.output(0);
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

void Resampler::fill_row(const CwSegment& segment, std::span<const CwSpectrum> spectra, const CwComplex* series,
                         const CwResponse* responses, float* row, int channel_stride) {
    responses += std::size_t(segment.first_knot) * geometry_.channels;
    while (!spectra.empty()) {
        const std::span group = spectra.first(std::min(spectra.size(), residuals_.size()));
        spectra = spectra.subspan(group.size());
        int first_block = segment.blocks;
        int end_block = 0;
        for (const CwSpectrum& spectrum : group) {
            const auto [first, end] = blocks_of(geometry_, spectrum);
            first_block = std::min(first_block, first);
            end_block = std::max(end_block, end);
        }
        for (int block = first_block; block < end_block; ++block) {
            // The next block's series come from memory meanwhile, a share with each FFT.
            Prefetcher ahead(std::as_bytes(std::span(series + place_of(segment.first_block + block + 1, 0),
                                                     block + 1 < end_block ? series_values(geometry_, 1) : 0)),
                             group.size() * 2 * geometry_.streams);
            for (std::size_t index = 0; index < group.size(); ++index) {
                if (block == first_block || group[index].swing.rate != 0)
                    fill_residual(geometry_, group[index], block, residuals_[index].data());
                const CwBlockPart part = cw_block_part(geometry_, group[index], block);
                if (part.first >= part.end) continue;
                transform_block(series + place_of(segment.first_block + block, 0), residuals_[index].data(), ahead);
                store_part(responses, part, block, row + group[index].first_output, channel_stride);
            }
        }
    }
}

void Resampler::transform_block(const CwComplex* series, const CwComplex* residual, Prefetcher& ahead) {
    for (int index = 0; index < 2 * geometry_.streams; ++index) {
        multiply(series + place_of(0, index), residual, geometry_.support, short_.input(padded_input));
        ahead.fetch_share();
        if (padded_)
            padded_->run(short_.input(padded_input), short_.output(index));
        else
            short_.run(padded_input, index);
    }
}

void Resampler::store_part(const CwResponse* responses, const CwBlockPart& part, int block, float* row,
                           int channel_stride) {
    const int count = part.end - part.first;
    float* to = row + part.first * geometry_.interleave;
    if (geometry_.decimation == 1 && geometry_.interleave == 1)
        return fill_two_f(geometry_, responses, part, block, short_.output(0), to, channel_stride);
    fill_two_f(geometry_, responses, part, block, short_.output(0), block_two_f_.data(), geometry_.block_length);
    for (int channel = 0; channel < geometry_.channels; ++channel)
        copy_strided(&block_two_f_[std::size_t(channel) * geometry_.block_length], geometry_.decimation, count,
                     to + std::ptrdiff_t{channel} * channel_stride, geometry_.interleave);
}

}  // namespace cwsearch::cpu
