#pragma once

#include "cwsearch/transients.hpp"
#include "run/evaluator.hpp"

namespace cwsearch {

/// What Context::transients gives. `catalog` is the evaluator's.
TransientStatistics evaluate_transients(Evaluator& evaluator, const SftCatalog& catalog,
                                        std::span<const Template> templates, GpsTime reference_time,
                                        const TransientWindows& windows, bool maps, const RunSettings& run,
                                        Resources& resources, Host& host);

}  // namespace cwsearch
