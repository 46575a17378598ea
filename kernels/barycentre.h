// When a wave left its source and how strongly a detector responds to it, for every back end (see docs/user/timing.md).
// Times and distances are in seconds on the host, and in the job's unit of time in kernels.
#ifndef CW_BARYCENTRE_H
#define CW_BARYCENTRE_H

#include "kernels/wide.h"

/// [AU]
#define CW_SUN_RADIUS 4.6532714e-3f

/// All that timing and response need of one detector at one time, whatever the source.
typedef struct {
    CwWide time;  ///< On the barycentre's clock, from an origin
    CwWide rate;  ///< Of that clock, less 1
    CwWide position[3], velocity[3];
    float from_sun[4];       ///< The Earth's place relative to the Sun, and its distance [AU]
    float from_sun_rate[4];  ///< Of those four numbers
    float response[5];       ///< The detector's trace-free tensor: (xx - yy) / 2, xy, xz, yz and zz
    float shapiro;           ///< 2 G M / c^3 of the Sun, or 0 for no Shapiro delay
} CwDetectorState;

typedef struct {
    CwWide direction[3];
    float narrow_direction[3];
    /// The polarisation tensors at the angle 0, as the factors of a detector's response. The cross has no zz.
    float plus[5], cross[4];
} CwSky;

/// An orbit in terms of u, the eccentric anomaly plus a constant, for which Kepler's equation is  M = u - k sin u.
typedef struct {
    /// The source lies  offset + along_sine sin u + along_cosine cos u  beyond the binary's centre of mass.
    CwWide offset, along_sine, along_cosine;
    CwWide speed_sine, speed_cosine;  ///< The last two times the mean motion
    CwWide k;
    CwWide first_turns, turns;  ///< M / 2 pi = first_turns + (whole_turns + turns) time
    int whole_turns;
    int exists;
} CwOrbit;

typedef struct {
    CwSky sky;
    CwOrbit orbit;
} CwLocation;

typedef struct {
    CwWide time;  ///< Of emission, from the state's origin
    CwWide rate;  ///< d tau / dt - 1
    float a, b;   ///< Antenna patterns (Jaranowski, Krolak and Schutz, PRD 58, 063001)
} CwReception;

/// ln x within 2e-5, which is 0.2 ns of Shapiro delay.
CW_FORMULA float cw_quick_log(float x) {
    const int exponent = (CW_AS_INT(x) - 0x3f3504f3) >> 23;  // Those are the bits of sqrt(1/2)
    const float mantissa = CW_AS_FLOAT(CW_AS_INT(x) - exponent * (1 << 23));
    const float z = CW_DIVIDE(mantissa - 1.0f, mantissa + 1.0f);  // ln m = 2 artanh z, fitted for |z| < 0.172
    return (float)exponent * 0.693147181f + z * (2.0f + 0.6771f * z * z);
}

/// The Shapiro delay in x and its rate in y, in units of the state's `shapiro`: ln(r + r.n), for the Earth's place r
/// relative to the Sun. That diverges for a wave that passes the Sun's centre at a distance b below its radius, so
/// LALPulsar's model takes the delay at the limb and adds 2 (1 - b / radius).
CW_FORMULA CwComplex cw_shapiro(CwDetectorState state, CwSky sky) {
    const float distance = state.from_sun[3];
    // r + r.n = |r + |r| n|^2 / 2 |r|, which keeps its digits behind the Sun.
    const float x = state.from_sun[0] + distance * sky.narrow_direction[0];
    const float y = state.from_sun[1] + distance * sky.narrow_direction[1];
    const float z = state.from_sun[2] + distance * sky.narrow_direction[2];
    const float excess = CW_DIVIDE(x * x + y * y + z * z, 2.0f * distance);
    const float excess_rate = state.from_sun_rate[3] + state.from_sun_rate[0] * sky.narrow_direction[0] +
                              state.from_sun_rate[1] * sky.narrow_direction[1] +
                              state.from_sun_rate[2] * sky.narrow_direction[2];
    const float along = excess - distance;
    const float impact_squared = excess * (distance - along);
    const float radius_squared = CW_SUN_RADIUS * CW_SUN_RADIUS;
    float argument = excess, depth = 0.0f, rate_top = excess_rate, rate_bottom = excess;
    if ((excess < CW_SUN_RADIUS) & (impact_squared < radius_squared)) {
        const float impact = CW_SQRT(impact_squared + 1e-14f);
        argument = CW_DIVIDE(radius_squared, CW_SQRT(radius_squared + along * along) - along);
        depth = 2.0f - impact * (2.0f / CW_SUN_RADIUS);
        rate_top = excess * state.from_sun_rate[3] - along * excess_rate;
        rate_bottom = impact * (0.5f * CW_SUN_RADIUS);
    }
    CwComplex term;
    term.x = cw_quick_log(argument) - depth;
    term.y = CW_DIVIDE(rate_top, rate_bottom);
    return term;
}

/// Of a source without an orbit.
CW_FORMULA CwReception cw_receive(CwDetectorState state, CwSky sky) {
    const CwComplex shapiro = cw_shapiro(state, sky);
    CwWide delay = cw_widen(state.shapiro * shapiro.x);
    CwReception reception;
    reception.rate = state.rate + cw_widen(state.shapiro * shapiro.y);
    CW_UNROLL_8
    for (int axis = 0; axis < 3; ++axis) {
        delay += cw_wide_times(state.position[axis], sky.direction[axis]);
        reception.rate += cw_wide_times(state.velocity[axis], sky.direction[axis]);
    }
    reception.time = state.time + delay;
    reception.a = state.response[4] * sky.plus[4];
    reception.b = 0.0f;
    CW_UNROLL_8
    for (int element = 0; element < 4; ++element) {
        reception.a += state.response[element] * sky.plus[element];
        reception.b += state.response[element] * sky.cross[element];
    }
    return reception;
}

/// Within 1e-10 of k = 1, rounding can keep the error above the tolerance.
#define CW_MOST_KEPLER_STEPS 64

/// A guess at the root of  M = u - k sin u,  for |M|.
typedef struct {
    CwWide u;
    CwWide sine, cosine;  ///< Of the root, once it is solved
    int solved;
} CwAnomaly;

/// M, between -pi and pi, of a wave that reaches the barycentre at `time`.
CW_FORMULA CwWide cw_mean_anomaly(CwOrbit orbit, CwWide time) {
    return cw_wide_times(CW_WIDE_PI, 2 * cw_turns(orbit.first_turns, orbit.whole_turns, orbit.turns, time));
}

/// The equation is convex up to pi, so Newton's method falls steadily to the root from any upper bound, such as this.
CW_FORMULA CwWide cw_first_anomaly(CwOrbit orbit, CwWide mean_anomaly) {
    const float mean = cw_narrow(CW_ABS(mean_anomaly));
    const float by_sum = mean + cw_narrow(orbit.k), by_slope = mean / cw_narrow(CW_WIDE_ONE - orbit.k);
    const float least = by_sum < by_slope ? by_sum : by_slope;
    return cw_widen(least < 3.14159265f ? least : 3.14159265f);
}

/// One step of Newton's method. A solved u stays as it is.
CW_FORMULA CwAnomaly cw_kepler_step(CwOrbit orbit, CwWide mean_anomaly, CwWide u) {
    // Taylor series about pi / 2, good to 4e-15.
    const CwWide x = CW_WIDE_PI / 2 - u, square = cw_wide_times(x, x);
    CwWide sine = 0, cosine = 0;
#define CW_TAYLOR_TERMS(even_factorial, odd_factorial)                                                                 \
    sine = CW_WIDE(CW_ONE_BITS / (even_factorial)) - cw_wide_times(sine, square);                                      \
    cosine = CW_WIDE(CW_ONE_BITS / (odd_factorial)) - cw_wide_times(cosine, square)
    CW_TAYLOR_TERMS(6402373705728000L, 121645100408832000L);
    CW_TAYLOR_TERMS(20922789888000L, 355687428096000L);
    CW_TAYLOR_TERMS(87178291200L, 1307674368000L);
    CW_TAYLOR_TERMS(479001600L, 6227020800L);
    CW_TAYLOR_TERMS(3628800L, 39916800L);
    CW_TAYLOR_TERMS(40320L, 362880L);
    CW_TAYLOR_TERMS(720L, 5040L);
    CW_TAYLOR_TERMS(24L, 120L);
    CW_TAYLOR_TERMS(2L, 6L);
    CW_TAYLOR_TERMS(1L, 1L);
#undef CW_TAYLOR_TERMS
    cosine = cw_wide_times(cosine, x);

    const CwWide slope = CW_WIDE_ONE - cw_wide_times(orbit.k, cosine);
    const CwWide step = cw_wide_over(u - cw_wide_times(orbit.k, sine) - CW_ABS(mean_anomaly), slope);
    const float size = cw_narrow(CW_ABS(step)), narrow_slope = cw_narrow(slope);
    const CwWide step_cosine = CW_WIDE_ONE - cw_wide_times(step / 2, step / 2) * 2;
    CwAnomaly next;
    next.solved = size * size * (size * narrow_slope + cw_narrow(orbit.k)) < 1e-11f * narrow_slope ? 1 : 0;
    next.u = next.solved != 0 ? u : u - step;
    next.sine = cw_wide_times(sine, step_cosine) - cw_wide_times(cosine, step);
    next.cosine = cw_wide_times(cosine, step_cosine) + cw_wide_times(sine, step);
    return next;
}

/// Takes the time that the wave needs across the orbit from a reception.
CW_FORMULA CwReception cw_cross_orbit(CwReception reception, CwOrbit orbit, CwWide mean_anomaly, CwAnomaly root) {
    const CwWide sine = mean_anomaly < 0 ? -root.sine : root.sine;
    const CwWide recession =
        cw_wide_over(cw_wide_times(orbit.speed_sine, root.cosine) - cw_wide_times(orbit.speed_cosine, sine),
                     CW_WIDE_ONE - cw_wide_times(orbit.k, root.cosine));
    reception.time -=
        orbit.offset + cw_wide_times(orbit.along_sine, sine) + cw_wide_times(orbit.along_cosine, root.cosine);
    reception.rate -= recession + cw_wide_times(recession, reception.rate);
    return reception;
}

#endif
