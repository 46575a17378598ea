#pragma once

#include "physics/barycentre.hpp"

namespace cwsearch {

/// Fails unless the orbit is absent, or closed and slower than light.
void require_possible(const Orbit& orbit);

/// Adds the delay across a source's orbit to receptions that hold the delay in the solar system.
void add_orbit(std::span<const DetectorState> states, const Orbit& orbit, std::span<Reception> receptions);

}  // namespace cwsearch
