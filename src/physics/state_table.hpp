// Barycentring of many times at once, in the widest vector instructions that the processor has.
#pragma once

#include "kernels/barycentre.h"
#include "physics/barycentre.hpp"

#include <bit>

namespace cwsearch {

/// These turn a state, sky position and orbit into the records of kernels/barycentre.h. Times count from `origin`.
CwDetectorState kernel_state(const DetectorState& state, GpsTime origin);
CwSky kernel_sky(SkyPosition sky);
/// Fails on an impossible orbit.
CwOrbit kernel_orbit(const Orbit& orbit, GpsTime origin);

/// The members of CwReception, for a run of times.
struct Receptions {
    static constexpr int most = 256;
    /// Loops go on to a multiple of this, so values up to there are valid too.
    static constexpr int step = 16;
    static constexpr int padded(int count) { return (count + step - 1) / step * step; }

    alignas(64) std::array<double, most> time, rate;
    alignas(64) std::array<float, most> a, b;
};

/// Takes the delay across an orbit from the first `count` of `times`, and changes their rates. The waves reach the
/// barycentre at `receptions.time`, which `times` may be.
void cross_orbit(const CwOrbit& orbit, int count, Receptions& receptions, double* times);

/// Detector states, with a column for each member of CwDetectorState.
struct StateTable {
    static constexpr std::size_t wide_columns = 8, narrow_columns = 14;
    /// A CwDetectorState, member by member.
    struct Row {
        std::array<double, wide_columns> wide;
        std::array<float, narrow_columns> narrow;
    };

    StateTable() = default;
    StateTable(std::span<const DetectorState> states, GpsTime origin);

    /// Of the `count` states from `first` on, which are at most Receptions::most.
    void receive(const CwLocation& location, int first, int count, Receptions& receptions) const;

    CwDetectorState at(std::size_t index) const {
        Row row{};
        for (std::size_t column = 0; column < wide_columns; ++column) row.wide[column] = wide[column * stride + index];
        for (std::size_t column = 0; column < narrow_columns; ++column)
            row.narrow[column] = narrow[column * stride + index];
        return std::bit_cast<CwDetectorState>(row);
    }

    template <class Archive> void fields(Archive& archive) { archive(size, stride, wide, narrow); }

    std::size_t size = 0;
    std::size_t stride = 0;  ///< From one column to the next
    std::vector<double> wide;
    std::vector<float> narrow;
};

}  // namespace cwsearch
