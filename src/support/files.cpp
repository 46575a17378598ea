#include "support/files.hpp"

#include "support/fail.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

namespace cwsearch {

std::filesystem::path link_target(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links)
        path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
    return path;
}

namespace {

std::filesystem::path folder_of(const std::filesystem::path& path) {
    return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::string_view what) {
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

AtomicFile::AtomicFile(const std::filesystem::path& path) : path_(path) {
    std::error_code ignored;
    const auto status = std::filesystem::status(path, ignored);
    if (path.empty() || (exists(status) && !is_regular_file(status))) {
        descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
        path_ = link_target(path);
        if (exists(status) && ::access(path_.c_str(), W_OK) != 0) fail_with_errno();
        if (!status_known(status)) {
            errno = ignored.value();
            fail_with_errno();
        }
        temporary_ = folder_of(path_) / fmt::format(".cwsearch-{}-{:08x}.tmp", ::getpid(), std::random_device()());
        // A file without a name vanishes even if the process is killed. Network file systems lack such files.
        if (::access("/proc/self/fd", X_OK) == 0)
            descriptor_ = ::open(folder_of(path_).c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
        unnamed_ = descriptor_ >= 0;
        if (!unnamed_) descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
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
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) fail_with_errno();
        if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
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
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    const std::string text = std::string(::lseek(descriptor, 0, SEEK_END) > 0 ? "" : head).append(bytes);
    const bool written = descriptor >= 0 && ::write(descriptor, text.data(), text.size()) == std::ssize(text);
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
