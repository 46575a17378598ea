#pragma once

#include "cwsearch/limits.hpp"

namespace cwsearch {

/// The page's plots of upper limits, beside the prediction and the noise. Empty for no limits.
std::string limit_section(std::span<const UpperLimit> limits);

}  // namespace cwsearch
