// LALPulsar's timing files. docs/user/options.md says how cwsearch's stages fill their columns.
#pragma once

#include "run/search.hpp"

namespace cwsearch {

void append_timing(const std::filesystem::path& path, const Search& search, double total_seconds);
void append_coherent_timing(const std::filesystem::path& path, const Search& search, double total_seconds);
void append_timing_details(const std::filesystem::path& path, const Search& search, double total_seconds);

}  // namespace cwsearch
