#pragma once

#include "cwsearch/result.hpp"
#include "formats/results/result_file.hpp"

namespace cwsearch {

enum class Digits { all, as_in_files };

/// A table under the comment lines `header`.
Result table_result(std::string_view header, const ResultTable& table, Digits digits = Digits::all);

}  // namespace cwsearch
