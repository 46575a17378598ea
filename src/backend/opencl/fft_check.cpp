#include "backend/opencl/fft_check.hpp"

#include <fmt/format.h>

#include <complex>
#include <numbers>

namespace cwsearch::opencl {

namespace {

/// A series whose every sample and every bin has the same size, so that no butterfly can fail unseen. For even N + c,
/// the transform of  x_n = exp(i pi n (n + c) / N)  is the Gauss sum  X_k = sqrt(N) exp(i pi (N - (c - 2k)^2) / 4N).
class Chirp {
public:
    explicit Chirp(std::int64_t length) : length_(length), offset_(length / 7 * 2 + 2 + length % 2) {}

    std::vector<std::complex<float>> samples() const {
        std::vector<std::complex<float>> series(length_);
        const std::complex<double> bend = turn(8);
        std::complex<double> sample;
        std::complex<double> step;
        for (std::int64_t n = 0; n < length_; ++n, sample *= step, step *= bend) {
            if (n % 1024 == 0) {
                sample = turn(4 * n * (n + offset_));
                step = turn(4 * (2 * n + 1 + offset_));
            }
            series[n] = sample;
        }
        return series;
    }

    /// X_k / sqrt(N)
    std::complex<double> bin(std::int64_t k) const { return turn(length_ - (offset_ - 2 * k) * (offset_ - 2 * k)); }

private:
    /// exp(i pi steps / 4N)
    std::complex<double> turn(std::int64_t steps) const {
        return std::polar(1.0, std::numbers::pi * double(steps % (8 * length_)) / double(4 * length_));
    }

    std::int64_t length_;
    std::int64_t offset_;
};

}  // namespace

void check_fft(Queue& queue, DeviceFft& fft, int length, int batch) {
    const Chirp chirp(length);
    std::vector<std::complex<float>> series = chirp.samples();
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(series));
    const std::array<std::size_t, 2> offsets{0, bytes.size() * (batch - 1)};
    const std::unique_ptr<DeviceMemory> data = queue.allocate(bytes.size() * batch);
    const std::unique_ptr<DeviceMemory> scratch = queue.allocate(std::max<std::size_t>(fft.scratch_bytes(), 16));
    for (const std::size_t offset : offsets) queue.write(*data, offset, bytes);
    fft.run(*data, *scratch);
    fft.forget_buffers();
    for (const std::size_t offset : offsets) {
        queue.read(*data, offset, bytes);
        const int stride = length / 8192 * 2 + 1;
        for (int k = 0; k < length; k += stride) {
            const double error = std::abs(std::complex<double>(series[k]) / std::sqrt(length) - chirp.bin(k));
            constexpr double tolerance = 1e-4;
            if (!(error <= tolerance))
                throw DeviceFailure(fmt::format("wrong results: an FFT of {} points is off by {:.2g}", length, error));
        }
    }
}

}  // namespace cwsearch::opencl
