#pragma once

#include "data/simulate/simulation.hpp"

namespace cwsearch {

/// One line for each signal that is outside the SFTs' band for a part of its time, with the band that it needs.
std::vector<std::string> band_warnings(const Simulation& simulation);

}  // namespace cwsearch
