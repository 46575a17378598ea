// Frequencies and spin-downs at other times.
#pragma once

#include "cwsearch/source.hpp"

#include <algorithm>

namespace cwsearch {

/// The spins `seconds` later:  f_k(t) = sum_j f_(k+j) t^j / j!
inline Spins extrapolated(const Spins& spins, double seconds) {
    return {spins[0] + seconds * (spins[1] + seconds / 2 * (spins[2] + seconds / 3 * spins[3])),
            spins[1] + seconds * (spins[2] + seconds / 2 * spins[3]), spins[2] + seconds * spins[3], spins[3]};
}

/// The cycles that a source turns through in `seconds`.
inline double cycles_in(const Spins& spins, double seconds) {
    return seconds * (spins[0] + seconds / 2 * (spins[1] + seconds / 3 * (spins[2] + seconds / 4 * spins[3])));
}

/// A range in each of the spins.
struct SpinBox {
    Spins least{};
    Spins most{};

    /// The smallest box that holds these spins `seconds` later.
    SpinBox extrapolated(double seconds) const {
        SpinBox later;
        for (std::size_t order = 0; order < least.size(); ++order) {
            double power = 1;
            for (std::size_t term = order; term < least.size(); ++term) {
                later.least[order] += std::min(least[term] * power, most[term] * power);
                later.most[order] += std::max(least[term] * power, most[term] * power);
                power *= seconds / static_cast<double>(term - order + 1);
            }
        }
        return later;
    }
};

}  // namespace cwsearch
