// The frame of a result file, as LALPulsar writes it: comments, the columns' names, rows, and %DONE.
#pragma once

#include "checkpoint/snapshot.hpp"
#include "plan/plan.hpp"
#include "support/files.hpp"

namespace cwsearch {

/// Described in docs/results.md.
inline constexpr int result_format_version = 1;

/// How a search was started.
struct Invocation {
    std::string verb;
    /// The options that were given, as (name, value).
    std::vector<std::pair<std::string, std::string>> options;
};

/// The comment lines that all of a search's result files share.
std::string result_header(const Invocation& invocation, const Plan& plan, const Snapshot& snapshot);

/// One file's rows, as text.
struct ResultTable {
    std::string statistic;  ///< That selected the rows
    std::string columns;
    std::size_t rows = 0;
    std::vector<std::string> parts;  ///< Whole lines, in order

    /// Fills `parts` by calling `append_row(row, text)` for each row, on several threads.
    void fill(std::size_t count, unsigned threads, const std::function<void(std::size_t, std::string&)>& append_row);
};

void write_result(AtomicFile& file, std::string_view header, const ResultTable& table);

/// LALPulsar's name for a statistic.
std::string_view statistic_name(int kind);

}  // namespace cwsearch
