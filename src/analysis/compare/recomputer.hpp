#pragma once

#include "run/device_check.hpp"
#include "run/search.hpp"

namespace cwsearch {

/// Computes single templates of a search on the CPU, by the very method that the search uses for them.
class Recomputer {
public:
    struct Values {
        Candidate candidate{};
        Recalculation recalculation{};  ///< If the search makes them
        /// What another back end's rounding may add to the root of a 2F here.
        double root_error = 0;
    };

    explicit Recomputer(Search& search);

    /// Loads the template's slice if need be, so ask in order of slice.
    Values operator()(std::uint64_t index);

private:
    Recalculation direct(std::uint64_t index, int half_width, int channels, float count_threshold);

    Search& search_;
    const Plan& plan_;
    std::unique_ptr<Engine> engine_;
    std::shared_ptr<const SftData> data_;
    std::optional<DeviceCheck> check_;
};

}  // namespace cwsearch
