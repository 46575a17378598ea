// The limits of the public settings.
#pragma once

#include "backend/remote/remote_engine.hpp"
#include "bank/sky/grid.hpp"
#include "data/simulate/injection.hpp"
#include "plan/plan.hpp"

#include <cmath>

namespace cwsearch {

/// Limits that keep a search's results within a few GB of memory.
inline constexpr double most_listed = 2e7;
inline constexpr double most_kept_values = 4e8;

/// The share of templates whose 2F in one segment of Gaussian noise exceeds a threshold.
inline double share_above(double two_f) { return two_f <= 0 ? 1 : (1 + two_f / 2) * std::exp(-two_f / 2); }

}  // namespace cwsearch
