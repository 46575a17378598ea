#pragma once

#include "report/findings.hpp"

namespace cwsearch {

/// A column's name for readers, as in "Mean 2F" or "Frequency [Hz]".
std::string column_title(std::string_view column);

/// The report's plots, as HTML. There must be a candidate.
std::string report_figures(const Findings& findings);

}  // namespace cwsearch
