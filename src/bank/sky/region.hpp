#pragma once

#include "cwsearch/sky.hpp"

namespace cwsearch {

/// The same place, with alpha in [0, 2 pi) and delta in [-pi/2, pi/2].
SkyPosition normalised(SkyPosition place);

}  // namespace cwsearch
