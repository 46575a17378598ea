#include "data/sft/catalog.hpp"

#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

namespace cwsearch {

namespace {

struct FoundBlock : SftBlock {
    std::uint32_t file;
    std::uint64_t offset;
};

/// Checks blocks of one file.
void verify_batch(const std::filesystem::path& path, std::span<const FoundBlock> blocks,
                  const CatalogOptions& options) {
    const auto buffer = std::make_unique_for_overwrite<std::byte[]>(checksum_buffer_bytes);
    const SftFile file(path);
    for (const FoundBlock& block : blocks) {
        if (!passes_checksum(file, block, block.offset, {buffer.get(), checksum_buffer_bytes},
                             options.interruption_point))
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

struct Listing {
    std::vector<FoundBlock> blocks;  ///< Those that start within the wanted times, in file order
    std::vector<std::shared_ptr<const SftFileContents>> contents;
};

Listing list_blocks(std::span<const std::filesystem::path> files, const CatalogOptions& options) {
    Listing listing;
    listing.contents.resize(files.size());
    std::vector<std::vector<FoundBlock>> by_file(files.size());
    parallel_for(files.size(), std::min(options.threads, most_reading_threads), [&](std::size_t file) {
        const auto keep_if_wanted = [&](const SftBlock& block, std::uint64_t offset) {
            if (options.interruption_point) options.interruption_point();
            if (block.header.start >= options.min_start && block.header.start < options.max_start)
                by_file[file].push_back({block, static_cast<std::uint32_t>(file), offset});
        };
        listing.contents[file] = std::make_shared<const SftFileContents>(files[file], keep_if_wanted);
    });
    for (std::vector<FoundBlock>& found : by_file)
        std::ranges::copy(std::exchange(found, {}), std::back_inserter(listing.blocks));
    return listing;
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
    Listing listing = list_blocks(files_, options);
    contents_ = std::move(listing.contents);
    std::vector<FoundBlock>& blocks = listing.blocks;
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

SftCatalog::SftCatalog(std::vector<SftHeader> headers, std::string origin, BinSource source)
    : source_(std::move(source)), origin_(std::move(origin)) {
    if (headers.empty()) fail(ExitCode::input, "there is no SFT in {}. Give at least one.", origin_);
    const auto key = [](const SftHeader& header) { return std::pair(header.start, header.detector); };
    std::ranges::sort(headers, {}, key);
    if (const auto twice = std::ranges::adjacent_find(headers, {}, key); twice != headers.end())
        fail(ExitCode::input, "there are two {} SFTs at GPS {} in {}. Give only one of them.", name_of(twice->detector),
             to_string(twice->start), origin_);
    sft_seconds_ = headers.front().seconds;
    for (const SftHeader& header : headers) add(header, {header.bins});
}

void SftCatalog::verify(BinRange bins, const CatalogOptions& options) const {
    std::vector<FoundBlock> blocks = list_blocks(files_, options).blocks;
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
    return fmt::format("the {} SFT at GPS {} in {}", name_of(entry.detector), to_string(entry.start),
                       source_ ? origin_ : fmt::format("'{}'", files_[piece.file].string()));
}

}  // namespace cwsearch
