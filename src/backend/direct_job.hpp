#pragma once

#include "kernels/types.h"
#include "physics/state_table.hpp"

#include <memory>
#include <vector>

namespace cwsearch {

/// Single templates, by the direct method. The engine barycentres them. The result is 2F by template, segment and
/// channel, for 1 + detectors channels.
struct DirectJob {
    struct Point {
        Spins spins;  ///< At the middle of the data, from which all times count
        std::int64_t location;
    };

    int half_width = 0;  ///< Bins on each side of the signal; a multiple of 8
    double sft_seconds = 0;
    double time_unit = 0;  ///< See `time_unit_for`
    /// Of each SFT. Jobs share them, and so they travel only when they change.
    std::shared_ptr<const StateTable> states;
    std::vector<CwLocation> locations;
    std::vector<Point> templates;

    template <class Archive> void fields(Archive& archive) {
        archive(half_width, sft_seconds, time_unit, locations, templates);
    }
};

/// One SFT's part in a template's 2F. Summed over a segment, `fa`, `fb` and `antenna` give it by `cw_two_f_of`.
struct Atom {
    CwComplex fa, fb;
    CwAntenna antenna;
    float variance;  ///< Of the SFT's filter, which `antenna` includes
    double time;     ///< At which the wave of the SFT's midpoint left the source, from the middle of the data [s]
    double bin;      ///< The frequency that the detector sees then, times the SFT's length
};

/// The unit of the kernels' times [s]. Every emission time lies within half of it from the middle of the data.
inline double time_unit_for(double span_seconds, double longest_delay) {
    return 1.01 * (span_seconds + 2 * longest_delay);
}

/// `spins` are at the middle of the data.
CwTemplate in_fixed_point(const Spins& spins, double time_unit, double sft_seconds);

}  // namespace cwsearch
