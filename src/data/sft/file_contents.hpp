#pragma once

#include "data/sft/format.hpp"
#include "data/sft/sft_file.hpp"

#include <functional>
#include <mutex>
#include <vector>

namespace cwsearch {

using SftBlockVisitor = std::function<void(const SftBlock& block, std::uint64_t offset)>;

/// Whether the block at `offset` has the CRC-64 that its header gives. `buffer` is scratch space.
bool passes_checksum(const SftFile& file, const SftBlock& block, std::uint64_t offset, std::span<std::byte> buffer,
                     const std::function<void()>& interruption_point);

/// Small enough to stay in the cache.
inline constexpr std::size_t checksum_buffer_bytes = 128 << 10;

/// What an SFT file held when its headers were listed. Any thread may ask whether it still does.
class SftFileContents {
public:
    /// Lists the file's blocks to `visit`.
    SftFileContents(const std::filesystem::path& path, const SftBlockVisitor& visit);

    /// Fills `bytes` as the listed file would, or fails with exit code 3. A file that was only touched, or replaced by
    /// a copy of itself, is checked once in full and then read as before.
    void read(const SftFile& file, std::uint64_t offset, std::span<std::byte> bytes) const;
    bool is_untouched(const SftFile& file) const { return file.stamp() == listed_; }

private:
    /// Fails unless the file, which has this stamp, holds the listed SFTs. Returns false if it had to be read to tell.
    bool confirm(const SftFile& file, const FileStamp& stamp) const;
    bool matches(const SftFile& file) const;

    FileStamp listed_;
    std::uint64_t headers_crc_ = 0;  ///< Each header holds the CRC of its bins, so this stands for the whole file.
    mutable std::mutex mutex_;
    mutable std::vector<FileStamp> confirmed_;  ///< Later stamps of the same bytes
};

}  // namespace cwsearch
