#pragma once

#include "cwsearch/source.hpp"

namespace cwsearch {

struct TimeSpan {
    GpsTime start;
    GpsTime end;

    double seconds() const { return end - start; }
    GpsTime middle() const { return {start.nanoseconds + (end.nanoseconds - start.nanoseconds) / 2}; }
};

enum class TimingPrecision {
    newtonian,     ///< Roemer delay alone
    relativistic,  ///< Roemer, Einstein and Shapiro delays
    none,          ///< No delay: the source is at rest at the detector
};

}  // namespace cwsearch
