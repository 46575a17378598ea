#include "platform/file_system.hpp"

#include "platform/posix/permissions.hpp"
#include "platform/posix/system_call.hpp"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

namespace cwsearch {

namespace {

std::string with_literal_folder(const std::string& pattern) {
    const std::size_t name = pattern.rfind('/') + 1;
    if (std::error_code ignored; !std::filesystem::is_directory(pattern.substr(0, name), ignored)) return pattern;
    std::string escaped;
    for (const char letter : pattern.substr(0, name)) {
        if (std::string_view("*?[\\").find(letter) != std::string_view::npos) escaped += '\\';
        escaped += letter;
    }
    return escaped + pattern.substr(name);
}

}  // namespace

FileFacts file_facts(const std::filesystem::path& path, std::error_code& error) {
    struct stat status {};
    error.assign(::stat(path.c_str(), &status) == 0 ? 0 : errno, std::generic_category());
    return {{status.st_dev, status.st_ino}, S_ISREG(status.st_mode), S_ISDIR(status.st_mode)};
}

std::vector<std::filesystem::path> names_matching(const std::string& pattern) {
    glob_t matches{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, ::globfree);
    if (::glob(with_literal_folder(pattern).c_str(), GLOB_TILDE, nullptr, &matches) != 0) return {};
    return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

std::filesystem::path make_private_folder(const std::filesystem::path& stem) {
    std::string name = stem.native() + "XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
    return name;
}

void sync_files_in(const std::filesystem::path& folder) {
    posix::checked(::syncfs(posix::descriptor(File::open_to_read(folder))));
}

std::error_code rename_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    return {::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno, std::generic_category()};
}

void link_file(const std::filesystem::path& file, const std::filesystem::path& link) {
    create_symlink(absolute(file), link);
}

void copy_permissions(const std::filesystem::path& model, const std::filesystem::path& file) {
    posix::copy_permissions(model, posix::descriptor(File::open_to_read(file)));
}

}  // namespace cwsearch
