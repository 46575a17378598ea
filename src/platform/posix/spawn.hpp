#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace cwsearch::posix {

struct Spawn {
    std::filesystem::path program;
    std::vector<std::string> arguments;
    std::filesystem::path folder;  ///< Empty for this process's
    /// They become the child's descriptors from 1 on: standard output, standard error, and any more.
    std::vector<int> descriptors;
    bool ignores_stop_signals = false;
};

/// Starts a child that is killed when the calling thread ends. Throws std::system_error if it cannot be started.
pid_t spawn(const Spawn& request);

}  // namespace cwsearch::posix
