// Where a source is, how it spins and how it orbits.
#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace cwsearch {

/// Time since the GPS epoch. An integer, because a double resolves only 238 ns at 1.4e9 s.
struct GpsTime {
    std::int64_t nanoseconds = 0;

    static constexpr GpsTime from_seconds(std::int64_t seconds) { return {seconds * 1'000'000'000}; }
    constexpr double seconds() const { return static_cast<double>(nanoseconds) / 1e9; }
    auto operator<=>(const GpsTime&) const = default;
};

/// The interval in seconds.
constexpr double operator-(GpsTime end, GpsTime start) {
    return static_cast<double>(end.nanoseconds - start.nanoseconds) / 1e9;
}

constexpr GpsTime operator+(GpsTime time, double seconds) {
    return {time.nanoseconds + static_cast<std::int64_t>(seconds * 1e9 + (seconds < 0 ? -0.5 : 0.5))};
}

/// Equatorial J2000 coordinates [rad].
struct SkyPosition {
    double alpha = 0;
    double delta = 0;

    bool operator==(const SkyPosition&) const = default;
};

/// A Keplerian orbit. The source is isolated if `asini` is 0.
struct Orbit {
    double asini = 0;   ///< Projected semi-major axis [light seconds]
    double period = 0;  ///< [s]
    GpsTime periapsis_time;
    double periapsis_argument = 0;  ///< [rad]
    double eccentricity = 0;

    bool operator==(const Orbit&) const = default;
};

/// Frequency [Hz] and its first three derivatives [Hz/s^k] at a reference time.
using Spins = std::array<double, 4>;

/// One point of the parameter space.
struct Template {
    SkyPosition sky;
    Spins spins{};
    Orbit orbit;
};

}  // namespace cwsearch
