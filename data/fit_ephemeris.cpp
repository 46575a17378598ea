// Makes the built-in ephemeris from LALPulsar's tables. See README.md in this folder.
#include "physics/ephemeris_table.hpp"
#include "support/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <numbers>
#include <vector>

namespace cwsearch {
namespace {

constexpr std::size_t terms = 12;
/// Many more samples than terms, so that the small steps between the table's entries average out.
constexpr int samples = 512;

/// Projects each piece of the table on the Chebyshev polynomials, by Gauss-Chebyshev quadrature.
std::string fit(const Ephemeris::Path& table, double piece_days) {
    const double start = table.layout().start, span = table.layout().end() - start;
    const double pieces = std::ceil(span / (piece_days * 86400));
    const PathLayout layout{start, span / pieces, static_cast<std::size_t>(pieces), terms};
    std::vector<double> coefficients(layout.pieces * terms * 3);
    for (std::size_t piece = 0; piece < layout.pieces; ++piece) {
        for (int sample = 0; sample < samples; ++sample) {
            const double angle = std::numbers::pi * (sample + 0.5) / samples;
            const double elapsed = layout.piece_seconds * (static_cast<double>(piece) + (1 + std::cos(angle)) / 2);
            const Vector3 position = table.at(GpsTime{} + start + elapsed).position;
            for (std::size_t term = 0; term < terms; ++term) {
                const double weight = (term == 0 ? 1 : 2) * std::cos(static_cast<double>(term) * angle) / samples;
                for (int axis = 0; axis < 3; ++axis)
                    coefficients[(piece * terms + term) * 3 + axis] += weight * position[axis];
            }
        }
    }
    return encode_path(layout, coefficients);
}

void convert(const char* table_file, Body body, double piece_days, const std::filesystem::path& output) {
    const auto table = read_ephemeris_table(table_file, body);
    const std::string bytes = fit(*table, piece_days);
    write_file(output, bytes);

    const Ephemeris::Path fitted("the fit", bytes);
    const PathLayout& entries = table->layout();
    double position_error = 0, velocity_error = 0;
    for (std::size_t entry = 0; entry < entries.pieces; ++entry) {
        const GpsTime time = GpsTime{} + entries.start + entries.piece_seconds * (static_cast<double>(entry) + 0.5);
        const Motion wanted = table->at(time), got = fitted.at(time);
        const auto distance = [](const Vector3& p, const Vector3& q) {
            return std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]);
        };
        position_error = std::max(position_error, distance(wanted.position, got.position));
        velocity_error = std::max(velocity_error, distance(wanted.velocity, got.velocity));
    }
    fmt::print("{}: {} bytes, largest error {:.1e} light seconds and {:.1e} c\n", output.string(), bytes.size(),
               position_error, velocity_error);
}

}  // namespace
}  // namespace cwsearch

int main(int argc, char** argv) try {
    if (argc != 4) throw std::invalid_argument("usage: fit_ephemeris EARTH_TABLE SUN_TABLE OUTPUT_FOLDER");
    const std::filesystem::path folder = argv[3];
    cwsearch::convert(argv[1], cwsearch::Body::earth, 8, folder / "de405-earth.bin");
    cwsearch::convert(argv[2], cwsearch::Body::sun, 32, folder / "de405-sun.bin");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
