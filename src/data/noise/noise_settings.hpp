#pragma once

#include "data/simulate/simulated_window.hpp"

#include <optional>

namespace cwsearch {

struct NoiseSettings {
    int median_bins = 101;
    /// Each detector's amplitude spectral density [1/sqrt(Hz)], in place of an estimate. Empty for none.
    std::vector<double> assumed;
    /// Weigh each bin by its inverse noise level.
    bool weighted = true;
    /// Of the SFTs whose headers name none.
    std::optional<SimulatedWindow> window;
    /// Keep what an estimate of a signal's amplitudes needs.
    bool keep_gains = false;
};

}  // namespace cwsearch
