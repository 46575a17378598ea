#pragma once

#include <stdexcept>
#include <string>
#include <vector>

namespace cwsearch {

/// The exit codes of the programs, and the kinds of Error.
enum class ExitCode : int {
    success = 0,
    rejected = 1,     ///< A check or comparison failed
    usage = 2,        ///< An option is unknown, malformed or at odds with another
    input = 3,        ///< An input file is missing, damaged or does not cover the search
    output = 4,       ///< An output cannot be written
    device = 5,       ///< No permitted device can run the search
    interrupted = 6,  ///< Stopped on request; the same command resumes
    internal = 7,     ///< Out of host memory, or a bug
};

/// A failure with a message for the user: what went wrong, where, and the remedy.
class Error : public std::runtime_error {
public:
    Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
    ExitCode code() const noexcept { return code_; }
    /// The settings that the message names, in order. It has each between backticks, as in `segments.seconds`.
    std::vector<std::string> settings() const;

private:
    ExitCode code_;
};

}  // namespace cwsearch
