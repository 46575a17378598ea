#pragma once

#include "data/simulate/simulation.hpp"

namespace cwsearch {

/// SFTs of white Gaussian noise at every frequency, which are made as they are read.
SftCatalog noise_catalog(std::span<const SimulatedDetector> detectors, double sft_seconds, std::uint64_t seed);

}  // namespace cwsearch
