#include "platform/file.hpp"

#include "platform/file_system.hpp"
#include "platform/posix/permissions.hpp"
#include "platform/posix/system_call.hpp"
#include "platform/unique_name.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <optional>

namespace cwsearch {

using posix::checked;
using posix::descriptor;

namespace {

std::filesystem::path folder_of(const std::filesystem::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

File opened(const std::filesystem::path& path, int flags, mode_t mode = 0666) {
    return File(checked(::open(path.c_str(), flags | O_CLOEXEC, mode)));
}

struct NamedDescriptor {
    int number = 0;
    bool is_own = false;  ///< Of this process
};

/// The entry of /proc/PID/fd that a path leads to, as /dev/stdout and /dev/fd/N do.
std::optional<NamedDescriptor> descriptor_named(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    for (int links = 0; links < most_links; ++links) {
        const std::filesystem::path folder = weakly_canonical(folder_of(path), ignored);
        const std::string name = path.filename();
        const char* const end = name.data() + name.size();
        int number = 0;
        if (folder.native().starts_with("/proc/") && folder.filename() == "fd" && !name.empty() &&
            std::from_chars(name.data(), end, number).ptr == end) {
            const std::string own = std::filesystem::weakly_canonical("/proc/self", ignored).native() + '/';
            return NamedDescriptor{number, folder.native().starts_with(own)};
        }
        if (!is_symlink(path, ignored)) break;
        path = path.parent_path() / read_symlink(path, ignored);
    }
    return std::nullopt;
}

template <class Call> std::size_t uninterrupted(const Call& call) {
    for (;;)
        if (const ssize_t count = call(); count >= 0 || errno != EINTR) return checked(count);
}

}  // namespace

bool names_open_file(const std::filesystem::path& path) { return descriptor_named(path).has_value(); }

File::~File() {
    if (handle_ >= 0) ::close(descriptor(*this));
}

File File::open_to_read(const std::filesystem::path& path) { return opened(path, O_RDONLY); }
File File::open_to_seek(const std::filesystem::path& path) { return opened(path, O_RDONLY | O_NONBLOCK); }
File File::open_to_append(const std::filesystem::path& path) { return opened(path, O_WRONLY | O_CREAT | O_APPEND); }

File File::open_stream(const std::filesystem::path& path) {
    const std::optional<NamedDescriptor> named = descriptor_named(path);
    if (!named || !named->is_own) return opened(path, O_WRONLY | (named ? O_APPEND : 0));
    if ((::fcntl(named->number, F_GETFL) & O_ACCMODE) == O_RDONLY)
        throw std::system_error(EBADF, std::generic_category());
    // A copy shares its place in the file with whoever else writes there. Opening the name again would not.
    return File(checked(::fcntl(named->number, F_DUPFD_CLOEXEC, 0)));
}

std::size_t File::read(std::span<std::byte> bytes) const {
    return uninterrupted([&] { return ::read(descriptor(*this), bytes.data(), bytes.size()); });
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
    return uninterrupted([&] { return ::pread(descriptor(*this), bytes.data(), bytes.size(), off_t(offset)); });
}

void File::write(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor(*this), bytes.data(), bytes.size());
        if (count < 0 && errno == EAGAIN) {  // An inherited descriptor may be non-blocking.
            pollfd writable{descriptor(*this), POLLOUT, 0};
            ::poll(&writable, 1, -1);
        } else if (count >= 0 || errno != EINTR) {
            bytes.remove_prefix(checked(count));
        }
    }
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    for (std::size_t count = 0; !bytes.empty(); offset += count, bytes.remove_prefix(count))
        count = uninterrupted([&] { return ::pwrite(descriptor(*this), bytes.data(), bytes.size(), off_t(offset)); });
}

void File::sync() const { checked(::fsync(descriptor(*this))); }

std::uint64_t File::seekable_bytes() const { return checked(::lseek(descriptor(*this), 0, SEEK_END)); }

FileStamp File::stamp() const {
    struct stat status {};
    checked(::fstat(descriptor(*this), &status));
    return {{status.st_dev, status.st_ino},
            static_cast<std::uint64_t>(status.st_size),
            {status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

DraftFile::DraftFile(std::filesystem::path target, const std::filesystem::path& model)
    : target_(std::move(target)), hidden_(folder_of(target_) / fmt::format(".{}.tmp", unique_name())) {
    if (exists(target_)) checked(::access(target_.c_str(), W_OK));
    const mode_t mode = model.empty() ? 0666 : 0600;
    // A file without a name vanishes even if the process is killed. Network file systems lack such files.
    if (::access("/proc/self/fd", X_OK) == 0)
        file_ = File(::open(folder_of(target_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode));
    unnamed_ = file_.handle() >= 0;
    if (!unnamed_) file_ = opened(hidden_, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (!model.empty()) posix::copy_permissions(model, descriptor(file_));
}

DraftFile::~DraftFile() {
    if (!hidden_.empty()) ::unlink(hidden_.c_str());
}

void DraftFile::commit() {
    if (hidden_.empty()) return;
    file_.sync();
    const std::string handle = fmt::format("/proc/self/fd/{}", descriptor(file_));
    if (unnamed_) checked(::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, hidden_.c_str(), AT_SYMLINK_FOLLOW));
    checked(::rename(hidden_.c_str(), target_.c_str()));
    hidden_.clear();
    const File folder(::open(folder_of(target_).c_str(), O_RDONLY | O_CLOEXEC));
    if (folder.handle() >= 0) ::fsync(descriptor(folder));
}

}  // namespace cwsearch
