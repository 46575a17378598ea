#pragma once

#include "platform/windows/system_call.hpp"

#include <vector>

namespace cwsearch::windows {

struct Spawn {
    std::filesystem::path program;
    std::vector<std::string> arguments;
    std::filesystem::path folder;  ///< Empty for this process's
    /// The child has them under the same numbers. The first is its standard output and error.
    std::vector<HANDLE> handles;
};

/// Starts a child that is killed when this process ends. It has no console, and so gets no Ctrl-C. Throws
/// std::system_error if it cannot be started.
File spawn(const Spawn& request);

/// A file for what a child prints, which vanishes when it is closed.
File make_output_file();

/// Whether an exit code is that of an exception which nothing caught.
inline bool is_crash(DWORD exit_code) { return exit_code >= 0x8000'0000; }

}  // namespace cwsearch::windows
