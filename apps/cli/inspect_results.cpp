#include "cli/inspect.hpp"
#include "formats/results/result_reader.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace cwsearch {

namespace {

/// Enough for any real header. It bounds the time that the ordered objects below take.
constexpr std::size_t most_entries_shown = 1000;

/// An object of names and values. Values of one name are joined.
nlohmann::ordered_json entries_as_object(const std::vector<Result::Entry>& entries) {
    nlohmann::ordered_json object = nlohmann::ordered_json::object();
    for (const auto& [name, value] : std::span(entries).first(std::min(entries.size(), most_entries_shown))) {
        nlohmann::ordered_json& member = object[name];
        member = member.is_null() ? value : member.get<std::string>() + "; " + value;
    }
    return object;
}

nlohmann::ordered_json describe_result(const std::filesystem::path& file) {
    const Result result = read_result(file);
    nlohmann::ordered_json ranges = nlohmann::ordered_json::object();
    for (std::size_t column = 0; column < result.columns.size() && result.rows() > 0; ++column) {
        double least = result.at(0, column), greatest = least;
        for (std::size_t row = 1; row < result.rows(); ++row) {
            least = std::min(least, result.at(row, column));
            greatest = std::max(greatest, result.at(row, column));
        }
        ranges[result.columns[column]] = {least, greatest};
    }
    return {{"file", file.string()},
            {"valid", true},
            {"checksum_verified", result.integrity == Integrity::verified},
            {"program", result.program},
            {"selected_by", result.statistic},
            {"rows", result.rows()},
            {"columns", result.columns},
            {"ranges", ranges},
            {"header", entries_as_object(result.fields)},
            {"options", entries_as_object(result.options)}};
}

nlohmann::ordered_json describe_results(std::span<const std::filesystem::path> files, unsigned /*threads*/) {
    nlohmann::ordered_json descriptions = nlohmann::ordered_json::array();
    for (const std::filesystem::path& file : files) descriptions.push_back(describe_result(file));
    return descriptions;
}

}  // namespace

FileKind result_file_kind() { return {"results", "results", starts_like_result, describe_results}; }

}  // namespace cwsearch
