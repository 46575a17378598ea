#pragma once

#include "data/simulate/simulation.hpp"

namespace cwsearch {

/// SFTs of white Gaussian noise at every frequency, which are made as they are read.
Sfts endless_noise(const Simulation& simulation);

}  // namespace cwsearch
