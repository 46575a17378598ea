// Frequencies and spin-downs at other times.
#pragma once

#include "cwsearch/source.hpp"

#include <algorithm>

namespace cwsearch {

/// The spins `seconds` later:  f_k(t) = sum_j f_(k+j) t^j / j!
template <std::size_t orders = 4>
std::array<double, orders> extrapolated(const std::array<double, orders>& spins, double seconds) {
    std::array<double, orders> later;
    for (std::size_t order = 0; order < orders; ++order) {
        later[order] = spins.back();
        for (std::size_t term = orders - 1; term > order; --term)
            later[order] = spins[term - 1] + seconds / static_cast<double>(term - order) * later[order];
    }
    return later;
}

/// The cycles that a source turns through in `seconds`, in the precision of that type.
template <class Real, std::size_t orders = 4> Real cycles_in(const std::array<double, orders>& spins, Real seconds) {
    Real sum = spins.back();
    for (std::size_t order = orders - 1; order > 0; --order) sum = spins[order - 1] + seconds / Real(order + 1) * sum;
    return seconds * sum;
}

/// A range in each of the spins.
struct SpinBox {
    Spins least{};
    Spins most{};

    /// Widens it to hold these spins, with frequencies up to `band` higher.
    void include(const Spins& spins, double band = 0) {
        for (std::size_t order = 0; order < spins.size(); ++order) {
            least[order] = std::min(least[order], spins[order]);
            most[order] = std::max(most[order], spins[order] + (order == 0 ? band : 0));
        }
    }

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
