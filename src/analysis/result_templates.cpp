#include "analysis/result_templates.hpp"

#include "analysis/run_facts.hpp"
#include "bank/sky/template_list.hpp"
#include "formats/results/result_reader.hpp"
#include "physics/spins.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/text_source.hpp"

#include <algorithm>
#include <utility>

namespace cwsearch {

namespace {

[[noreturn]] void reject_joined(const std::string& name, std::string_view difference) {
    fail(ExitCode::input, "the template list '{}' joins results that differ in their {}. Search them one at a time.",
         name, difference);
}

/// The headers of the results that were joined into `text`. One result's comment lines may be in any order.
/// Empty if no line names a result's columns.
std::vector<Result> headers_in(std::string_view text, const std::string& name) {
    std::vector<std::string> comments(1);
    std::string_view columns;
    bool has_program = false;
    for (std::size_t at = 0; (at = text.find("%%", at)) != std::string_view::npos;) {
        const std::string_view line = text.substr(at, text.find_first_of("\r\n", at) - at);
        at += line.size();
        const std::string_view words = trim(line.substr(2)), key = words.substr(0, words.find(':'));
        if ((key == "program" || key == "cmdline" || key == "argv[0]") && std::exchange(has_program, true))
            comments.emplace_back();
        if (words.starts_with("freq alpha delta f1dot f2dot")) {
            if (!columns.empty() && columns != words) reject_joined(name, "columns");
            columns = words;
        } else if (key != "columns" && key != "format" && !key.starts_with("rows")) {
            comments.back().append(line) += '\n';  // Without the lines that tie a header to all of its rows
        }
    }
    if (columns.empty()) return {};
    std::vector<Result> headers;
    headers.reserve(comments.size());
    for (const std::string& lines : comments)
        headers.push_back(parse_result(fmt::format("{}%% columns:\n%% {}\n%DONE\n", lines, columns), name));
    return headers;
}

std::optional<GpsTime> stated_reference_time(const Result& header) {
    const std::optional<GpsTime> time = facts_of(header, {}).reference_time;
    // HierarchSearchGCT takes 0 for its default.
    return time == GpsTime{} && header.column("nc") ? std::nullopt : time;
}

/// A search of one orbit has it among its options, and not in its rows.
Orbit orbit_in_options(const Result& header, const std::string& name) {
    const auto value = [&](std::string_view option, auto parse) {
        const auto parsed = parse(unquoted(header.option(option).value_or("0")));
        if (!parsed)
            fail(ExitCode::input, "the template list '{}' has a damaged --{} in its header. Copy the file again.", name,
                 option);
        return *parsed;
    };
    if (header.column("asini") || value("orbitasini", parse_real) == 0) return {};
    return {value("orbitasini", parse_real), value("orbitPeriod", parse_real), value("orbitTp", parse_gps_time),
            value("orbitArgp", parse_real), value("orbitEcc", parse_real)};
}

/// `value` gives a row's number in the column of that title, and `periapsis_time` its `tp`.
template <class Value, class Time>
Template template_in_row(const Result& header, const Orbit& common_orbit, Value value, Time periapsis_time) {
    Template point{{value("alpha"), value("delta")},
                   {value("freq"), value("f1dot"), value("f2dot"), header.column("f3dot") ? value("f3dot") : 0},
                   common_orbit};
    if (header.column("asini") && value("asini") != 0)
        point.orbit = {value("asini"), value("period"), periapsis_time(), value("argp"), value("ecc")};
    return point;
}

std::vector<Template> templates_under(const Result& header, const std::filesystem::path& file,
                                      const std::string& name) {
    const NumberTable table(file, "template list", 5, most_result_columns, "the columns that the header names");
    const auto position = [&](std::string_view title) {
        const std::size_t column = header.column(title).value_or(table.columns());
        if (column >= table.columns())
            table.reject(0, fmt::format("the column {} is missing; keep the result's rows whole", title));
        return column;
    };
    const Orbit common_orbit = orbit_in_options(header, name);
    std::vector<Template> templates(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto value = [&](std::string_view title) { return table.real(row, position(title)); };
        if (value("freq") <= 0) table.reject(row, "the frequency is not above 0; remove the row");
        templates[row] = template_in_row(header, common_orbit, value, [&] { return table.time(row, position("tp")); });
    }
    return templates;
}

bool spins_change(const Template& point) { return point.spins[1] != 0 || point.spins[2] != 0 || point.spins[3] != 0; }

}  // namespace

TimedTemplates read_timed_templates(const std::filesystem::path& file, std::optional<GpsTime> wanted_time) {
    const std::string name = file.string();
    const std::vector<Result> headers = headers_in(read_text(file, "template list"), name);
    if (headers.empty()) return {read_template_list(file), wanted_time};

    const Result& header = headers.front();
    const std::optional<GpsTime> own_time = stated_reference_time(header);
    for (const Result& other : headers) {
        if (stated_reference_time(other) != own_time) reject_joined(name, "reference time");
        if (orbit_in_options(other, name) != orbit_in_options(header, name)) reject_joined(name, "orbit");
    }
    std::vector<Template> templates = templates_under(header, file, name);
    if (!own_time && !wanted_time && !header.program.empty() && std::ranges::any_of(templates, spins_change))
        fail(ExitCode::usage,
             "the result '{}' does not state its reference time. Give it as --refTime; HierarchSearchGCT's default is "
             "the middle of its data.",
             name);
    if (own_time && wanted_time)
        for (Template& point : templates) point.spins = extrapolated(point.spins, *wanted_time - *own_time);
    return {std::move(templates), wanted_time ? wanted_time : own_time};
}

TimedTemplates templates_of(const Result& result) {
    const Orbit common_orbit = orbit_in_options(result, result.program);
    TimedTemplates found{std::vector<Template>(result.rows()), stated_reference_time(result)};
    for (std::size_t row = 0; row < result.rows(); ++row) {
        const auto value = [&](std::string_view title) {
            const std::optional<std::size_t> column = result.column(title);
            if (!column) fail(ExitCode::input, "the result has no column {}. Keep its rows whole.", title);
            return result.at(row, *column);
        };
        found.templates[row] = template_in_row(result, common_orbit, value,
                                               [&] { return GpsTime{} + std::clamp(value("tp"), -9e9, 9e9); });
    }
    return found;
}

}  // namespace cwsearch
