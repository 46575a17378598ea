#include "plan/transforms.hpp"

#include "support/portable_math.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace cwsearch {

std::vector<double> emission_spans(const Observation& observation, const MotionLimits& limits) {
    std::vector<double> spans;
    for (const TimeSpan& segment : observation.segments)
        spans.push_back(segment.seconds() * (1 + 1.1e-4) +
                        std::min(segment.seconds() * limits.orbit_speed, 2 * limits.orbit_delay) +
                        observation.sft_seconds * limits.orbit_speed + 1);
    return spans;
}

Resolution::Resolution(double step, double span, double longest_taper)
    : decimation(std::ceil(step * span / fullest_period)), bin_width(step / decimation), flat(span * bin_width / 2),
      taper(std::min(0.5 - flat, longest_taper)) {}

Resolution::Resolution(const Resolution& longest, double span, double longest_taper)
    : decimation(longest.decimation), bin_width(longest.bin_width), flat(span * bin_width / 2),
      taper(std::min(0.5 - flat, longest_taper)) {}

/// The window spreads a bin's amplitude by under 1e-3 beyond 2.5 / taper bins.
double Resolution::margin(double drift) const { return std::ceil((drift / bin_width + 2.5 / taper + 1) / 8) * 8; }

double smooth_length(double least) {
    double unit = 16;
    while (6 * unit < least) unit *= 2;
    return std::max(4.0, std::ceil(least / unit)) * unit;
}

int shortest_block(double margin) {
    return static_cast<int>(std::bit_ceil(static_cast<unsigned>(3 * std::min(margin, 1e8))));
}

int support_of(double reach, int block_length) {
    return std::min(block_length, static_cast<int>(std::ceil(reach * block_length / 8 + 0.1)) * 16);
}

void size_batches(Shape& shape, double chunk_bytes, double blocks_to_transform) {
    // Each call of an FFT library costs the host as much as a large GPU takes for a million points.
    constexpr double least_points = 1 << 21, most_points = 1 << 22;
    constexpr double chunk_and_batch_bytes = 80 << 20;
    const double series = 2.0 * shape.geometry.streams;
    const double segments = shape.segments;
    const double per_transform = std::max(1.0, std::floor(least_points / series / shape.geometry.long_length));
    shape.segments_per_transform = static_cast<int>(std::ceil(segments / std::ceil(segments / per_transform)));
    const double points =
        std::clamp((chunk_and_batch_bytes - chunk_bytes) / sizeof(CwComplex), least_points, most_points);
    shape.blocks_per_transform = static_cast<int>(
        std::clamp(std::floor(points / series / shape.geometry.block_length), 1.0, std::ceil(blocks_to_transform)));
}

double linear_time_loss(double sft_seconds, double frequency, double orbit_acceleration) {
    constexpr double earth_spin_acceleration = 1.131302e-10;  // [1/s]
    const double acceleration = std::max(earth_spin_acceleration, orbit_acceleration);
    return portable::pow(std::numbers::pi * frequency * acceleration * sft_seconds * sft_seconds, 2) / 180;
}

namespace cost {

double short_point(int length) {
    return 1.3 + 0.5 * std::max(0, std::countr_zero(unsigned(length)) - 10) + 50.0 / length;
}

double resampling(const Observation& observation, int streams, double bandwidth, double terms, double long_length,
                  double blocks, int block_length) {
    constexpr double sample_term = 0.045, sample = 3, sft = 30, job = 3e5;
    const double long_point = std::max(4.0, 1.5 * std::numbers::log2e * portable::log(long_length) - 19);
    const double samples = bandwidth * observation.sft_seconds + 32;
    const double sfts = observation.sfts();
    return job + sfts * sft + samples * (terms * sample_term + sfts * sample) +
           2.0 * streams *
               (static_cast<double>(observation.segments.size()) * long_length * long_point +
                2 * blocks * block_length * short_point(block_length));
}

}  // namespace cost

}  // namespace cwsearch
