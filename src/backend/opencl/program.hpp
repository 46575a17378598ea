#pragma once

#include "backend/opencl/api.hpp"

namespace cwsearch::opencl {

/// Takes the program from the kernel cache, or compiles it and puts it there. A failure quotes the compiler.
Owned<cl_program> build_program(const Session& session, std::string_view source, const std::string& options);

/// The first line of a compiler's log that reports an error, or else its first line.
std::string first_error(const std::string& log);

}  // namespace cwsearch::opencl
