// The amplitude at which a share of a sample of signals is detected, and the sample's size that makes it precise.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace cwsearch {

struct Crossing {
    /// `chance(signal, h0)` is that of a detection, and rises with h0. `unit` is an h0 near a signal-to-noise ratio
    /// of 1.
    Crossing(std::size_t signals, const std::function<double(std::size_t, double)>& chance, double unit,
             double confidence);

    /// 0 if noise alone is detected that often, and not a number if no amplitude is.
    double h0 = 0;
    /// To first order, the error of log h0 is the mean of these, one for each signal. Empty unless h0 is above 0.
    std::vector<double> errors;
};

/// How many signals bring the standard error of such a mean down to 0.8%. It is from `errors.size()` to `most`.
std::size_t signals_needed(std::span<const double> errors, std::size_t most);

}  // namespace cwsearch
