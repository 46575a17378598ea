#pragma once

#include "platform/file.hpp"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace cwsearch {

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
    std::filesystem::path path_;
    File file_;
};

}  // namespace cwsearch
