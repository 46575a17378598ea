// The limits of the public settings.
#pragma once

#include "backend/remote/remote_engine.hpp"
#include "bank/sky/grid.hpp"
#include "data/simulate/injection.hpp"
#include "plan/plan.hpp"

#include <cmath>

namespace cwsearch {

inline constexpr double least_mean_mismatch = 0.02, most_mean_mismatch = 0.7, least_lattice_mismatch = 1e-4;
inline constexpr const char* mean_mismatch_remedy = "Give a share of 2F from 0.02 to 0.7, such as 0.25.";

/// Limits that keep a search's results within a few GB of memory.
inline constexpr double most_listed = 2e7;
inline constexpr double most_kept_values = 4e8;

/// The share of templates whose 2F in one segment of Gaussian noise exceeds a threshold.
inline double share_above(double two_f) { return two_f <= 0 ? 1 : (1 + two_f / 2) * std::exp(-two_f / 2); }

inline constexpr int most_median_bins = 10'000;
inline constexpr int most_terms = 1024;
inline constexpr unsigned most_threads = 4096;

/// Each fails with ExitCode::usage, naming the setting. What depends on the data is checked when a search is planned.
void require_valid(const SearchSettings& settings);
void require_valid(const RunSettings& run);
void require_valid(std::span<const Template> templates);
/// The part of the first that an evaluation takes.
void require_valid_data(const SearchSettings& settings);

}  // namespace cwsearch
