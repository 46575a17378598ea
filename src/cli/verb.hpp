#pragma once

#include "cli/options.hpp"
#include "cwsearch/error.hpp"
#include "cwsearch/host.hpp"

namespace cwsearch {

/// One sub-command of the program.
struct Verb {
    Usage usage;
    ExitCode (*run)(const Options& options, Host& host);
};

}  // namespace cwsearch
