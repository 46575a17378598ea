#include "physics/state_table.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physics/state_table.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::HWY_NAMESPACE {

void receive_run(const StateTable& table, const CwSky& sky_in, int first, int count, Receptions& __restrict out) {
    const CwSky sky = sky_in;
    const auto stride = static_cast<std::ptrdiff_t>(table.stride);
    const double* __restrict wide = &table.wide[first];
    const float* __restrict narrow = &table.narrow[first];
    for (std::ptrdiff_t index = 0, end = Receptions::padded(count); index < end; ++index) {
        const double* w = wide + index;
        const float* n = narrow + index;
        const CwReception reception =
            cw_receive({w[0],
                        w[stride],
                        {w[2 * stride], w[3 * stride], w[4 * stride]},
                        {w[5 * stride], w[6 * stride], w[7 * stride]},
                        {n[0], n[stride], n[2 * stride], n[3 * stride]},
                        {n[4 * stride], n[5 * stride], n[6 * stride], n[7 * stride]},
                        {n[8 * stride], n[9 * stride], n[10 * stride], n[11 * stride], n[12 * stride]},
                        n[13 * stride]},
                       sky);
        out.time[index] = reception.time;
        out.rate[index] = reception.rate;
        out.a[index] = reception.a;
        out.b[index] = reception.b;
    }
}

/// Times are solved side by side. A lane rests once it is solved, so it does not depend on the others.
void cross_orbit(const CwOrbit& orbit_in, int count, Receptions& receptions, double* times) {
    constexpr int lanes = Receptions::step;
    const CwOrbit orbit = orbit_in;
    for (int first = 0; first < count; first += lanes) {
        double mean[lanes], u[lanes], sine[lanes], cosine[lanes];
        for (int lane = 0; lane < lanes; ++lane) {
            mean[lane] = cw_mean_anomaly(orbit, receptions.time[first + lane]);
            u[lane] = cw_first_anomaly(orbit, mean[lane]);
        }
        for (int steps = 0, solved = 0; solved < lanes && steps < CW_MOST_KEPLER_STEPS; ++steps) {
            solved = 0;
#pragma GCC unroll 1
            for (int lane = 0; lane < lanes; ++lane) {
                const CwAnomaly next = cw_kepler_step(orbit, mean[lane], u[lane]);
                u[lane] = next.u;
                sine[lane] = next.sine;
                cosine[lane] = next.cosine;
                solved += next.solved;
            }
        }
        for (int lane = 0; lane < lanes; ++lane) {
            const CwReception crossed = cw_cross_orbit({times[first + lane], receptions.rate[first + lane], 0, 0},
                                                       orbit, mean[lane], {0, sine[lane], cosine[lane], 1});
            times[first + lane] = crossed.time;
            receptions.rate[first + lane] = crossed.rate;
        }
    }
}

}  // namespace cwsearch::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch {

HWY_EXPORT(receive_run);
HWY_EXPORT(cross_orbit);

void cross_orbit(const CwOrbit& orbit, int count, Receptions& receptions, double* times) {
    HWY_DYNAMIC_DISPATCH(cross_orbit)(orbit, count, receptions, times);
}

StateTable::StateTable(std::span<const DetectorState> states, GpsTime origin)
    // An odd number of cache lines, so that the columns fall into different sets of the cache.
    : size(states.size()), stride(((size / Receptions::step + 2) | 1) * Receptions::step), wide(wide_columns * stride),
      narrow(narrow_columns * stride) {
    for (std::size_t index = 0; index < stride && size > 0; ++index) {
        const auto row = std::bit_cast<Row>(kernel_state(states[std::min(index, size - 1)], origin));
        for (std::size_t column = 0; column < wide_columns; ++column) wide[column * stride + index] = row.wide[column];
        for (std::size_t column = 0; column < narrow_columns; ++column)
            narrow[column * stride + index] = row.narrow[column];
    }
}

void StateTable::receive(const CwLocation& location, int first, int count, Receptions& receptions) const {
    HWY_DYNAMIC_DISPATCH(receive_run)(*this, location.sky, first, count, receptions);
    if (location.orbit.exists != 0) cross_orbit(location.orbit, count, receptions, receptions.time.data());
}

}  // namespace cwsearch
#endif
