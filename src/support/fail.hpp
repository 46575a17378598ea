#pragma once

#include "cwsearch/error.hpp"

#include <fmt/format.h>

#include <utility>

namespace cwsearch {

/// Throws an Error with a formatted message.
template <class... Args> [[noreturn]] void fail(ExitCode code, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

/// Refuses the value of a setting. `problem` includes the remedy.
inline void require_setting(bool holds, std::string_view setting, std::string_view problem) {
    if (!holds) fail(ExitCode::usage, "`{}`: {}", setting, problem);
}

}  // namespace cwsearch
