#include "formats/shard/shard.hpp"

#include "checkpoint/codec.hpp"
#include "formats/results/result_reader.hpp"
#include "formats/shard/launcher.hpp"
#include "support/crc64.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

static_assert(sizeof(RowKey) == 64, "records have no padding, and a fixed layout");

constexpr FileFormat shard_format{"CWSSHARD", shard_version, "shard"};
constexpr std::size_t most_parts = 16;

void put_layout(Encoder& out, const ShardPart::Layout& layout) {
    out.put(layout.kind);
    for (const std::string& text : {layout.suffix, layout.statistic, layout.columns}) out.put_all(text);
    out.put(layout.capacity);
    out.put(layout.histogram_step);
}

/// A shard may come from a volunteer, so it must not be able to name a file elsewhere.
bool is_plain_suffix(std::string_view suffix) {
    return std::ranges::all_of(suffix, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
    });
}

bool is_comparable(const RowKey& key) {
    const auto is_number = [](double value) { return !std::isnan(value); };
    return is_number(key.rank.statistic) && is_number(key.rank.sum) && std::ranges::all_of(key.order, is_number);
}

ShardPart get_part(Decoder& in) {
    ShardPart part;
    ShardPart::Layout& layout = part.layout;
    layout.kind = in.get<ShardPart::Kind>();
    for (std::string* text : {&layout.suffix, &layout.statistic, &layout.columns}) in.get_all(*text);
    layout.capacity = in.get<std::uint64_t>();
    layout.histogram_step = in.get<double>();
    in.get_all(part.keys);
    in.get_all(part.ends);
    in.get_all(part.text);
    Decoder::require(layout.kind <= ShardPart::Kind::histogram && is_plain_suffix(layout.suffix) &&
                     layout.capacity > 0 && std::isfinite(layout.histogram_step));
    Decoder::require(part.keys.size() == part.ends.size() && std::ranges::is_sorted(part.ends) &&
                     (part.ends.empty() ? 0 : part.ends.back()) == part.text.size() &&
                     std::ranges::all_of(part.keys, is_comparable));
    return part;
}

}  // namespace

void ShardPart::add(const RowKey& key, std::string_view row) {
    keys.push_back(key);
    text += row;
    ends.push_back(text.size());
}

std::string_view ShardPart::row(std::size_t index) const {
    const std::uint64_t start = index == 0 ? 0 : ends[index - 1];
    return std::string_view(text).substr(start, ends[index] - start);
}

void ShardPart::write(AtomicFile& file, std::string_view header, const TwoFSummary& summary) const {
    switch (layout.kind) {
    case Kind::table:
        return write_result(file, header,
                            {layout.statistic,
                             {layout.columns},
                             keys.size(),
                             1,
                             [this](std::size_t first, std::size_t end, std::string& lines) {
                                 for (std::size_t index = first; index < end; ++index) lines += row(index);
                             }});
    case Kind::headed_text:
        return file.write(std::string(header) + text);
    case Kind::text:
        return file.write(text);
    case Kind::loudest_segments:
        return file.write(loudest_segments_text(summary));
    case Kind::histogram:
        return file.write(std::string(header) + histogram_text(summary, layout.histogram_step));
    }
}

Result ShardPart::result(std::string_view header, const std::string& name) const {
    const std::uint64_t checksum = crc64(std::as_bytes(std::span(text)));
    return parse_result(
        result_head(header, {layout.statistic, {layout.columns}, keys.size()}, checksum) + text + "%DONE\n", name);
}

ShardPart table_part(std::string suffix, const ResultTable& table, std::uint64_t capacity) {
    ShardPart part{{ShardPart::Kind::table, std::move(suffix), table.statistic,
                    fmt::to_string(fmt::join(table.columns, " ")), capacity}};
    for (std::size_t row = 0; row < table.rows; ++row) part.keys.push_back(table.key(row));
    format_rows(table.rows, table.threads, table.format, [&](std::string_view lines) { part.text += lines; });
    for (std::size_t end = 0; end < part.text.size();) part.ends.push_back(end = part.text.find('\n', end) + 1);
    return part;
}

std::uint64_t Shard::identity() const {
    Encoder out(shard_format);
    out.put(std::array{plan_fingerprint, share.count});
    for (const ShardPart& part : parts) put_layout(out, part.layout);
    const std::string bytes = out.finish();
    // A CRC of bytes that end in their own CRC is a constant.
    return crc64(std::as_bytes(std::span(bytes).first(bytes.size() - sizeof(std::uint64_t))));
}

bool looks_like_shard(std::string_view start) { return start.starts_with(shard_format.magic); }

std::string encode(const Shard& shard) {
    Encoder out(shard_format);
    out.put(std::array{shard.share.index, shard.share.count, shard.plan_fingerprint});
    out.put_pairs(shard.data_fingerprints);
    out.put_all(shard.plan_header);
    out.put<std::uint64_t>(shard.notes.size());
    for (const std::string& note : shard.notes) out.put_all(note);
    out.put_all(shard.loudest);
    out.put_all(shard.summary.loudest);
    out.put_all(shard.summary.histogram);
    out.put<std::uint64_t>(shard.parts.size());
    for (const ShardPart& part : shard.parts) {
        put_layout(out, part.layout);
        out.put_all(part.keys);
        out.put_all(part.ends);
        out.put_all(part.text);
    }
    return out.finish();
}

Shard decode_shard(std::string_view bytes) {
    Decoder in(shard_format, bytes);
    Shard shard{{in.get<std::uint64_t>(), in.get<std::uint64_t>()}, in.get<std::uint64_t>()};
    Decoder::require(shard.share.index < shard.share.count && shard.share.count <= most_shards);
    in.get_pairs(shard.data_fingerprints);
    in.get_all(shard.plan_header);
    shard.notes.resize(in.count(sizeof(std::uint64_t)));
    for (std::string& note : shard.notes) in.get_all(note);
    in.get_all(shard.loudest);
    in.get_all(shard.summary.loudest);
    in.get_all(shard.summary.histogram);
    const auto parts = in.get<std::uint64_t>();
    Decoder::require(parts >= 1 && parts <= most_parts);
    while (shard.parts.size() < parts) shard.parts.push_back(get_part(in));
    Decoder::require(in.finished());
    return shard;
}

}  // namespace cwsearch
