#include "platform/environment.hpp"

#include <csignal>
#include <cstdlib>

namespace cwsearch {

const char* const folder_list_separator = ":";
const char* const program_suffix = "";

std::vector<std::string> start_program(int count, char** words) {
    // If the signal were ignored, as a parent may leave it, children's exit codes would be lost.
    std::signal(SIGCHLD, SIG_DFL);
    return {words + 1, words + count};
}

std::optional<std::string> environment_variable(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) return std::nullopt;
    return value;
}

void set_environment_variable(const std::string& name, const std::string& value) {
    ::setenv(name.c_str(), value.c_str(), 1);
}

std::filesystem::path user_cache_folder() {
    std::filesystem::path given = environment_variable("XDG_CACHE_HOME").value_or("");
    if (given.is_absolute()) return given;
    const std::filesystem::path home = environment_variable("HOME").value_or("");
    return home.is_absolute() ? home / ".cache" : "";
}

std::filesystem::path temporary_files_folder() {
    const std::string given = environment_variable("TMPDIR").value_or("");
    return given.empty() ? "/tmp" : given;
}

void prefer_libraries_in(const std::filesystem::path& folder) {
    set_environment_variable("LD_LIBRARY_PATH",
                             folder.native() + ":" + environment_variable("LD_LIBRARY_PATH").value_or("."));
}

}  // namespace cwsearch
