#include "data/simulate/staged_files.hpp"

#include "platform/file_system.hpp"
#include "support/fail.hpp"

#include <cerrno>
#include <fstream>
#include <vector>

namespace cwsearch {

namespace {

template <class Step> void writing_in(const std::filesystem::path& folder, const Step& step) {
    try {
        step();
    } catch (const std::system_error& error) {
        fail(ExitCode::output, "cannot write in '{}': {}. Choose a writable folder with free space.", folder.string(),
             error.code().message());
    }
}

}  // namespace

StagedFiles::StagedFiles(std::filesystem::path folder) : folder_(std::move(folder)), stage_(folder_) {}

void StagedFiles::write(const std::filesystem::path& name, std::string_view bytes) const {
    writing_in(folder_, [&] {
        std::ofstream file(stage_.path() / name, std::ios::binary);
        file.write(bytes.data(), std::ssize(bytes));
        file.close();
        if (!file.good()) throw std::system_error(errno, std::generic_category());
        // Until the commit, the stage itself keeps others out.
        if (std::error_code ignored; exists(folder_ / name, ignored))
            copy_permissions(folder_ / name, stage_.path() / name);
    });
}

void StagedFiles::commit() const {
    writing_in(folder_, [&] {
        sync_files_in(stage_.path());
        const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(stage_.path()), {});
        for (const std::filesystem::path& file : files)
            if (const std::error_code error = rename_file(file, folder_ / file.filename()))
                throw std::system_error(error);
    });
}

}  // namespace cwsearch
