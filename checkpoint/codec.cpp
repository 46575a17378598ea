#include "checkpoint/codec.hpp"

#include "support/crc64.hpp"
#include "support/fail.hpp"

namespace cwsearch {

namespace {

std::uint64_t checksum_of(std::string_view bytes) { return crc64(std::as_bytes(std::span(bytes))); }

}  // namespace

void Encoder::put_pairs(const std::map<std::uint64_t, std::uint64_t>& pairs) {
    put<std::uint64_t>(pairs.size());
    for (const auto& [key, value] : pairs) put(std::array{key, value});
}

std::string Encoder::finish() {
    put(checksum_of(bytes_));
    return std::move(bytes_);
}

Decoder::Decoder(const FileFormat& format, std::string_view file) {
    if (!file.starts_with(format.magic)) fail(ExitCode::input, "it is not a {} of cwsearch", format.name);
    const std::string_view body = file.substr(0, file.size() - sizeof(std::uint64_t));
    rest_ = file.substr(body.size());
    if (body.size() < format.magic.size() || get<std::uint64_t>() != checksum_of(body))
        fail(ExitCode::input, "it is damaged: its checksum is wrong");
    rest_ = body.substr(format.magic.size());
    if (const auto version = get<std::uint32_t>(); version != format.version)
        fail(ExitCode::input, "it has format version {}, which needs a later cwsearch", version);
}

void Decoder::require(bool holds) {
    if (!holds) fail(ExitCode::input, "its contents are malformed");
}

std::size_t Decoder::count(std::size_t item_bytes) {
    const auto items = get<std::uint64_t>();
    require(items <= rest_.size() / item_bytes);
    return items;
}

void Decoder::get_pairs(std::map<std::uint64_t, std::uint64_t>& pairs) {
    using Pair = std::array<std::uint64_t, 2>;
    for (std::size_t left = count(sizeof(Pair)); left > 0; --left) {
        const auto [key, value] = get<Pair>();
        pairs[key] = value;
    }
}

}  // namespace cwsearch
