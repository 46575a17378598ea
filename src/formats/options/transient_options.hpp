#pragma once

#include "formats/options/search_command.hpp"

namespace cwsearch {

OptionGroup transient_options();
/// Adds the work and the outputs that they ask for to a coherent search.
void add_transients(SearchCommand& command, const Options& options, Host& host);

}  // namespace cwsearch
