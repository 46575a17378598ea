// Reads result files, which are untrusted. read_result() itself is public.
#pragma once

#include "cwsearch/result.hpp"

#include <cstdint>

namespace cwsearch {

/// The limits that docs/user/results.md states. A header's own claims of size are never used to allocate.
inline constexpr std::uint64_t most_result_bytes = std::uint64_t{4} << 30;
inline constexpr std::size_t most_result_values = std::size_t{1} << 28;
inline constexpr std::size_t most_result_header_bytes = std::size_t{4} << 20;
inline constexpr std::size_t most_result_line_bytes = std::size_t{1} << 20;
inline constexpr std::size_t most_result_columns = 1024;

/// As read_result(), from the text of a file. `name` stands for it in an error.
Result parse_result(std::string text, const std::string& name, EditedRows edited = EditedRows::refuse);

/// Whether a file that starts with `head` is meant to be a result.
bool starts_like_result(std::string_view head);

}  // namespace cwsearch
