#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cwsearch::opencl {

/// Compiled programs, under $XDG_CACHE_HOME or ~/.cache. An entry is whole, checksummed and holds its full key.
/// A cache that is damaged, absent or unwritable only costs time, so neither function fails.
std::optional<std::string> cached_binary(std::string_view key);
void cache_binary(std::string_view key, std::string_view binary);

}  // namespace cwsearch::opencl
