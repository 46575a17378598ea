// The options of the program and of LALPulsar. `arguments` are "search" or "coherent", then options and option files.
// Errors from here name options, where those from a Context name settings.
#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/result.hpp"
#include "cwsearch/run_settings.hpp"
#include "cwsearch/settings.hpp"

namespace cwsearch {

struct SearchOptions {
    SearchSettings settings;
    RunSettings run;
};

/// The options need not name any SFTs. Those that name outputs are passed over, but for `--fnameChkPoint`.
SearchOptions read_options(const std::vector<std::string>& arguments, Host& host = silent_host());

/// The settings of the search that wrote a result, from the options in its header, which `overrides` may replace.
/// It reads the inputs that they name, and takes no output or device from them.
SearchSettings recorded_settings(const Result& result, const std::vector<std::string>& overrides = {},
                                 Host& host = silent_host());

/// Does what the program does: it opens the SFTs, searches or resumes, and writes the results or the shard.
void run_search(const std::vector<std::string>& arguments, Host& host);

}  // namespace cwsearch
