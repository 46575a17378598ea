#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/host.hpp"
#include "formats/options/options.hpp"

namespace cwsearch {

/// One sub-command of the program.
struct Verb {
    Usage usage;
    ExitCode (*run)(const Options& options, Host& host);
    /// Whether every failure exits as ExitCode::rejected, for callers that give other codes a meaning.
    bool gives_verdict = false;
};

std::string help_text(const Usage& usage);

/// In the order of the help text.
std::vector<Verb> all_verbs();

}  // namespace cwsearch
