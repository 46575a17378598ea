#pragma once

#include "backend/toplist/ranking.hpp"

namespace cwsearch {

/// An estimate of the share of templates that reach a list's open threshold in Gaussian noise, for detectors that are
/// equally sensitive.
double noise_share(const Ranking& ranking, int list, int segments);

}  // namespace cwsearch
