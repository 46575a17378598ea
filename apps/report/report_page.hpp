#pragma once

#include "cwsearch/limits.hpp"
#include "report/findings.hpp"

namespace cwsearch {

/// The whole page, with a table of at most `most_clusters` clusters.
std::string report_page(const Findings& findings, std::size_t most_clusters, std::span<const UpperLimit> limits = {});

}  // namespace cwsearch
