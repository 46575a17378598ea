// Where a text input comes from: a file, a gzip file, a pipe, or contents in braces in place of a name.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cwsearch {

/// Whether a file's name is its contents, as in "{1 2; 3 4}".
bool is_inline_text(const std::filesystem::path& name);

/// As `read_file`, but a pipe gives the same bytes each time that it is named.
std::string read_input(const std::filesystem::path& path, std::string_view what);

/// What is between the braces, or else the file's text, expanded if it is a gzip file.
std::string read_text(const std::filesystem::path& name, std::string_view what);

}  // namespace cwsearch
