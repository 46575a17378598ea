#include "platform/process.hpp"

#include "support/fail.hpp"
#include "support/file_guard.hpp"

namespace cwsearch {

FileLock::FileLock(std::filesystem::path path) : path_(std::move(path)) {
    note_output(path_);
    try {
        if (try_to_lock()) return;
    } catch (const std::system_error& error) {
        fail(ExitCode::output, "cannot write '{}': {}. Choose a writable folder.", path_.string(),
             error.code().message());
    }
    fail(ExitCode::output,
         "another search is running with the same output, and holds '{}'. Wait for it, or choose other file names.",
         path_.string());
}

}  // namespace cwsearch
