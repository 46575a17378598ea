// Picks the cheapest metric bank that loses no more than the mean mismatch asked for.
#pragma once

#include "plan/lattice_costs.hpp"

namespace cwsearch {

/// Lays `geometry.lattice`. Fails, giving the cost, if the ranges cannot be searched.
LatticeCosts lay_lattice(MetricGeometry& geometry, const Observation& observation, const PlanSettings& settings,
                         const MotionLimits& motion);

/// The share of a signal's 2F that the methods lose even at its own parameters.
double loss_of_method(const Observation& observation, const MotionLimits& motion, double frequency, int guard);

}  // namespace cwsearch
