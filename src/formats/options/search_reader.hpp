#pragma once

#include "formats/options/search_command.hpp"
#include "formats/results/search_table.hpp"

namespace cwsearch {

/// The options of `cwsearch search`, and the search that they ask for.
Usage search_usage();
SearchSettings read_search_settings(const Options& options, Host& host);
SearchCommand read_search_command(const Options& options, Host& host, Toplist toplist = Toplist::in_file);

/// Those that hold all that a semi-coherent search finds.
SearchColumns search_columns(const SearchSettings& settings);

}  // namespace cwsearch
