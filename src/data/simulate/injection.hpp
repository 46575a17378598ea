// The parameters of simulated signals, in LALPulsar's notation.
#pragma once

#include "cwsearch/source.hpp"
#include "data/sft/file_patterns.hpp"

#include <optional>
#include <span>
#include <string>

namespace cwsearch {

/// How a signal's amplitude changes with the detector's time.
struct Transient {
    enum class Shape : std::uint8_t {
        none,
        rectangular,  ///< Constant for `tau`
        exponential,  ///< Decays as exp(-t / tau), and ends after three times `tau`
    };
    Shape shape = Shape::none;
    GpsTime start;
    double tau = 0;  ///< [s]

    double seconds() const { return shape == Shape::exponential ? 3 * tau : tau; }
};

/// The strain is F+ a_plus cos(phase) + Fx a_cross sin(phase).
struct Injection {
    std::string name;  ///< Where it was given, for messages
    SkyPosition sky;
    GpsTime reference_time;
    std::array<double, 7> spins{};  ///< Frequency [Hz] and its derivatives [Hz/s^k] at the reference time
    Orbit orbit;
    double a_plus = 0;   ///< h0 (1 + cosi^2) / 2
    double a_cross = 0;  ///< h0 cosi
    double psi = 0;      ///< Polarisation angle [rad]
    double phi0 = 0;     ///< Phase at the reference time [rad]
    Transient transient;
};

/// Reads the items of --injectionSources. Each is `{name=value; ...}`, or a pattern of files that hold one source in
/// each section. A source without `refTime` gets `reference_time`, and fails if there is none.
std::vector<Injection> parse_injections(std::span<const std::string> items, std::optional<GpsTime> reference_time = {},
                                        const FileResolver& resolve = {});

}  // namespace cwsearch
