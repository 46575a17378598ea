#include "data/sft/file_contents.hpp"

#include "support/crc64.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <array>

namespace cwsearch {

namespace {

/// Returns the CRC-64 of all headers.
std::uint64_t visit_blocks(const SftFile& file, std::uint64_t size, const SftBlockVisitor& visit) {
    const std::string name = file.path().string();
    std::uint64_t crc = 0;
    std::uint64_t offset = 0;
    do {
        std::array<std::byte, sft_header_bytes> buffer{};
        const auto bytes = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), size - offset));
        file.read(offset, bytes);
        const SftBlock block = parse_sft_block(bytes, name, offset, size);
        crc = crc64(bytes, crc);
        visit(block, offset);
        offset += block.bytes();
    } while (offset < size);
    return crc;
}

[[noreturn]] void fail_as_changed(const SftFile& file) {
    fail(ExitCode::input,
         "the SFT file '{}' changed while it was in use. Put the old file back and run the same command to go on, or "
         "run it once the new file is complete to start afresh.",
         file.path().string());
}

}  // namespace

bool passes_checksum(const SftFile& file, const SftBlock& block, std::uint64_t offset, std::span<std::byte> buffer,
                     const std::function<void()>& interruption_point) {
    std::uint64_t crc = block.header_crc;
    for (std::uint64_t done = sft_header_bytes; done < block.bytes(); done += buffer.size()) {
        if (interruption_point) interruption_point();
        const auto bytes = buffer.first(std::min<std::uint64_t>(buffer.size(), block.bytes() - done));
        file.read(offset + done, bytes);
        crc = crc64(bytes, crc);
    }
    return crc == block.expected_crc;
}

SftFileContents::SftFileContents(const std::filesystem::path& path, const SftBlockVisitor& visit) {
    const SftFile file(path);
    listed_ = file.stamp();
    headers_crc_ = visit_blocks(file, file.size(), visit);
}

void SftFileContents::read(const SftFile& file, std::uint64_t offset, std::span<std::byte> bytes) const {
    // A writer moves the stamp before the bytes, so a known stamp after the read vouches for them. An unknown one is
    // checked, and the read is repeated.
    constexpr int most_reads = 10;
    for (int reads = 0; reads < most_reads; ++reads) {
        const bool whole = file.try_read(offset, bytes);
        const FileStamp stamp = file.stamp();
        if (whole && (stamp == listed_ || confirm(file, stamp))) return;
    }
    fail_as_changed(file);
}

bool SftFileContents::confirm(const SftFile& file, const FileStamp& stamp) const {
    const std::lock_guard lock(mutex_);
    if (std::find(confirmed_.rbegin(), confirmed_.rend(), stamp) != confirmed_.rend()) return true;
    if (stamp.bytes != listed_.bytes || !matches(file)) fail_as_changed(file);
    confirmed_.push_back(stamp);
    return false;
}

bool SftFileContents::matches(const SftFile& file) const {
    std::vector<std::byte> buffer(checksum_buffer_bytes);
    bool intact = true;
    const auto check = [&](const SftBlock& block, std::uint64_t offset) {
        intact = intact && passes_checksum(file, block, offset, buffer, {});
    };
    try {
        return visit_blocks(file, listed_.bytes, check) == headers_crc_ && intact;
    } catch (const Error&) {
        return false;  // The listed file had valid headers.
    }
}

}  // namespace cwsearch
