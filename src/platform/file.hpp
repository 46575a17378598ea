// Open files. Each function throws std::system_error if the system refuses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>

namespace cwsearch {

/// The same for all names of one file.
struct FileIdentity {
    std::uint64_t device = 0;
    std::uint64_t number = 0;

    auto operator<=>(const FileIdentity&) const = default;
};

/// Differs once a file is written to or another takes its name.
struct FileStamp {
    FileIdentity identity;
    std::uint64_t bytes = 0;
    std::array<std::int64_t, 4> times{};  ///< Seconds and nanoseconds of the last write, and of any last change

    bool operator==(const FileStamp&) const = default;
};

/// Child processes do not inherit it.
class File {
public:
    /// A descriptor, or Windows' HANDLE.
    using Handle = std::intptr_t;

    File() = default;
    explicit File(Handle handle) : handle_(handle) {}
    File(File&& other) noexcept : handle_(std::exchange(other.handle_, -1)) {}
    File& operator=(File&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~File();

    /// For `read`. A named pipe waits for its writer.
    static File open_to_read(const std::filesystem::path& path);
    /// For `read_at`. It never waits.
    static File open_to_seek(const std::filesystem::path& path);
    /// Creates the file if need be. Each `write` goes to its end in one piece.
    static File open_to_append(const std::filesystem::path& path);
    /// For writing to a device, a pipe, or an open descriptor such as /dev/stdout.
    static File open_stream(const std::filesystem::path& path);

    /// Both return how many bytes they read, which is 0 only at the end.
    std::size_t read(std::span<std::byte> bytes) const;
    std::size_t read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
    void write(std::string_view bytes) const;
    void write_at(std::uint64_t offset, std::string_view bytes) const;
    /// Returns once the bytes are on disk.
    void sync() const;
    /// Fails for a pipe.
    std::uint64_t seekable_bytes() const;
    FileStamp stamp() const;
    Handle handle() const { return handle_; }
    /// Leaves it open for the caller.
    Handle release() { return std::exchange(handle_, -1); }

private:
    Handle handle_ = -1;
};

/// A file that is written out of sight, and then takes its name in one step. It vanishes without a commit.
class DraftFile {
public:
    /// It takes the permissions of `model`, unless that is empty. Fails if `target` exists and is not writable.
    DraftFile(std::filesystem::path target, const std::filesystem::path& model);
    DraftFile(const DraftFile&) = delete;
    DraftFile& operator=(const DraftFile&) = delete;
    ~DraftFile();

    const File& file() const { return file_; }
    /// The file and its name are on disk when this returns.
    void commit();

private:
    File file_;
    std::filesystem::path target_;
    std::filesystem::path hidden_;  ///< Its name before the commit, and empty after it
    bool unnamed_ = false;          ///< It vanishes when it is closed
};

}  // namespace cwsearch
