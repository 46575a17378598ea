// The frame of a result file, as LALPulsar writes it: comments, the columns' names, rows, and %DONE.
#pragma once

#include "checkpoint/snapshot.hpp"
#include "plan/plan.hpp"
#include "support/files.hpp"

#include <tuple>

namespace cwsearch {

/// Described in docs/results.md.
inline constexpr int result_format_version = 1;

/// How a search was started.
struct Invocation {
    std::string verb;
    /// The options that were given, as (name, value).
    std::vector<std::pair<std::string, std::string>> options;
};

/// The comment lines that all of a search's result files share: those known before it runs, then the rest.
std::string plan_header(const Invocation& invocation, const Plan& plan, std::uint64_t plan_fingerprint);
std::string run_header(const DataFingerprints& data_fingerprints, std::span<const std::string> notes);

/// What a merge needs to know of a row: its place in its band's toplist, and in its file.
struct RowKey {
    CwRank rank{};
    std::uint64_t band = 0;
    std::array<double, 4> order{};

    bool precedes(const RowKey& other) const {
        return std::tie(order, rank.index) < std::tie(other.order, other.rank.index);
    }
};

/// One file's rows, as text.
struct ResultTable {
    std::string statistic;  ///< That selected the rows
    std::string columns;
    std::size_t rows = 0;
    std::vector<std::string> parts;  ///< Whole lines, in order
    std::vector<RowKey> keys;        ///< Of each row

    /// Fills `parts` by calling `append_row(row, text)` for each row, on several threads.
    void fill(std::size_t count, unsigned threads, const std::function<void(std::size_t, std::string&)>& append_row);
};

void write_result(AtomicFile& file, std::string_view header, const ResultTable& table);

/// Each segment's greatest 2F, one to a line.
std::string loudest_segments_text(const Tally& tally);

/// LALPulsar's name for a statistic.
std::string_view statistic_name(int kind);

}  // namespace cwsearch
