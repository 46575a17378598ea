#pragma once

#include "platform/file.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace cwsearch {

/// Of what a child printed, made safe to show.
inline std::string last_printed_line(std::string_view said) {
    said = trim(said);
    return printable(said.substr(said.rfind('\n') + 1));
}

inline std::string last_line_in(const File& output) {
    std::array<char, 300> tail{};
    const std::uint64_t bytes = output.stamp().bytes;
    const std::uint64_t start = bytes - std::min<std::uint64_t>(bytes, tail.size());
    return last_printed_line({tail.data(), output.read_at(start, std::as_writable_bytes(std::span(tail)))});
}

}  // namespace cwsearch
