#include "platform/posix/permissions.hpp"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <vector>

namespace cwsearch::posix {

void copy_permissions(const std::filesystem::path& model, int descriptor) {
    struct stat status {};
    if (::stat(model.c_str(), &status) != 0) return;
    const bool same_group = ::fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
    mode_t mode = status.st_mode & ACCESSPERMS;
    if (!same_group) {
        // People move between the group and the others, so both get only what both had.
        const mode_t common = mode & (mode >> 3) & S_IRWXO;
        mode = (mode & S_IRWXU) | common << 3 | common;
    }

    constexpr const char* access_list = "system.posix_acl_access";
    std::vector<char> list(XATTR_SIZE_MAX);
    const ssize_t bytes = ::getxattr(model.c_str(), access_list, list.data(), list.size());
    // The folder may have handed down a list that the model lacks.
    ::fremovexattr(descriptor, access_list);
    if (bytes > 0 && !(same_group && ::fsetxattr(descriptor, access_list, list.data(), bytes, 0) == 0)) mode &= S_IRWXU;

    ::fchmod(descriptor, mode);
    // Only root may give a file away.
    [[maybe_unused]] const int refused = ::fchown(descriptor, status.st_uid, static_cast<gid_t>(-1));
}

}  // namespace cwsearch::posix
