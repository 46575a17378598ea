#pragma once

#include "cwsearch/error.hpp"

#include <fmt/core.h>

#include <utility>

namespace cwsearch {

/// Throws an Error with a formatted message.
template <class... Args> [[noreturn]] void fail(ExitCode code, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace cwsearch
