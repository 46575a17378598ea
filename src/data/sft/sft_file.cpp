#include "data/sft/sft_file.hpp"

#include "support/fail.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>

namespace cwsearch {

namespace {
std::atomic<int> open_sft_files = 0;
}

// Without O_NONBLOCK, opening a named pipe would wait for a writer.
SftFile::SftFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail_with_errno();
    ++open_sft_files;
}

SftFile::~SftFile() {
    ::close(descriptor_);
    --open_sft_files;
}

int SftFile::open_count() { return open_sft_files; }

std::uint64_t SftFile::size() const {
    const off_t end = ::lseek(descriptor_, 0, SEEK_END);
    if (end < 0) fail_with_errno();
    return end;
}

FileStamp SftFile::stamp() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0) fail_with_errno();
    return {status.st_dev,
            status.st_ino,
            static_cast<std::uint64_t>(status.st_size),
            {status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

bool SftFile::try_read(std::uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), off_t(offset));
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) fail_with_errno();
        if (count == 0) return false;
        offset += count;
        bytes = bytes.subspan(count);
    }
    return true;
}

void SftFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    if (!try_read(offset, bytes))
        fail(ExitCode::input, "the SFT file '{}' shrank while it was read. Run again once it is complete.",
             path_.string());
}

void SftFile::fail_with_errno() const {
    fail(ExitCode::input,
         "cannot read the SFT file '{}': {}. Check that it is a readable, regular file, and leave it in place until "
         "the run ends.",
         path_.string(), std::strerror(errno));
}

}  // namespace cwsearch
