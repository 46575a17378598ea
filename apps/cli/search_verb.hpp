#pragma once

#include "cli/search_command.hpp"

namespace cwsearch {

/// The options of `cwsearch search`, and the search that they ask for.
Usage search_usage();
SearchCommand read_search_command(const Options& options, Host& host);

}  // namespace cwsearch
