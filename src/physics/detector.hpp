#pragma once

#include "cwsearch/detector.hpp"

namespace cwsearch {

/// As `detector_named`, but also by the name of a site or a channel, as in "LHO_4k" or "H1:STRAIN".
std::optional<Detector> detector_described(std::string_view text);

}  // namespace cwsearch
