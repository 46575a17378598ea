// A finished shard: its best rows as they will be printed, each with what ranks it. So merging needs no SFTs, plan or
// arithmetic. docs/developer/shard-format.md describes the file.
#pragma once

#include "cwsearch/result.hpp"
#include "formats/results/result_file.hpp"

namespace cwsearch {

inline constexpr std::uint32_t shard_version = 1;

/// What a shard has for one output file.
struct ShardPart {
    enum class Kind : std::uint32_t {
        table,             ///< A result file of the best rows
        headed_text,       ///< The header, then the best row, which is any text
        text,              ///< The best row alone
        loudest_segments,  ///< From the summary
        histogram,         ///< From the summary
    };
    /// It is the same in all shards of a search.
    struct Layout {
        Kind kind = Kind::table;
        /// The merged file is named as the first output, with this added.
        std::string suffix;
        std::string statistic;
        std::string columns;
        std::uint64_t capacity = 1;  ///< Rows in each toplist band
        double histogram_step = 0;

        bool operator==(const Layout&) const = default;
    };

    Layout layout;
    std::vector<RowKey> keys;
    std::vector<std::uint64_t> ends;  ///< Of each row in `text`
    std::string text;

    void add(const RowKey& key, std::string_view row);
    std::string_view row(std::size_t index) const;
    /// The rows that are there, or for a summary's kinds `summary`, as a whole file.
    void write(AtomicFile& file, std::string_view header, const TwoFSummary& summary) const;
    /// A table, as it would be read from that file. `name` stands for it in an error.
    Result result(std::string_view header, const std::string& name) const;
};

ShardPart table_part(std::string suffix, const ResultTable& table, std::uint64_t capacity);

struct Shard {
    Share share;
    std::uint64_t plan_fingerprint = 0;
    DataFingerprints data_fingerprints;
    std::string plan_header;
    std::vector<std::string> notes;
    /// A sentence on the highest row of the first part.
    std::string loudest;
    TwoFSummary summary;
    std::vector<ShardPart> parts;

    std::string header() const { return plan_header + run_header(data_fingerprints, notes); }
    /// Equal for the shards of one search, split the same way and with the same outputs.
    std::uint64_t identity() const;
};

std::string encode(const Shard& shard);
/// Fails with ExitCode::input, and a few words on why, unless `bytes` are a whole shard.
Shard decode_shard(std::string_view bytes);
bool looks_like_shard(std::string_view start);

}  // namespace cwsearch
