#include "support/files.hpp"

#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/permissions.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <random>
#include <utility>

namespace cwsearch {

namespace {

constexpr int most_links = 40;

std::filesystem::path folder_of(const std::filesystem::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

struct NamedDescriptor {
    int number = 0;
    bool is_own = false;  ///< Of this process
};

/// The entry of /proc/PID/fd that a path leads to, as /dev/stdout and /dev/fd/N do.
std::optional<NamedDescriptor> descriptor_named(std::filesystem::path path) {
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

/// Returns a descriptor, or -1 with errno set.
int open_stream(const std::filesystem::path& path) {
    const std::optional<NamedDescriptor> named = descriptor_named(path);
    if (!named || !named->is_own) return ::open(path.c_str(), O_WRONLY | O_CLOEXEC | (named ? O_APPEND : 0));
    if ((::fcntl(named->number, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        errno = EBADF;
        return -1;
    }
    // A copy shares its place in the file with whoever else writes there. Opening the name again would not.
    return ::fcntl(named->number, F_DUPFD_CLOEXEC, 0);
}

/// Returns false with errno set.
bool write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EAGAIN) {  // An inherited descriptor may be non-blocking.
            pollfd writable{descriptor, POLLOUT, 0};
            ::poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

}  // namespace

std::filesystem::path link_target(std::filesystem::path path) {
    std::error_code ignored;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links)
        path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
    return path;
}

bool is_stream(const std::filesystem::path& path) {
    std::error_code ignored;
    return (exists(path, ignored) && !is_regular_file(path, ignored)) || descriptor_named(path);
}

std::filesystem::path set_aside(const std::filesystem::path& file, const std::string& name) {
    std::error_code error;
    std::filesystem::path aside = name;
    for (int copy = 2; exists(symlink_status(aside, error)); ++copy) aside = fmt::format("{}-{}", name, copy);
    note_output(file);
    rename(file, aside, error);
    if (error)
        fail(ExitCode::output, "cannot rename '{}' to '{}': {}.", file.string(), aside.string(), error.message());
    return aside;
}

std::string read_file(const std::filesystem::path& path, std::string_view what) {
    note_input(path, what);
    return read_own_file(path, what);
}

std::string read_own_file(const std::filesystem::path& path, std::string_view what) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
    std::string bytes;
    std::array<char, 65536> block{};
    while (file) {
        const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
        bytes.append(block.data(), count);
        if (std::ferror(file.get()) != 0) break;
        if (count < block.size()) return bytes;
    }
    fail(ExitCode::input, "cannot read the {} '{}': {}. Check its name and permissions.", what, path.string(),
         std::strerror(errno));
}

AtomicFile::AtomicFile(const std::filesystem::path& path, const std::filesystem::path& model) : path_(path) {
    note_output(path);
    std::error_code ignored;
    const auto status = std::filesystem::status(path, ignored);
    if (path.empty() || cwsearch::is_stream(path)) {
        descriptor_ = open_stream(path);
    } else {
        path_ = link_target(path);
        if (exists(status) && ::access(path_.c_str(), W_OK) != 0) fail_with_errno();
        if (!status_known(status)) {
            errno = ignored.value();
            fail_with_errno();
        }
        temporary_ = folder_of(path_) / fmt::format(".cwsearch-{}-{:08x}.tmp", ::getpid(), std::random_device()());
        const std::filesystem::path& like = exists(status) ? path_ : model;
        const bool inherits = !like.empty() && !cwsearch::is_stream(like) && exists(like, ignored);
        const mode_t mode = inherits ? 0600 : 0666;
        // A file without a name vanishes even if the process is killed. Network file systems lack such files.
        if (::access("/proc/self/fd", X_OK) == 0)
            descriptor_ = ::open(folder_of(path_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
        unnamed_ = descriptor_ >= 0;
        if (!unnamed_) descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor_ >= 0 && inherits) copy_permissions(like, descriptor_);
    }
    if (descriptor_ < 0) fail_with_errno();
}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : path_(std::move(other.path_)), temporary_(std::exchange(other.temporary_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)), unnamed_(other.unnamed_) {}

AtomicFile::~AtomicFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
    if (!write_all(descriptor_, bytes)) fail_with_errno();
}

void AtomicFile::overwrite(std::size_t offset, std::string_view bytes) {
    if (::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)) != std::ssize(bytes))
        fail_with_errno();
}

void AtomicFile::sync() {
    if (!temporary_.empty() && ::fsync(descriptor_) != 0) fail_with_errno();
}

void AtomicFile::commit() {
    if (temporary_.empty()) return;
    sync();
    const std::string handle = fmt::format("/proc/self/fd/{}", descriptor_);
    if (unnamed_ && ::linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
        fail_with_errno();
    if (::rename(temporary_.c_str(), path_.c_str()) != 0) fail_with_errno();
    temporary_.clear();
    if (const int folder = ::open(folder_of(path_).c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
        ::fsync(folder);
        ::close(folder);
    }
}

void AtomicFile::fail_with_errno() const {
    fail(ExitCode::output, "cannot write '{}': {}. Choose a writable file in an existing folder with free space.",
         path_.string(), std::strerror(errno));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

void append_to_file(const std::filesystem::path& path, std::string_view head, std::string_view bytes) {
    note_output(path);
    const int descriptor =
        is_stream(path) ? open_stream(path) : ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    struct stat status {};
    const bool written = descriptor >= 0 && ::fstat(descriptor, &status) == 0 &&
                         write_all(descriptor, std::string(status.st_size > 0 ? "" : head).append(bytes));
    const int error = errno;
    ::close(descriptor);
    if (!written)
        fail(ExitCode::output, "cannot add to '{}': {}. Choose a writable file.", path.string(), std::strerror(error));
}

void require_writable(const std::filesystem::path& path) {
    std::error_code ignored;
    // Opening and closing a pipe would end its reader's input.
    if (!std::filesystem::is_fifo(path, ignored)) AtomicFile{path};
}

}  // namespace cwsearch
