#pragma once

#include "physics/barycentre.hpp"

namespace cwsearch {

/// Fails unless the orbit is absent, or closed and slower than light.
void require_possible(const Orbit& orbit);

}  // namespace cwsearch
