// `name = value` text, as in option files and in the parameters of injected signals.
#pragma once

#include "cwsearch/error.hpp"
#include "support/text.hpp"

#include <span>

namespace cwsearch {

struct NamedValue {
    std::string name;
    std::optional<std::string> value;  ///< Without its quotes. A bare name has none.
    std::size_t line = 0;
    std::size_t section = 0;  ///< The number of `[title]` lines above
};

/// `=`, `:` or a blank follows a name.
/// A line end or a semicolon ends an assignment, unless a backslash or an open brace continues it.
/// Malformed text fails with `code`, naming `origin` and the line.
std::vector<NamedValue> parse_assignments(std::span<const TextLine> lines, std::string_view origin, ExitCode code);

/// " Did you mean PREFIXNAME?" for the name that is nearest to `typed`, or nothing if none is near.
std::string suggestion(std::string_view typed, std::span<const std::string> names, std::string_view prefix = "");

}  // namespace cwsearch
