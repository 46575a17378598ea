#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace cwsearch {

/// Differs once a file is written to or another takes its name.
struct FileStamp {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t bytes = 0;
    std::array<std::int64_t, 4> times{};  ///< Seconds and nanoseconds of the last write, and of any last change

    bool operator==(const FileStamp&) const = default;
};

/// An SFT file, open for reading at any place. It is not mapped, so a file that shrinks or a disk that fails gives an
/// error rather than a signal.
class SftFile {
public:
    explicit SftFile(std::filesystem::path path);
    SftFile(const SftFile&) = delete;
    SftFile& operator=(const SftFile&) = delete;
    ~SftFile();

    /// How many are open in this process.
    static int open_count();

    const std::filesystem::path& path() const { return path_; }
    std::uint64_t size() const;
    FileStamp stamp() const;
    /// Fills all of `bytes`, or returns false if the file ends first.
    bool try_read(std::uint64_t offset, std::span<std::byte> bytes) const;
    /// Fills all of `bytes`, or fails.
    void read(std::uint64_t offset, std::span<std::byte> bytes) const;

private:
    [[noreturn]] void fail_with_errno() const;

    std::filesystem::path path_;
    int descriptor_;
};

}  // namespace cwsearch
