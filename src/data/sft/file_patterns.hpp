#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

namespace cwsearch {

/// Maps a file name that the user gave to the file to open.
using FileResolver = std::function<std::filesystem::path(const std::filesystem::path&)>;

/// The files that `patterns` name: parts between semicolons, each a file, a shell pattern or `list:FILE`.
/// A file that is named twice, by whatever path, is listed once. Fails if a part names nothing.
/// `what` says in an error what the files are, as in "SFT file".
std::vector<std::filesystem::path> find_files(std::string_view patterns, std::string_view what,
                                              const FileResolver& resolve = {});

}  // namespace cwsearch
