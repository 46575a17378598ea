#include "sft/catalog.hpp"

#include "support/crc64.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <memory>
#include <tuple>

namespace cwsearch {

namespace {

struct FoundBlock : SftBlock {
    std::uint32_t file;
    std::uint64_t offset;
};

/// The blocks of one file that start within the wanted times.
std::vector<FoundBlock> scan_headers(const std::filesystem::path& path, std::uint32_t index,
                                     const CatalogOptions& options) {
    const SftFile file(path);
    const std::uint64_t size = file.size();
    std::vector<FoundBlock> blocks;
    std::uint64_t offset = 0;
    do {
        if (options.interruption_point) options.interruption_point();
        std::array<std::byte, sft_header_bytes> buffer{};
        const auto bytes = std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), size - offset));
        file.read(offset, bytes);
        const SftBlock block = parse_sft_block(bytes, path.native(), offset, size);
        if (block.header.start >= options.min_start && block.header.start < options.max_start)
            blocks.push_back({block, index, offset});
        offset += block.bytes();
    } while (offset < size);
    return blocks;
}

/// Checks blocks of one file, through a buffer that stays in the cache.
void verify_batch(const std::filesystem::path& path, std::span<const FoundBlock> blocks,
                  const CatalogOptions& options) {
    constexpr std::uint64_t buffer_bytes = 128 << 10;
    const auto buffer = std::make_unique_for_overwrite<std::byte[]>(buffer_bytes);
    const SftFile file(path);
    for (const FoundBlock& block : blocks) {
        std::uint64_t crc = block.header_crc;
        for (std::uint64_t done = sft_header_bytes; done < block.bytes(); done += buffer_bytes) {
            if (options.interruption_point) options.interruption_point();
            const std::span bytes(buffer.get(), std::min(buffer_bytes, block.bytes() - done));
            file.read(block.offset + done, bytes);
            crc = crc64(bytes, crc);
        }
        if (crc != block.expected_crc)
            fail(ExitCode::input,
                 "the SFT file '{}' is corrupt: the SFT at byte {} (GPS {}) fails its CRC-64 "
                 "checksum. Copy or make the file again.",
                 path.string(), block.offset, to_string(block.header.start));
    }
}

/// Cuts `blocks`, which are in file order, into units of parallel work.
std::vector<std::span<const FoundBlock>> batches_of(std::span<const FoundBlock> blocks) {
    constexpr std::uint64_t batch_bytes = 4 << 20;
    std::vector<std::span<const FoundBlock>> batches;
    for (auto first = blocks.begin(); first != blocks.end();) {
        const auto end = std::find_if(first, blocks.end(), [&](const FoundBlock& block) {
            return block.file != first->file || block.offset >= first->offset + batch_bytes;
        });
        batches.emplace_back(std::exchange(first, end), end);
    }
    return batches;
}

std::vector<FoundBlock> find_blocks(std::span<const std::filesystem::path> files, const CatalogOptions& options) {
    const unsigned threads = std::min(options.threads, most_reading_threads);
    std::vector<std::vector<FoundBlock>> by_file(files.size());
    parallel_for(files.size(), threads,
                 [&](std::size_t file) { by_file[file] = scan_headers(files[file], file, options); });
    std::vector<FoundBlock> blocks;
    for (std::vector<FoundBlock>& found : by_file)
        std::ranges::copy(std::exchange(found, {}), std::back_inserter(blocks));
    return blocks;
}

void verify_blocks(std::span<const std::filesystem::path> files, std::span<const FoundBlock> blocks,
                   const CatalogOptions& options) {
    const auto batches = batches_of(blocks);
    parallel_for(batches.size(), std::min(options.threads, most_reading_threads),
                 [&](std::size_t batch) { verify_batch(files[batches[batch].front().file], batches[batch], options); });
}

}  // namespace

std::vector<BinRange> SftEntry::runs() const {
    std::vector<BinRange> found;
    for (const SftPiece& piece : pieces) {
        if (found.empty() || piece.bins.first > found.back().end) found.push_back(piece.bins);
        found.back().end = std::max(found.back().end, piece.bins.end);
    }
    return found;
}

BinRange SftEntry::run_around(std::int64_t bin) const {
    return std::ranges::min(runs(), {}, [bin](BinRange run) { return std::max(run.first - bin, bin - (run.end - 1)); });
}

SftCatalog::SftCatalog(const std::string& patterns, const CatalogOptions& options)
    : SftCatalog(find_files(patterns, "SFT file", options.resolve), options) {}

SftCatalog::SftCatalog(std::span<const std::filesystem::path> files, const CatalogOptions& options)
    : files_(files.begin(), files.end()) {
    std::vector<FoundBlock> blocks = find_blocks(files_, options);
    if (options.verify_crc) verify_blocks(files_, blocks, options);
    if (blocks.empty())
        fail(ExitCode::input,
             "no SFT in the {} file(s) starts at or after GPS {}{}. Widen the range of times; "
             "'cwsearch inspect' shows those of the files.",
             files_.size(), to_string(options.min_start),
             options.max_start == CatalogOptions().max_start ? "" : " and before " + to_string(options.max_start));
    std::ranges::stable_sort(blocks, {}, [](const FoundBlock& block) {
        return std::tuple(block.header.start.nanoseconds, block.header.detector, block.header.bins.first,
                          block.header.bins.end);
    });
    sft_seconds_ = blocks.front().header.seconds;
    for (const FoundBlock& block : blocks)
        add(block.header,
            {block.header.bins, block.offset + sft_header_bytes + block.comment_bytes, block.file, block.swapped});
}

void SftCatalog::verify(BinRange bins, const CatalogOptions& options) const {
    std::vector<FoundBlock> blocks = find_blocks(files_, options);
    std::erase_if(blocks, [&](const FoundBlock& block) {
        return block.header.bins.end <= bins.first || block.header.bins.first >= bins.end;
    });
    verify_blocks(files_, blocks, options);
}

void SftCatalog::add(const SftHeader& header, const SftPiece& piece) {
    if (entries_.empty() || entries_.back().start != header.start || entries_.back().detector != header.detector)
        entries_.push_back({header.detector, header.start, {}, header.window});
    SftEntry& entry = entries_.back();
    entry.pieces.push_back(piece);
    if (header.seconds != sft_seconds_)
        fail(ExitCode::input, "the SFTs have mixed lengths: {} lasts {} s, but {} lasts {} s. Name SFTs of one length.",
             describe(0), sft_seconds_, describe(entry, piece), header.seconds);
    if (entry.pieces.size() == 1) return;
    const SftPiece& previous = entry.pieces.end()[-2];
    if (previous.bins == piece.bins)
        fail(ExitCode::input, "{} has a duplicate in '{}'. Name only one of them.", describe(entry, previous),
             files_[piece.file].string());
    if (entry.window == SftWindow{}) entry.window = header.window;
    if (header.window != SftWindow{} && header.window != entry.window)
        fail(ExitCode::input, "{} has the window {}, but its piece in '{}' has {}. Name the files of one data set.",
             describe(entry, previous), to_string(entry.window), files_[piece.file].string(), to_string(header.window));
}

std::string SftCatalog::describe(std::size_t entry) const {
    return describe(entries_.at(entry), entries_[entry].pieces.front());
}

std::string SftCatalog::describe(const SftEntry& entry, const SftPiece& piece) const {
    return fmt::format("the {} SFT at GPS {} in '{}'", name_of(entry.detector), to_string(entry.start),
                       files_[piece.file].string());
}

}  // namespace cwsearch
