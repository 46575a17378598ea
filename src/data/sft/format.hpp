// The SFT format, versions 2 and 3 (LIGO-T040164). A file is a run of blocks: header, comment, bins.
#pragma once

#include "cwsearch/sfts.hpp"
#include "cwsearch/source.hpp"
#include "physics/detector.hpp"

#include <algorithm>
#include <complex>
#include <span>
#include <string>

namespace cwsearch {

/// As in "hann" or "tukey(0.001)".
std::string to_string(SftWindow window);

struct SftHeader {
    Detector detector{};
    GpsTime start;
    double seconds = 0;
    BinRange bins;
    SftWindow window;
};

inline constexpr std::size_t sft_header_bytes = 48;
inline constexpr std::size_t sft_bin_bytes = sizeof(std::complex<float>);

/// A header as found in a file.
struct SftBlock {
    SftHeader header;
    int version = 0;
    bool swapped = false;  ///< In the other byte order than this machine's
    std::uint32_t comment_bytes = 0;
    std::uint64_t header_crc = 0;    ///< The `crc64` of the header, to be continued over the comment and bins
    std::uint64_t expected_crc = 0;  ///< What that must come to

    std::uint64_t bytes() const { return sft_header_bytes + comment_bytes + header.bins.size() * sft_bin_bytes; }
};

/// Whether `bytes`, the start of a file, open an SFT header.
bool starts_like_sft(std::span<const std::byte> bytes);

/// Decodes the header at the start of `bytes`, which lies at `offset` in a file of `file_size` bytes. Fails, naming
/// `file`, unless the header is valid and its block fits in the file. Allocates nothing that the header sizes.
SftBlock parse_sft_block(std::span<const std::byte> bytes, std::string_view file, std::uint64_t offset,
                         std::uint64_t file_size);

/// Converts bins from the other byte order.
void swap_bin_bytes(std::span<std::complex<float>> bins);

/// One version-3 block in this machine's byte order. Blocks of one detector and band, joined in order of time, make
/// a merged file.
std::string encode_sft(const SftHeader& header, std::string_view comment, std::span<const std::complex<float>> bins);

}  // namespace cwsearch
