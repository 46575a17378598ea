// One body's path as piecewise Chebyshev series, the form of both the built-in ephemeris and a table that was read.
#pragma once

#include "physics/ephemeris.hpp"

#include <span>
#include <string>
#include <string_view>

namespace cwsearch {

/// Pieces of equal length that follow one another without gaps.
struct PathLayout {
    double start = 0;  ///< [GPS s]
    double piece_seconds = 0;
    std::size_t pieces = 0;
    std::size_t terms = 0;  ///< Of each coordinate in each piece

    double end() const { return start + piece_seconds * static_cast<double>(pieces); }
};

/// The bytes that data/README.md describes. `coefficients` holds x, y, z for each term of each piece.
std::string encode_path(const PathLayout& layout, std::span<const double> coefficients);

class Ephemeris::Path {
public:
    /// Uses encoded bytes in place. They must outlive the path. `name` is for messages.
    Path(std::string name, const char* bytes);
    Path(std::string name, std::string bytes);
    Path(const Path&) = delete;
    Path& operator=(const Path&) = delete;

    const PathLayout& layout() const { return layout_; }
    Motion at(GpsTime time) const;

private:
    std::string name_;
    std::string storage_;
    const char* bytes_;
    PathLayout layout_;
};

}  // namespace cwsearch
