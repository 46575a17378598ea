#pragma once

#include "cli/search_command.hpp"

namespace cwsearch {

Usage coherent_usage();
SearchCommand read_coherent_command(const Options& options, Host& host);

}  // namespace cwsearch
