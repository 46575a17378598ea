#include "backend/cpu/cpu_engine.hpp"

#include "backend/cpu/cpu_selector.hpp"
#include "backend/cpu/fftw_transform.hpp"
#include "backend/cpu/loops.hpp"
#include "support/stopwatch.hpp"

#include <algorithm>
#include <optional>

namespace cwsearch {

namespace cpu {
namespace {

std::size_t series_values(const CwGeometry& geometry, std::size_t blocks) {
    return blocks * 2 * geometry.streams * geometry.support;
}

/// Makes rows of 2F by resampling.
class Resampler {
public:
    explicit Resampler(const CwGeometry& geometry)
        : geometry_(geometry), long_(geometry.long_length, 2, 2),
          short_(geometry.block_length, 2, 2 * geometry.streams), residual_(geometry.support),
          window_(geometry.support), block_two_f_(std::size_t(geometry.channels) * geometry.block_length) {}

    /// Makes the time series of each block of the job's reference spectra.
    void prepare(const Job& job, const SftData& data, const Pulse& pulse) {
        const CwSegment& last = job.segments.back();
        const std::size_t values = series_values(geometry_, last.first_block + last.blocks);
        if (values > series_.size()) {
            series_ = {};
            series_.resize(values);
        }
        for (const CwSegment& segment : job.segments) {
            for (int sample = 0; sample < geometry_.support; ++sample)
                window_[sample] = {cw_window(geometry_, segment.flat, segment.taper, sample), 0};
            for (int stream = 0; stream < geometry_.streams; ++stream) {
                pulse();
                resample(job, segment, stream, data);
                for (int which = 0; which < 2; ++which) cut_blocks(segment, which, 2 * stream + which);
            }
        }
    }

    void fill_row(const CwSegment& segment, const CwSpectrum& spectrum, float* row, int channel_stride) {
        fill_residual(geometry_, spectrum, residual_.data());
        const auto [first_block, end_block] = blocks_of(geometry_, spectrum);
        for (int block = first_block; block < end_block; ++block) {
            const CwBlockPart part = cw_block_part(geometry_, spectrum, block);
            if (part.first >= part.end) continue;
            for (int index = 0; index < 2 * geometry_.streams; ++index) {
                multiply(series(segment.first_block + block, index), residual_.data(), geometry_.support,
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
            fill_two_f(geometry_, segment.response, amplitudes, (count - 1) * geometry_.decimation + 1,
                       block_two_f_.data(), geometry_.block_length);
            for (int channel = 0; channel < geometry_.channels; ++channel)
                for (int bin = 0; bin < count; ++bin)
                    to[channel * channel_stride + bin * geometry_.interleave] =
                        block_two_f_[channel * geometry_.block_length + bin * geometry_.decimation];
        }
    }

private:
    /// Only the start of this input is ever written, so the rest stays zero.
    static constexpr int padded_input = 1;

    CwComplex* series(int block, int index) {
        return &series_[series_values(geometry_, block) + std::size_t(index) * geometry_.support];
    }

    void resample(const Job& job, const CwSegment& segment, int stream, const SftData& data) {
        std::fill_n(long_.input(0), 2 * std::size_t(geometry_.long_length), CwComplex{});
        for (int detector = stream; detector < geometry_.detectors; detector += geometry_.streams)
            for (int index = segment.first_span[detector]; index < segment.first_span[detector + 1]; ++index) {
                const CwSpan& span = job.spans[index];
                const std::size_t sft = segment.first_sft + index - segment.first_span[0];
                add_samples(span, &data.bins[sft * data.bins_per_sft + span.first_bin], segment.bins_used,
                            long_.input(0), long_.input(1));
            }
        long_.run(0, 0);
        long_.run(1, 1);
    }

    void cut_blocks(const CwSegment& segment, int output, int index) {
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
            multiply(short_.output(0) + (geometry_.block_length - geometry_.support) / 2, window_.data(),
                     geometry_.support, series(segment.first_block + block, index));
        }
    }

    CwGeometry geometry_;
    FftwTransform long_;
    FftwTransform short_;
    std::vector<CwComplex> series_;
    std::vector<CwComplex> residual_;
    std::vector<CwComplex> window_;
    std::vector<float> block_two_f_;
};

class CpuEngine final : public Engine {
public:
    CpuEngine(const Shape& shape, Pulse pulse)
        : shape_(shape), pulse_(std::move(pulse)), selector_(shape.geometry.row_stride) {}

    void load(std::shared_ptr<const SftData> data) override { data_ = std::move(data); }

    JobResult search(const Job& job) override {
        const CwGeometry& geometry = shape_.geometry;
        Stopwatch clock;
        if (!resampler_) resampler_.emplace(geometry);
        resampler_->prepare(job, *data_, pulse_);
        usage_.seconds[EngineUsage::resample] += clock.lap();

        const int channel_stride = job.segment_count() * geometry.row_stride;
        const std::size_t cell_values = std::size_t(geometry.channels) * channel_stride;
        rows_.resize(cell_values + overread);
        selector_.begin(job);
        Toplists toplists(job.ranking);
        toplists.raise(job.thresholds);
        JobResult result;
        auto spectrum = job.spectra.begin();
        for (int cell = 0; cell < job.cells(); ++cell) {
            for (; spectrum != job.spectra.end() && spectrum->cell == cell; ++spectrum)
                resampler_->fill_row(job.segments[spectrum->segment], *spectrum,
                                     &rows_[std::size_t(spectrum->segment) * geometry.row_stride], channel_stride);
            result.take_rows(job, geometry, std::span(rows_).first(cell_values));
            usage_.seconds[EngineUsage::transform] += clock.lap();
            selector_.select(cell, rows_.data(), toplists, pulse_);
            usage_.seconds[EngineUsage::select] += clock.lap();
        }
        result.lists = toplists.members();
        return result;
    }

    std::vector<float> evaluate(const DirectJob& job) override {
        Stopwatch clock;
        const std::size_t channels = 1 + shape_.geometry.detectors;
        std::vector<float> two_f(job.templates.size() * shape_.segments * channels);
        // Segment by segment, so that its SFTs stay in the cache from one template to the next.
        for (int segment = 0; segment < shape_.segments; ++segment)
            for (std::size_t index = 0; index < job.templates.size(); ++index) {
                pulse_();
                std::copy_n(direct_two_f(shape_, *data_, job, index, segment).begin(), channels,
                            &two_f[(index * shape_.segments + segment) * channels]);
            }
        usage_.seconds[EngineUsage::direct] += clock.seconds();
        return two_f;
    }

    EngineUsage usage() override { return usage_; }

private:
    Shape shape_;
    Pulse pulse_;
    std::shared_ptr<const SftData> data_;
    std::optional<Resampler> resampler_;
    Selector selector_;
    std::vector<float> rows_;
    EngineUsage usage_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Engine> make_cpu_engine(const Shape& shape, Pulse pulse) {
    return std::make_unique<cpu::CpuEngine>(shape, std::move(pulse));
}

std::array<float, CW_MAX_CHANNELS> direct_two_f(const Shape& shape, const SftData& data, const DirectJob& job,
                                                std::size_t index, int segment) {
    const int detectors = shape.geometry.detectors;
    const CwTemplate& point = job.templates[index];
    const CwResponse* response = &job.responses[(point.track * shape.segments + segment) * (1 + detectors)];
    const int* first_sfts = &data.first_sfts[segment * detectors];
    std::array<float, CW_MAX_CHANNELS> two_f{};
    CwComplex fa{};
    CwComplex fb{};
    for (int detector = 0; detector < detectors; ++detector) {
        const auto [a, b] = cpu::direct_amplitudes(point, &job.arrivals[point.track * shape.sfts], data,
                                                   first_sfts[detector], first_sfts[detector + 1], job.half_width);
        two_f[1 + detector] = response[1 + detector].baseline + cw_power(response[1 + detector], a, b);
        fa = cw_add_scaled(fa, 1, a);
        fb = cw_add_scaled(fb, 1, b);
    }
    two_f[0] = response[0].baseline + cw_power(response[0], fa, fb);
    return two_f;
}

std::uint64_t cpu_engine_bytes(const Shape& shape) {
    const CwGeometry& geometry = shape.geometry;
    const std::uint64_t complex_values = cpu::series_values(geometry, shape.blocks) + 4ULL * geometry.long_length;
    const std::uint64_t rows = std::uint64_t(geometry.channels) * shape.segments * geometry.row_stride;
    const std::uint64_t tables = 5ULL * shape.fine_points * shape.segments;
    return complex_values * sizeof(CwComplex) + (rows + tables) * sizeof(float) + shape.sfts * sizeof(CwSpan);
}

}  // namespace cwsearch
