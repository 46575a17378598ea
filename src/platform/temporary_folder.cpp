#include "platform/temporary_folder.hpp"

#include "platform/environment.hpp"
#include "platform/file_system.hpp"
#include "support/fail.hpp"

namespace cwsearch {

TemporaryFolder::TemporaryFolder() {
    const std::filesystem::path parent = absolute(temporary_files_folder());
    try {
        path_ = make_private_folder(parent / "cwsearch-");
    } catch (const std::system_error& error) {
        fail(ExitCode::output, "cannot make a folder in '{}': {}. Set TMPDIR to another place.", parent.string(),
             error.code().message());
    }
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
    try {
        path_ = make_private_folder(parent / ".cwsearch-");
    } catch (const std::system_error& error) {
        fail(ExitCode::output, "cannot write in '{}': {}. Choose a writable folder with free space.", parent.string(),
             error.code().message());
    }
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

}  // namespace cwsearch
