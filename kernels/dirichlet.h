// One SFT's part in Fa and Fb of one template (Williams and Schutz, gr-qc/9912029), for every back end.
#ifndef CW_DIRICHLET_H
#define CW_DIRICHLET_H

#include "kernels/fstat.h"

/// Below this chirp, taking the phase as linear within an SFT loses under 0.5% of 2F. That is less than the usual 16
/// bins a side lose, and the correction costs several times as much as all the rest.
#define CW_LEAST_CHIRP 0.15f

/// The filter is `cw_dirichlet_factor` times the sum over j of x[bin + j] / (offset - j), plus a chirp's correction.
typedef struct {
    int bin;
    float offset;  ///< Of the signal from `bin`, within 1/2
    float phase;   ///< [cycles]
    float chirp;
    int chirp_width;  ///< The bins on each side that need the correction: 0, or a multiple of 8
} CwDirichlet;

/// Added to a frequency in fixed point before it is rounded to a bin. Without barycentring, round numbers lie just
/// between two bins, where back ends would round differently.
#define CW_BIN_NUDGE 4096

/// `phase` is the signal's in the middle of the SFT.
CW_FORMULA CwDirichlet cw_dirichlet_at(int bin, float offset, float phase, float chirp) {
    CwDirichlet term;
    term.bin = bin;
    // At an offset of 0 the sum has a pole, and the factor a zero.
    term.offset = cw_max(offset, -offset) < 0x1p-32f ? 0x1p-32f : offset;
    term.chirp = chirp;
    const float size = cw_max(chirp, -chirp);
    term.chirp_width = size < CW_LEAST_CHIRP ? 0 : ((int)(2.0f * size) + 12) & ~7;
    // Distant bins see only the SFT's edges, where u^2 is 1/4. Without a correction its mean, 1/12, serves best.
    term.phase = phase + 0.5f * (float)(bin & 1) + chirp * (size < CW_LEAST_CHIRP ? 0.083333333f : 0.25f);
    return term;
}

CW_FORMULA CwDirichlet cw_dirichlet(CwTemplate point, CwArrival arrival) {
    const CwInt64 frequency = cw_frequency(point, arrival);
    const int bin = cw_nearest_bin(frequency + CW_BIN_NUDGE);
    const float offset = (float)(int)((frequency - ((CwInt64)bin << CW_BIN_BITS)) >> 1) * 0x1p-31f;
    return cw_dirichlet_at(bin, offset, cw_phase(point, arrival), cw_chirp(point, arrival));
}

/// exp(-2 pi i phase) sin(pi offset) / pi
CW_FORMULA CwComplex cw_dirichlet_factor(float offset, float phase) {
    const float size = cw_phasor(0.5f * offset).y * 0.318309886f;
    const CwComplex turn = cw_phasor(-phase);
    return cw_complex(size * turn.x, size * turn.y);
}

/// The correction integrates the near bins' time series times  exp(-2 pi i chirp (u^2 - 1/4)) - 1,  at 2 chirp_width
/// values of u. These give one's u, and what its sum over j of x[bin - chirp_width + j] z^j is multiplied by.
CW_FORMULA float cw_chirp_time(CwDirichlet term, int sample) {
    return ((float)sample + 0.5f) / (float)(2 * term.chirp_width) - 0.5f;
}

CW_FORMULA CwComplex cw_chirp_factor(CwDirichlet term, float u) {
    const CwComplex bend = cw_phasor(term.chirp * (0.25f - u * u));
    const float share = 0.5f / (float)term.chirp_width;
    return cw_times(cw_complex(share * (bend.x - 1.0f), share * bend.y),
                    cw_phasor(-term.phase - u * (term.offset + (float)term.chirp_width)));
}

/// The filter's variance. `variances` points at the term's bin, around which a chirp sweeps.
CW_FORMULA float cw_filter_variance(CwDirichlet term, CW_GLOBAL const CwVariance* variances) {
    const int sweep = (int)CW_ROUND(cw_max(term.chirp, -term.chirp));
    return cw_greatest_variance(variances - sweep, 2 * sweep + 1);
}

/// `bins` points at the term's bin.
CW_FORMULA CwComplex cw_filter(CwDirichlet term, CW_GLOBAL const CwComplex* bins, int least_half_width) {
    const int half_width = cw_max_int(least_half_width, term.chirp_width);
    CwComplex sum = cw_complex(0.0f, 0.0f);
    CW_UNROLL_8
    for (int bin = -half_width; bin < half_width; ++bin)
        sum = cw_add_scaled(sum, CW_DIVIDE(1.0f, term.offset - (float)bin), bins[bin]);
    sum = cw_times(sum, cw_dirichlet_factor(term.offset, term.phase));
    for (int sample = 0; sample < 2 * term.chirp_width; ++sample) {
        const float u = cw_chirp_time(term, sample);
        const CwComplex series = cw_series(bins - term.chirp_width, 2 * term.chirp_width, u);
        sum = cw_add_scaled(sum, 1.0f, cw_times(series, cw_chirp_factor(term, u)));
    }
    return sum;
}

#endif
