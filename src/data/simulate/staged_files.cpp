#include "data/simulate/staged_files.hpp"

#include "support/fail.hpp"
#include "support/permissions.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>
#include <vector>

namespace cwsearch {

StagedFiles::StagedFiles(std::filesystem::path folder) : folder_(std::move(folder)) {
    std::string name = folder_ / ".cwsearch-XXXXXX";
    require(::mkdtemp(name.data()) != nullptr);
    stage_ = name;
}

StagedFiles::~StagedFiles() {
    std::error_code ignored;
    std::filesystem::remove_all(stage_, ignored);
}

void StagedFiles::write(const std::filesystem::path& name, std::string_view bytes) const {
    std::ofstream file(stage_ / name, std::ios::binary);
    file.write(bytes.data(), std::ssize(bytes));
    file.close();
    require(file.good());
    // Until the commit, the stage itself keeps others out.
    if (std::error_code ignored; !exists(folder_ / name, ignored)) return;
    const int descriptor = ::open((stage_ / name).c_str(), O_RDONLY | O_CLOEXEC);
    require(descriptor >= 0);
    copy_permissions(folder_ / name, descriptor);
    ::close(descriptor);
}

void StagedFiles::commit() const {
    const std::unique_ptr<DIR, int (*)(DIR*)> stage(::opendir(stage_.c_str()), ::closedir);
    require(stage && ::syncfs(::dirfd(stage.get())) == 0);
    const std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(stage_), {});
    for (const std::filesystem::path& file : files)
        require(::rename(file.c_str(), (folder_ / file.filename()).c_str()) == 0);
}

void StagedFiles::require(bool success) const {
    if (!success)
        fail(ExitCode::output, "cannot write in '{}': {}. Choose a writable folder with free space.", folder_.string(),
             std::strerror(errno));
}

}  // namespace cwsearch
