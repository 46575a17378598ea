#pragma once

#include "cwsearch/source.hpp"

#include <array>
#include <filesystem>
#include <memory>

namespace cwsearch {

using Vector3 = std::array<double, 3>;

constexpr double dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

inline constexpr double astronomical_unit = 499.00478383615643;  ///< [light seconds]

/// Relative to the solar-system barycentre, on J2000 axes.
struct Motion {
    Vector3 position;  ///< [light seconds]
    Vector3 velocity;  ///< [c]
};

/// The paths of Earth and Sun. Cheap to copy.
class Ephemeris {
public:
    /// Reads LALPulsar's tables, plain or gzipped. An empty path selects the built-in DE405,
    /// and so does LALPulsar's default name if no such file exists.
    explicit Ephemeris(const std::filesystem::path& earth_file = {}, const std::filesystem::path& sun_file = {});

    /// Both fail for a time outside the ephemeris, and name the times that it covers.
    Motion earth(GpsTime time) const;
    Motion sun(GpsTime time) const;

    /// Only copies of one object are equal.
    bool operator==(const Ephemeris&) const = default;

    class Path;

private:
    std::shared_ptr<const Path> earth_;
    std::shared_ptr<const Path> sun_;
};

}  // namespace cwsearch
