// The most likely amplitudes of a signal (Jaranowski, Krolak and Schutz, PRD 58, 063001; Prix, LIGO-T0900149).
#pragma once

#include "plan/job_builder.hpp"

#include <complex>

namespace cwsearch {

/// The sums over SFTs of a^2, b^2 and a b, each times its noise weight.
struct AntennaMatrix {
    double aa = 0, bb = 0, ab = 0;
};

/// What 2F is made of, for noise weights whose mean is 1. The phases count from the middle of the data.
struct MatchedFilters {
    std::complex<double> fa, fb;
    AntennaMatrix antenna;
    double time_over_noise = 0;  ///< The mean of SFT length / power spectral density, less what windows lose [1]
};

/// By the direct method, over all of a coherent plan's SFTs. `data` must cover the template, and have its gains.
MatchedFilters matched_filters(const Plan& plan, const std::shared_ptr<const SftData>& data, const Template& point);
/// The same, for a job's first template.
MatchedFilters matched_filters(const SftData& data, const DirectJob& job);

struct Estimate {
    double value;
    double error;  ///< One standard deviation, for a loud signal
};

struct Amplitudes {
    Estimate a_plus, a_cross, phi0, psi, h0, cosi;
    /// Of the first four, with strain in units of sqrt(2 / time_over_noise).
    std::array<std::array<double, 4>, 4> fisher;
};

/// `cycles` is the signal's phase in the middle of the data, less that at the time at which phi0 is to hold.
Amplitudes estimate_amplitudes(const MatchedFilters& filters, double cycles);

}  // namespace cwsearch
