// Files by name, where std::filesystem does not serve. Failures throw std::system_error unless a function says else.
#pragma once

#include "platform/file.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace cwsearch {

struct FileFacts {
    FileIdentity identity;
    bool is_regular = false;
    bool is_folder = false;
};

/// Of the file that any links lead to.
FileFacts file_facts(const std::filesystem::path& path, std::error_code& error);

/// Whether the name stands for something that a process has open, as /dev/stdout and /dev/fd/3 do.
bool names_open_file(const std::filesystem::path& path);

/// The names that a pattern with *, ?, [a-z] or a leading ~ matches, in order. A folder that exists is no pattern, even
/// if it is called "run[1]".
std::vector<std::filesystem::path> names_matching(const std::string& pattern);

/// Makes a folder that others cannot enter, with a random ending to the name `stem`.
std::filesystem::path make_private_folder(const std::filesystem::path& stem);

/// Returns once all files in the folder are on disk.
void sync_files_in(const std::filesystem::path& folder);

/// Replaces any file called `to`. On Windows, std::filesystem's gives no cause for a failure.
[[nodiscard]] std::error_code rename_file(const std::filesystem::path& from, const std::filesystem::path& to);

/// Gives a file a second name, which is not yet taken.
void link_file(const std::filesystem::path& file, const std::filesystem::path& link);

/// Gives `file` the owner and permissions of `model`. Where the system forbids that, it is left less open, never more.
void copy_permissions(const std::filesystem::path& model, const std::filesystem::path& file);

}  // namespace cwsearch
