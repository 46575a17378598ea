#include "physics/path.hpp"

#include "support/fail.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace cwsearch {
namespace {

using DoubleBytes = std::array<char, sizeof(double)>;
constexpr std::size_t layout_numbers = 4;

/// Converts between the host's byte order and little-endian, either way.
DoubleBytes little_endian(DoubleBytes bytes) {
    if constexpr (std::endian::native == std::endian::big) std::reverse(bytes.begin(), bytes.end());
    return bytes;
}

double number_at(const char* bytes, std::size_t index) {
    DoubleBytes number;
    std::memcpy(number.data(), bytes + index * sizeof(double), sizeof(double));
    return std::bit_cast<double>(little_endian(number));
}

PathLayout layout_of(const char* bytes) {
    return {number_at(bytes, 0), number_at(bytes, 1), static_cast<std::size_t>(number_at(bytes, 2)),
            static_cast<std::size_t>(number_at(bytes, 3))};
}

}  // namespace

std::string encode_path(const PathLayout& layout, std::span<const double> coefficients) {
    std::string bytes;
    bytes.reserve((layout_numbers + coefficients.size()) * sizeof(double));
    const auto append = [&](double number) {
        bytes.append(little_endian(std::bit_cast<DoubleBytes>(number)).data(), sizeof(double));
    };
    append(layout.start);
    append(layout.piece_seconds);
    append(static_cast<double>(layout.pieces));
    append(static_cast<double>(layout.terms));
    for (const double coefficient : coefficients) append(coefficient);
    return bytes;
}

Ephemeris::Path::Path(std::string name, const char* bytes)
    : name_(std::move(name)), bytes_(bytes), layout_(layout_of(bytes_)) {}

Ephemeris::Path::Path(std::string name, std::string bytes)
    : name_(std::move(name)), storage_(std::move(bytes)), bytes_(storage_.data()), layout_(layout_of(bytes_)) {}

Motion Ephemeris::Path::at(GpsTime time) const {
    // A double rounds a GPS time by 0.1 microseconds, in which the Earth moves 0.01 light nanoseconds.
    const double elapsed = (time.seconds() - layout_.start) / layout_.piece_seconds;
    if (!(elapsed >= 0 && elapsed < static_cast<double>(layout_.pieces))) {
        fail(ExitCode::input,
             "GPS time {:.0f} lies outside {}, which covers {:.0f} to {:.0f}; check the time, or give tables that "
             "cover it with `earth_file` and `sun_file`",
             time.seconds(), name_, layout_.start, layout_.end());
    }
    const auto piece = static_cast<std::size_t>(elapsed);
    const double x = 2 * (elapsed - static_cast<double>(piece)) - 1;

    // T[k+1] = 2 x T[k] - T[k-1] and its derivative, started from T[-1] = T[1] = x.
    Motion motion{};
    double value = 1, previous_value = x, slope = 0, previous_slope = 1;
    std::size_t index = layout_numbers + 3 * piece * layout_.terms;
    for (std::size_t term = 0; term < layout_.terms; ++term) {
        for (int axis = 0; axis < 3; ++axis) {
            const double coefficient = number_at(bytes_, index++);
            motion.position[axis] += coefficient * value;
            motion.velocity[axis] += coefficient * slope;
        }
        previous_slope = std::exchange(slope, 2 * value + 2 * x * slope - previous_slope);
        previous_value = std::exchange(value, 2 * x * value - previous_value);
    }
    for (double& component : motion.velocity) component *= 2 / layout_.piece_seconds;
    return motion;
}

}  // namespace cwsearch
