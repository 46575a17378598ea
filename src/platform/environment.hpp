// Environment variables, and the folders that they name. All text is UTF-8.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cwsearch {

std::optional<std::string> environment_variable(const std::string& name);
/// For this process and its later children. No other thread may be using the environment.
void set_environment_variable(const std::string& name, const std::string& value);

/// What stands between the folders of a list such as PATH.
extern const char* const folder_list_separator;

/// Where the user's programs keep what they can make again. XDG_CACHE_HOME names it on any system. Empty if unknown.
std::filesystem::path user_cache_folder();

/// Where temporary files go. TMPDIR names it on any system. It need not exist.
std::filesystem::path temporary_files_folder();

/// Makes later child processes look for shared libraries in this folder first.
void prefer_libraries_in(const std::filesystem::path& folder);

}  // namespace cwsearch
