// Adds a signal to a search's data, at all amplitudes at once. The filters Fa and Fb are linear in the data, so each
// near template needs those of the noise and those of the signal only once.
#pragma once

#include "analysis/limits/population.hpp"

namespace cwsearch {

/// What a signal must beat.
struct Hurdle {
    int kind = CW_BY_TWO_F;  ///< Of the statistic
    double value = 0;        ///< As files hold it
};

/// The h0 above which one of the templates beats the hurdle, or infinity. `data` are those of their slice, with gains.
double least_amplitude(const Plan& plan, const Population& population, const SftData& data, const AddedSignal& signal,
                       std::span<const NearTemplate> templates, Hurdle hurdle);

}  // namespace cwsearch
