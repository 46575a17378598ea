// A result file of cwsearch, HierarchSearchGCT or ComputeFstatistic_v2. docs/user/results.md describes the format.
#pragma once

#include "cwsearch/source.hpp"

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cwsearch {

/// Whether a file's rows are the ones that were written.
enum class Integrity {
    verified,    ///< They have the count and checksum in the header
    unrecorded,  ///< The header has neither, as in LALPulsar's files
    edited,      ///< Rows were since removed, added, reordered or changed. Line ends do not count.
};

struct Result {
    struct Entry {
        std::string name;
        std::string value;
    };

    std::string program;         ///< As in "cwsearch 0.1.0 search" or "lalpulsar_HierarchSearchGCT"; may be empty
    std::string statistic;       ///< That selected the rows, as in "<2F>" or "BSGL"; may be empty
    std::vector<Entry> options;  ///< Named as in the header, without dashes. "@" names an option file.
    std::vector<Entry> fields;   ///< The header's other lines, in order. A name may repeat, and a value may be empty.
    std::vector<std::string> columns;
    std::vector<double> values;  ///< Row after row. All are finite.
    Integrity integrity = Integrity::unrecorded;

    std::size_t rows() const { return columns.empty() ? 0 : values.size() / columns.size(); }
    double at(std::size_t row, std::size_t column) const { return values[row * columns.size() + column]; }

    /// Each finds the last one of that name.
    std::optional<std::size_t> column(std::string_view name) const;
    std::optional<std::string> field(std::string_view name) const;
    std::optional<std::string> option(std::string_view name) const;
    /// That column of every row. Fails if there is none.
    std::vector<double> column_values(std::string_view name) const;
};

enum class EditedRows { refuse, accept };

/// Throws an Error with ExitCode::input if the file is unfinished, damaged, too large or of a later format.
Result read_result(const std::filesystem::path& path, EditedRows edited = EditedRows::refuse);

struct TimedTemplates {
    std::vector<Template> templates;
    std::optional<GpsTime> reference_time;  ///< Of their spins. Absent if it is not known.
};

/// The template of each row, for `Context::evaluate` or another search.
TimedTemplates templates_of(const Result& result);

}  // namespace cwsearch
