// Arguments, environment variables, and the folders that they name. All text is UTF-8.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cwsearch {

/// Call it first in `main`. It makes the standard streams pass bytes unchanged, and returns the arguments after the
/// program's name.
std::vector<std::string> start_program(int count, char** words);

std::optional<std::string> environment_variable(const std::string& name);
/// For this process and its later children. No other thread may be using the environment.
void set_environment_variable(const std::string& name, const std::string& value);

/// What stands between the folders of a list such as PATH.
extern const char* const folder_list_separator;
/// What a program's file name ends in.
extern const char* const program_suffix;

/// Where the user's programs keep what they can make again. XDG_CACHE_HOME names it on any system. Empty if unknown.
std::filesystem::path user_cache_folder();

/// Where temporary files go. TMPDIR names it on any system. It need not exist.
std::filesystem::path temporary_files_folder();

/// Makes later child processes look for shared libraries in this folder first.
void prefer_libraries_in(const std::filesystem::path& folder);

}  // namespace cwsearch
