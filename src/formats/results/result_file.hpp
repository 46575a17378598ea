// The frame of a result file, as LALPulsar writes it: comments, the columns' names, rows, and %DONE.
#pragma once

#include "checkpoint/snapshot.hpp"
#include "plan/plan.hpp"
#include "support/files.hpp"

#include <tuple>

namespace cwsearch {

/// Described in docs/user/results.md.
inline constexpr int result_format_version = 1;

/// How a search was started.
struct Invocation {
    std::string verb;
    /// The options that were given, as (name, value).
    std::vector<std::pair<std::string, std::string>> options;
};

/// The first comment lines: the program, the format and the options.
std::string invocation_header(const Invocation& invocation);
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

/// Appends the lines of the rows [first, end) to a text. Any thread may call it.
using RowFormatter = std::function<void(std::size_t first, std::size_t end, std::string& text)>;

/// Formats rows on several threads, and hands their text to `take` in order, a part at a time.
void format_rows(std::size_t rows, unsigned threads, const RowFormatter& format,
                 const std::function<void(std::string_view)>& take);

/// One file's rows.
struct ResultTable {
    std::string statistic;  ///< That selected the rows, if any
    std::vector<std::string> columns;
    std::size_t rows = 0;
    unsigned threads = 1;
    RowFormatter format;
    std::function<RowKey(std::size_t row)> key;
    /// Appends the numbers of the rows [first, end), row by row, unrounded. Any thread may call it.
    std::function<void(std::size_t first, std::size_t end, std::vector<double>& values)> values;
    /// The same, each rounded to the digits that a file has.
    decltype(values) rounded_values;
};

/// All that precedes the rows, whose CRC-64 is `checksum`.
std::string result_head(std::string_view header, const ResultTable& table, std::uint64_t checksum);
/// Starts the file.
void write_result(AtomicFile& file, std::string_view header, const ResultTable& table);

/// Each segment's greatest 2F, one to a line.
std::string loudest_segments_text(const TwoFSummary& summary);

/// The rows of --outputFstatHist, for bins of this width.
std::string histogram_text(const TwoFSummary& summary, double step);

/// LALPulsar's name for a statistic.
std::string_view statistic_name(int kind);

}  // namespace cwsearch
