// The program without its `main`, so that each front end adds only its Host.
#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/host.hpp"

#include <span>
#include <string>

namespace cwsearch {

/// Runs the verb that `arguments` start with; they do not include the program's name. Errors propagate.
ExitCode run_program(std::span<const std::string> arguments, Host& host);

/// Call it in a catch block. Logs the exception as one line, `cwsearch: error: ...`, and gives its exit code.
ExitCode report_exception(Host& host);

/// Writes a verb's result to standard output. Fails if it cannot.
void print_output(std::string_view text);

}  // namespace cwsearch
