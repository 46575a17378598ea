// Simulated signals.
#pragma once

#include "cwsearch/source.hpp"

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
    bool operator==(const Transient&) const = default;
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

    /// From the strain amplitude, and the cosine of the spin axis's inclination.
    void set_amplitude(double h0, double cosi) {
        a_plus = h0 * (1 + cosi * cosi) / 2;
        a_cross = h0 * cosi;
    }
    bool operator==(const Injection&) const = default;
};

}  // namespace cwsearch
