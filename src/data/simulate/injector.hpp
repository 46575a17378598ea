#pragma once

#include "data/sft/format.hpp"
#include "data/simulate/injection.hpp"
#include "physics/ephemeris.hpp"
#include "physics/spins.hpp"

namespace cwsearch {

/// Adds signals to SFTs: the Fourier integral of the windowed strain, with the true phase and antenna pattern
/// throughout the SFT. Each bin is right to about 2e-4 of the signal's peak, however far from the signal it lies.
/// The image at negative frequency is left out; it is 1 / (2 pi f T) of the peak.
class Injector {
public:
    /// `longest_step` [s] limits the spacing of the exact timings between which the phase is interpolated.
    Injector(std::vector<Injection> sources, Ephemeris ephemeris, double sft_seconds, double longest_step = 120);

    /// Adds every source to `bins`, which start at `first_bin`, in strain times seconds as in a file. What a bin gets
    /// does not depend on the run that it is in. An unknown window counts as rectangular. Thread-safe.
    void add(Detector detector, GpsTime start, SftWindow window, std::int64_t first_bin,
             std::span<std::complex<float>> bins) const;
    void add_windowed(Detector detector, GpsTime start, const Window& window, std::int64_t first_bin,
                      std::span<std::complex<float>> bins) const;

private:
    std::vector<Injection> sources_;
    Ephemeris ephemeris_;
    double sft_seconds_;
    std::size_t steps_;  ///< Intervals between exact timings in one SFT
};

/// The frequency [Hz] at the source, `tau` seconds after its reference time.
inline double spin_frequency(const Injection& source, double tau) { return extrapolated(source.spins, tau)[0]; }

}  // namespace cwsearch
