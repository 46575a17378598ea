#include "support/testing.hpp"

#include "platform/file_system.hpp"
#include "support/files.hpp"

#include <fstream>

namespace cwsearch::testing {

ScratchFolder::ScratchFolder()
    : path_(make_private_folder(std::filesystem::temp_directory_path() / "cwsearch-test-")) {}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
}

std::string ScratchFolder::read(const std::filesystem::path& name) const { return read_file(path_ / name, "file"); }

std::string error_message(ExitCode code, const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        INFO(error.what());
        CHECK(error.code() == code);
        return error.what();
    }
    FAIL("no error was thrown");
    return {};
}

std::filesystem::path stored(const std::filesystem::path& name) {
    return std::filesystem::path(CWSEARCH_SOURCE_DIR) / "tests" / "data" / name;
}

}  // namespace cwsearch::testing
