// The parameters of simulated signals, in LALPulsar's notation.
#pragma once

#include "cwsearch/injection.hpp"
#include "data/sft/file_patterns.hpp"

#include <optional>
#include <span>
#include <string>

namespace cwsearch {

void require_valid(std::span<const Injection> sources);

/// Reads sources in LALPulsar's notation. Each item is `{name=value; ...}`, or a pattern of files that hold one source
/// in each section. A source without `refTime` gets `reference_time`, and fails if there is none.
std::vector<Injection> parse_injections(std::span<const std::string> items, std::optional<GpsTime> reference_time = {},
                                        const FileResolver& resolve = {});

}  // namespace cwsearch
