// The window and the Fourier transform that turn a stretch of simulated strain into an SFT.
#pragma once

#include "data/sft/format.hpp"

#include <complex>
#include <span>

namespace cwsearch {

/// The fraction of an SFT over which the window rises, as a raised cosine. It falls over as much.
/// An unknown window counts as rectangular.
double ramp_fraction(SftWindow window);

/// The window at `position`, which runs from 0 to 1 over the SFT.
double window_value(SftWindow window, double position);

/// In place: x[m] = sum over j of x[j] exp(-2 pi i j m / n). Thread-safe, and the same bits on every call.
void fourier_transform(std::span<std::complex<double>> samples);

/// exp(2 pi i cycles)
std::complex<double> turn(double cycles);

}  // namespace cwsearch
