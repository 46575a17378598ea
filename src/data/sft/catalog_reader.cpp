#include "data/sft/catalog.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

namespace cwsearch {

namespace {

/// Not finite means that all exponent bits are set. The loop has no exit, so that it vectorises.
bool all_finite(std::span<const std::complex<float>> bins) {
    constexpr std::uint32_t exponent = 0x7f800000;
    std::uint32_t bad = 0;
    for (const float value : std::span(reinterpret_cast<const float*>(bins.data()), 2 * bins.size()))
        bad |= std::uint32_t((std::bit_cast<std::uint32_t>(value) & exponent) == exponent);
    return bad == 0;
}

}  // namespace

std::uint64_t SftCatalog::new_identity() {
    static std::atomic<std::uint64_t> catalogs = 0;
    return ++catalogs;
}

bool SftCatalog::is_untouched() const {
    for (std::size_t file = 0; file < files_.size(); ++file)
        if (!contents_[file]->is_untouched(SftFile(files_[file]))) return false;
    return true;
}

void SftCatalog::require_unchanged() const {
    for (std::size_t file = 0; file < files_.size(); ++file) contents_[file]->read(SftFile(files_[file]), 0, {});
}

SftCatalog::Reader::Reader(const SftCatalog& catalog) : catalog_(catalog) {}

void SftCatalog::Reader::read(std::size_t entry, std::int64_t first_bin, std::span<std::complex<float>> bins) {
    const SftEntry& sft = catalog_.entries_.at(entry);
    const auto hertz = [&](std::int64_t bin) { return double(bin) / catalog_.sft_seconds_; };
    const std::int64_t end_bin = first_bin + std::ssize(bins);
    std::int64_t filled = first_bin;
    const SftPiece* previous = nullptr;
    for (const SftPiece& piece : sft.pieces) {
        const std::int64_t first = std::max(piece.bins.first, first_bin);
        const std::int64_t end = std::min(piece.bins.end, end_bin);
        if (first > filled) break;
        if (first >= end) continue;
        const auto part = bins.subspan(first - first_bin, end - first);
        const std::vector<std::complex<float>> overlap(part.begin(), part.begin() + (std::min(filled, end) - first));
        read_piece(sft, piece, first, part);
        if (!all_finite(part)) {
            const auto bad = std::ranges::find_if(part, [](auto bin) { return !all_finite({&bin, 1}); });
            fail(ExitCode::input, "{} holds NaN or infinity at {:.6f} Hz. Leave it out, or make it again.",
                 catalog_.describe(sft, piece), hertz(first + (bad - part.begin())));
        }
        if (previous != nullptr && !std::equal(overlap.begin(), overlap.end(), part.begin()))
            fail(ExitCode::input,
                 "{} has a duplicate with other values in '{}', from {:.6f} Hz. Name the files of one "
                 "data set.",
                 catalog_.describe(sft, *previous), catalog_.files_[piece.file].string(), hertz(first));
        if (end > filled) previous = &piece;
        filled = std::max(filled, end);
    }
    if (filled < end_bin) {
        const BinRange found = sft.run_around(first_bin);
        fail(ExitCode::input,
             "{} covers {:.6f} to {:.6f} Hz, but {:.6f} to {:.6f} Hz is needed. Name SFTs that cover "
             "that band, or narrow it.",
             catalog_.describe(entry), hertz(found.first), hertz(found.end - 1), hertz(first_bin), hertz(end_bin - 1));
    }
}

void SftCatalog::Reader::read_piece(const SftEntry& sft, const SftPiece& piece, std::int64_t first_bin,
                                    std::span<std::complex<float>> bins) {
    if (catalog_.source_) return catalog_.source_(sft, first_bin, bins);
    // Beyond this many in the process, a reader keeps only the file in use.
    constexpr int most_open_files = 64;
    if (!open_files_.contains(piece.file) && SftFile::open_count() >= most_open_files) open_files_.clear();
    const SftFile& file = open_files_.try_emplace(piece.file, catalog_.files_[piece.file]).first->second;
    catalog_.contents_[piece.file]->read(file, piece.offset + (first_bin - piece.bins.first) * sft_bin_bytes,
                                         std::as_writable_bytes(bins));
    if (piece.swapped) swap_bin_bytes(bins);
}

}  // namespace cwsearch
