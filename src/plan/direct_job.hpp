#pragma once

#include "backend/direct_job.hpp"
#include "data/observation.hpp"

namespace cwsearch {

/// A job for templates whose spins hold at `time`.
DirectJob make_direct_job(const Observation& observation, std::span<const Template> templates, GpsTime time,
                          int half_width, double time_unit);

}  // namespace cwsearch
