#pragma once

#include "cwsearch/source.hpp"

#include <filesystem>
#include <vector>

namespace cwsearch {

/// Reads rows of "freq alpha delta f1dot f2dot f3dot". Further columns are ignored, so a result file will do. A title
/// row may give another order.
std::vector<Template> read_template_list(const std::filesystem::path& file);

}  // namespace cwsearch
