#include "library/table_result.hpp"

#include "formats/results/result_reader.hpp"
#include "support/crc64.hpp"

namespace cwsearch {

Result table_result(std::string_view header, const ResultTable& table, Digits digits) {
    Result result =
        parse_result(result_head(header, {table.statistic, table.columns}, crc64({})) + "%DONE\n", "toplist");
    std::erase_if(result.fields, [](const Result::Entry& field) { return field.name == "rows checksum"; });
    for (Result::Entry& field : result.fields)
        if (field.name == "rows") field.value = std::to_string(table.rows);
    result.values.reserve(table.rows * result.columns.size());
    (digits == Digits::all ? table.values : table.rounded_values)(0, table.rows, result.values);
    return result;
}

}  // namespace cwsearch
