#include "data/sft/format.hpp"

#include "support/crc64.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

namespace cwsearch {

namespace {

struct StoredHeader {
    double version;
    std::int32_t gps_seconds;
    std::int32_t gps_nanoseconds;
    double seconds;
    std::int32_t first_bin;
    std::int32_t bin_count;
    std::uint64_t crc;  ///< Of the whole block with this field zero, without the final inversion
    std::array<char, 2> detector;
    std::uint16_t window;  ///< Padding in version 2
    std::int32_t comment_bytes;
};
static_assert(sizeof(StoredHeader) == sft_header_bytes);

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr int first_tukey_code = SftWindow::taper_steps + 1;

template <class... Values> void reverse_bytes(Values&... values) {
    (std::ranges::reverse(std::as_writable_bytes(std::span(&values, 1))), ...);
}

bool is_known_version(double version) { return version == 2 || version == 3; }

SftWindow decode_window(int code) {
    if (code <= int(SftWindow::Shape::hann)) return {SftWindow::Shape(code)};
    if (code < first_tukey_code || code > first_tukey_code + SftWindow::taper_steps) return {};
    return {SftWindow::Shape::tukey, double(code - first_tukey_code) / SftWindow::taper_steps};
}

std::uint16_t encode_window(SftWindow window) {
    if (window.shape != SftWindow::Shape::tukey) return std::uint16_t(window.shape);
    return first_tukey_code + std::lround(window.taper * SftWindow::taper_steps);
}

/// The first field that holds an impossible value, or nothing.
std::string_view invalid_field(const StoredHeader& stored) {
    if (stored.gps_seconds < 0 || stored.gps_nanoseconds < 0 || stored.gps_nanoseconds >= nanoseconds_per_second)
        return "start time";
    if (!(stored.seconds >= 1e-6 && stored.seconds <= 1e9)) return "length in seconds";
    if (stored.first_bin < 0) return "first bin";
    if (stored.bin_count <= 0) return "number of bins";
    if (stored.comment_bytes < 0 || stored.comment_bytes % 8 != 0) return "comment length";
    return {};
}

}  // namespace

std::string to_string(SftWindow window) {
    constexpr std::string_view names[] = {"unknown", "rectangular", "hann"};
    if (window.shape == SftWindow::Shape::tukey) return fmt::format("tukey({})", window.taper);
    return std::string(names[int(window.shape)]);
}

bool starts_like_sft(std::span<const std::byte> bytes) {
    double version = 0;
    if (bytes.size() >= sizeof version) std::memcpy(&version, bytes.data(), sizeof version);
    if (!is_known_version(version)) reverse_bytes(version);
    return is_known_version(version);
}

SftBlock parse_sft_block(std::span<const std::byte> bytes, std::string_view file, std::uint64_t offset,
                         std::uint64_t file_size) {
    const auto reject = [&](std::string_view problem) {
        fail(ExitCode::input, "the SFT file '{}' is {}. Copy or make the file again.", file, problem);
    };
    if (offset == 0 && file_size > 0 && !starts_like_sft(bytes))
        fail(ExitCode::input,
             "'{}' is not an SFT file of version 2 or 3. Name only SFT files, and a list of them as "
             "list:FILE.",
             file);
    if (bytes.size() < sft_header_bytes)
        reject(file_size == 0 ? "empty" : fmt::format("truncated: it ends inside the header at byte {}", offset));
    if (!starts_like_sft(bytes)) reject(fmt::format("corrupt: there is no header at byte {}", offset));

    StoredHeader stored{};
    std::memcpy(&stored, bytes.data(), sizeof stored);
    std::uint64_t crc = std::exchange(stored.crc, 0);
    SftBlock block;
    block.header_crc = crc64(std::as_bytes(std::span(&stored, 1)));
    block.swapped = !is_known_version(stored.version);
    if (block.swapped)
        reverse_bytes(stored.version, stored.gps_seconds, stored.gps_nanoseconds, stored.seconds, stored.first_bin,
                      stored.bin_count, crc, stored.window, stored.comment_bytes);
    if (const std::string_view field = invalid_field(stored); !field.empty())
        reject(fmt::format("corrupt: the header at byte {} has an impossible {}", offset, field));
    const std::string_view name(stored.detector.data(), stored.detector.size());
    const std::optional<Detector> detector = detector_named(name);
    if (!detector)
        fail(ExitCode::input,
             "the SFT file '{}' holds the unknown detector '{}' at byte {}. Use SFTs of the detectors that "
             "docs/user/timing.md lists.",
             file, printable(name), offset);

    block.version = int(stored.version);
    block.comment_bytes = stored.comment_bytes;
    block.expected_crc = ~crc;
    block.header = {*detector, GpsTime{stored.gps_seconds * nanoseconds_per_second + stored.gps_nanoseconds},
                    stored.seconds, BinRange{stored.first_bin, std::int64_t{stored.first_bin} + stored.bin_count},
                    block.version == 2 ? SftWindow{} : decode_window(stored.window)};
    if (offset + block.bytes() > file_size)
        reject(fmt::format("truncated: the SFT at byte {} needs {} bytes, and {} remain", offset, block.bytes(),
                           file_size - offset));
    return block;
}

void swap_bin_bytes(std::span<std::complex<float>> bins) {
    const std::span<std::byte> bytes = std::as_writable_bytes(bins);
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(float))
        std::ranges::reverse(bytes.subspan(at, sizeof(float)));
}

std::string encode_sft(const SftHeader& header, std::string_view comment, std::span<const std::complex<float>> bins) {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    const auto [seconds, nanoseconds] = std::lldiv(header.start.nanoseconds, nanoseconds_per_second);
    if (std::ssize(bins) != header.bins.size()) fail(ExitCode::internal, "an SFT's header and bins differ in size.");
    if (header.start < GpsTime{} || seconds > most || header.bins.first < 0 || header.bins.end > most)
        fail(ExitCode::usage, "an SFT cannot hold the start {} with bins {} to {}. Keep both between 0 and {}.",
             to_string(header.start), header.bins.first, header.bins.end - 1, most);
    const std::string_view name = name_of(header.detector);
    // A comment ends with at least one zero byte, and is padded to a multiple of eight.
    const std::size_t comment_bytes = comment.empty() ? 0 : comment.size() / 8 * 8 + 8;
    const StoredHeader stored{3,
                              std::int32_t(seconds),
                              std::int32_t(nanoseconds),
                              header.seconds,
                              std::int32_t(header.bins.first),
                              std::int32_t(bins.size()),
                              0,
                              {name[0], name[1]},
                              encode_window(header.window),
                              std::int32_t(comment_bytes)};
    std::string block;
    block.reserve(sizeof stored + comment_bytes + bins.size_bytes());
    block.append(reinterpret_cast<const char*>(&stored), sizeof stored).append(comment);
    block.resize(sizeof stored + comment_bytes);
    block.append(reinterpret_cast<const char*>(bins.data()), bins.size_bytes());
    const std::uint64_t crc = ~crc64(std::as_bytes(std::span(block)));
    std::memcpy(&block[offsetof(StoredHeader, crc)], &crc, sizeof crc);
    return block;
}

}  // namespace cwsearch
