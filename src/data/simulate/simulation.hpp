#pragma once

#include "cwsearch/simulation.hpp"
#include "data/sft/catalog.hpp"
#include "physics/ephemeris.hpp"

namespace cwsearch {

void require_valid_sft_length(double sft_seconds);
/// Of the SFTs' length, the detectors, their times and their noise.
void require_valid_noise(const Simulation& simulation);
/// Of all but the files.
void require_valid(const Simulation& simulation);

/// What `simulate` keeps.
std::vector<SftArray> simulated_arrays(const Simulation& simulation, Host& host);

}  // namespace cwsearch
