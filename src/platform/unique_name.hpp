#pragma once

#include "platform/process_id.hpp"

#include <fmt/format.h>

#include <random>
#include <string>

namespace cwsearch {

/// For a file or a pipe. No other process makes the same.
inline std::string unique_name() { return fmt::format("cwsearch-{}-{:08x}", process_id(), std::random_device()()); }

}  // namespace cwsearch
