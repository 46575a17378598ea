// The start times of simulated SFTs.
#pragma once

#include "cwsearch/simulation.hpp"

#include <filesystem>
#include <vector>

namespace cwsearch {

/// Reads rows of one time, or of seconds and nanoseconds, and puts them in order. Fails on a repeated time.
std::vector<GpsTime> read_timestamps(const std::filesystem::path& path);

}  // namespace cwsearch
