// The rows of a result, as the templates of another search.
#pragma once

#include "cwsearch/result.hpp"

#include <filesystem>
#include <optional>
#include <vector>

namespace cwsearch {

/// Reads a plain template list, or a result with its column names, reference time and orbits. A result's rows may have
/// been sorted or thinned. Its spins are extrapolated to `wanted_time`, if that is given.
TimedTemplates read_timed_templates(const std::filesystem::path& file, std::optional<GpsTime> wanted_time);

}  // namespace cwsearch
