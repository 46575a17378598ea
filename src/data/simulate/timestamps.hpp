// The start times of simulated SFTs.
#pragma once

#include "cwsearch/source.hpp"

#include <filesystem>
#include <vector>

namespace cwsearch {

/// The fewest SFTs that cover `duration`; the last may end after it. All lengths are in seconds.
std::vector<GpsTime> regular_starts(GpsTime start, double duration, double sft_seconds, double overlap = 0);

/// Reads rows of one time, or of seconds and nanoseconds, and puts them in order. Fails on a repeated time.
std::vector<GpsTime> read_timestamps(const std::filesystem::path& path);

}  // namespace cwsearch
