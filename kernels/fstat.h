// The formulas of the F-statistic, for every back end.
#ifndef CW_FSTAT_H
#define CW_FSTAT_H

#include "kernels/types.h"

CW_FORMULA float cw_max(float a, float b) { return a > b ? a : b; }
CW_FORMULA float cw_min(float a, float b) { return a < b ? a : b; }
CW_FORMULA int cw_max_int(int a, int b) { return a > b ? a : b; }
CW_FORMULA int cw_min_int(int a, int b) { return a < b ? a : b; }

CW_FORMULA CwComplex cw_complex(float re, float im) {
    CwComplex z;
    z.x = re;
    z.y = im;
    return z;
}

CW_FORMULA CwComplex cw_times(CwComplex a, CwComplex b) {
    return cw_complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/// sum + factor z
CW_FORMULA CwComplex cw_add_scaled(CwComplex sum, float factor, CwComplex z) {
    return cw_complex(sum.x + factor * z.x, sum.y + factor * z.y);
}

/// exp(2 pi i cycles) to 4e-7, from the Taylor series of half the angle. Drivers' own functions differ too much.
CW_FORMULA CwComplex cw_phasor(float cycles) {
    const float x = 3.14159265f * (cycles - CW_ROUND(cycles));
    const float y = x * x;
    const float sine_tail = -1.98412698e-4f + y * (2.75573192e-6f - y * 2.47e-8f);
    const float sine = x + x * y * (-1.66666667e-1f + y * (8.33333333e-3f + y * sine_tail));
    const float cosine_tail = -1.38888889e-3f + y * (2.48015873e-5f + y * (-2.75573192e-7f + y * 2.06e-9f));
    const float cosine = 1.0f + y * (-0.5f + y * (4.16666667e-2f + y * cosine_tail));
    return cw_complex(cosine * cosine - sine * sine, 2.0f * sine * cosine);
}

/// The same to 5e-7, where the sine of a small angle need not keep its digits.
CW_FORMULA CwComplex cw_quick_phasor(float cycles) {
#ifdef CW_HARDWARE_SINE
    const float angle = 6.28318531f * (cycles - CW_ROUND(cycles));
    return cw_complex(CW_HARDWARE_COSINE(angle), CW_HARDWARE_SINE(angle));
#else
    return cw_phasor(cycles);
#endif
}

CW_FORMULA float cw_variance(int code) { return CW_AS_FLOAT((code + CW_VARIANCE_ORIGIN) << CW_VARIANCE_SHIFT); }

/// The greatest variance of `count` bins.
CW_FORMULA float cw_greatest_variance(CW_GLOBAL const CwVariance* codes, int count) {
    int code = codes[0];
    for (int bin = 1; bin < count; ++bin) code = cw_max_int(code, codes[bin]);
    return cw_variance(code);
}

CW_FORMULA CwAntenna cw_antenna(float aa, float bb, float ab) {
    CwAntenna antenna;
    antenna.aa = aa;
    antenna.bb = bb;
    antenna.ab = ab;
    return antenna;
}

CW_FORMULA CwAntenna cw_add_antenna(CwAntenna sum, CwAntenna more) {
    return cw_antenna(sum.aa + more.aa, sum.bb + more.bb, sum.ab + more.ab);
}

CW_FORMULA CwAntenna cw_add_sft(CwAntenna sum, float a, float b, float variance) {
    return cw_add_antenna(sum, cw_antenna(a * a * variance, b * b * variance, a * b * variance));
}

/// A matrix with a condition number above 1e4 gives 2F = 4, as in LALPulsar, and so do dead data. 2F fades to that
/// from 8e3 on, so that rounding cannot set back ends apart. A detector without SFTs gives 0.
CW_FORMULA CwResponse cw_response(CwAntenna antenna, bool has_sfts) {
    const float trace = cw_max(antenna.aa + antenna.bb, 1e-30f);
    const float aa = antenna.aa / trace;
    const float ab = antenna.ab / trace;
    const float determinant = aa * (antenna.bb / trace) - ab * ab;  // About 1 / condition number
    const float kept = cw_min(cw_max((determinant - 1e-4f) * 4e4f, 0.0f), 1.0f);
    const float safe_aa = cw_max(aa, 1e-4f);
    CwResponse response;
    response.p = CW_SQRT(2.0f * kept / (safe_aa * trace));
    response.r = CW_SQRT(2.0f * kept * safe_aa / (cw_max(determinant, 1e-4f) * trace));
    response.q = -response.r * ab / safe_aa;
    response.baseline = has_sfts ? 4.0f * (1.0f - kept) : 0.0f;
    return response;
}

/// 2F less the response's baseline (Jaranowski, Krolak and Schutz, PRD 58, 063001, eq. 56).
CW_FORMULA float cw_power(CwResponse response, CwComplex fa, CwComplex fb) {
    const float x = response.q * fa.x + response.r * fb.x;
    const float y = response.q * fa.y + response.r * fb.y;
    return response.p * response.p * (fa.x * fa.x + fa.y * fa.y) + x * x + y * y;
}

CW_FORMULA float cw_two_f_of(CwResponse response, CwComplex fa, CwComplex fb) {
    return response.baseline + cw_power(response, fa, fb);
}

/// At an SFT's midpoint, as the detector sees it, in fixed point.
CW_FORMULA CwInt64 cw_frequency(CwTemplate point, CwArrival arrival) {
    CwInt64 frequency = point.frequency[3];
    for (int power = 2; power >= 0; --power)
        frequency = point.frequency[power] + CW_MULTIPLY_HIGH(frequency, arrival.time);
    return frequency + CW_MULTIPLY_HIGH(frequency, arrival.rate);
}

/// At an SFT's midpoint, from 0 to 1 [cycles].
CW_FORMULA float cw_phase(CwTemplate point, CwArrival arrival) {
    CwInt64 phase = 0;
    for (int power = 3; power >= 0; --power) phase = CW_MULTIPLY_HIGH(point.phase[power] + phase, arrival.time);
    return (float)(int)(phase & ((1 << CW_PHASE_BITS) - 1)) * 0x1p-20f;
}

/// The spin-down adds this times u^2 to the phase [cycles], where u runs from -1/2 to 1/2 across the SFT.
CW_FORMULA float cw_chirp(CwTemplate point, CwArrival arrival) {
    const float time = (float)(int)(arrival.time >> 32) * 0x1p-32f;
    return point.chirp[0] + time * (point.chirp[1] + time * point.chirp[2]);
}

/// Of a frequency in fixed point.
CW_FORMULA int cw_nearest_bin(CwInt64 frequency) {
    return (int)((frequency + ((CwInt64)1 << (CW_BIN_BITS - 1))) >> CW_BIN_BITS);
}

CW_FORMULA int cw_floor(float x) { return (int)x - (x < (float)(int)x ? 1 : 0); }

/// `lowest_stored` is the first of the SFT's `bins_per_sft` bins.
CW_FORMULA CwSpan cw_span(CW_GLOBAL const CwSegment* segment, CwArrival arrival, int long_length, int lowest_stored,
                          int bins_per_sft) {
    const float stretch = 1.0f + (float)(int)(arrival.rate >> 32) * 0x1p-32f;
    const float samples = segment->sft_samples * stretch;
    const CwInt64 middle = CW_MULTIPLY_HIGH(arrival.time - segment->centre, segment->sample_rate);
    const int whole = (int)(middle >> CW_SAMPLE_BITS);
    const float fraction = (float)(int)(middle & ((1 << CW_SAMPLE_BITS) - 1)) * 0x1p-20f;
    const int first = cw_floor(fraction - 0.5f * samples + 0.5f);
    CwSpan span;
    span.first_sample = long_length / 2 + whole + first;
    span.end_sample = long_length / 2 + whole + cw_floor(fraction + 0.5f * samples + 0.5f) + 1;
    span.du = 1.0f / samples;
    span.u = ((float)first - fraction) / samples;
    span.a = arrival.a;
    span.b = arrival.b;

    // In integers, so that every back end takes the same bins.
    arrival.time = (arrival.time - segment->centre) * segment->zoom;
    const CwInt64 frequency = cw_frequency(segment->reference, arrival);
    const CwInt64 lowest = frequency + segment->half_band + CW_MULTIPLY_HIGH(segment->half_band, arrival.rate) -
                           ((CwInt64)(segment->bins_used - 2) << (CW_BIN_BITS - 1));
    span.first_bin =
        cw_min_int(cw_max_int((int)(lowest >> CW_BIN_BITS) - lowest_stored, 0), bins_per_sft - segment->bins_used);
    const int bin = lowest_stored + span.first_bin;
    span.phase[0] = 0.5f * (float)(bin & 1) - cw_phase(segment->reference, arrival);
    span.phase[1] = (float)(bin * ((CwInt64)1 << CW_BIN_BITS) - frequency) * 0x1p-32f;
    span.phase[2] = -cw_chirp(segment->reference, arrival) * stretch * stretch;

    const int knot_bin = cw_nearest_bin(frequency - segment->knot_reach);
    span.knot_bins = cw_nearest_bin(frequency + segment->knot_reach) - knot_bin + 1;
    span.first_knot_bin =
        cw_min_int(cw_max_int(knot_bin - lowest_stored, 0), bins_per_sft - segment->knots - span.knot_bins + 1);
    return span;
}

/// An SFT's time series at u is the sum over its bins of x_k z^k. This is z.
CW_FORMULA CwComplex cw_bin_step(float u) { return cw_phasor(u + 0.5f); }

/// One step of Horner's rule for that sum, from the last bin down.
CW_FORMULA CwComplex cw_add_bin(CwComplex sum, CwComplex z, CwComplex x) {
    return cw_complex(sum.x * z.x + (x.x - sum.y * z.y), sum.x * z.y + (x.y + sum.y * z.x));
}

/// That sum, over `count` bins.
CW_FORMULA CwComplex cw_series(CW_GLOBAL const CwComplex* bins, int count, float u) {
    const CwComplex z = cw_bin_step(u);
    CwComplex sum = cw_complex(0.0f, 0.0f);
    CW_UNROLL_8
    for (int bin = count - 1; bin >= 0; --bin) sum = cw_add_bin(sum, z, bins[bin]);
    return sum;
}

/// What that sum is multiplied by: the share of the SFT that the sample covers, and the reference phase.
CW_FORMULA CwComplex cw_sample_factor(CwSpan span, float u) {
    const float share = cw_max(cw_min(u + 0.5f * span.du, 0.5f) - cw_max(u - 0.5f * span.du, -0.5f), 0.0f);
    const CwComplex turn = cw_phasor(span.phase[0] + u * (span.phase[1] + u * span.phase[2]));
    return cw_complex(share * turn.x, share * turn.y);
}

/// The bin of the reference spectrum at `position` in a block. The order is reversed, so that a forward FFT inverts it.
CW_FORMULA int cw_block_source(CwGeometry geometry, int block, int position) {
    const int bin = position == 0 ? 0 : geometry.block_length - position;
    const int start = block * (geometry.block_length - 2 * geometry.margin) - geometry.margin;
    const int index = (start + bin) % geometry.long_length;
    return index < 0 ? index + geometry.long_length : index;
}

/// Time of a kept sample from the segment's centre, in periods of the transform.
CW_FORMULA float cw_sample_time(CwGeometry geometry, int sample) {
    const int centre = geometry.support / 2;
    return (float)(sample - centre) * (1.0f / (float)geometry.block_length);
}

/// A window that is 1 over the data and ends smoothly, which keeps a residual phase from spreading a bin beyond a
/// block's margin. It includes the 1 / length of the inverse FFT.
CW_FORMULA float cw_window(CwGeometry geometry, float flat, float taper, int sample) {
    const float v = cw_sample_time(geometry, sample);
    const float x = cw_min(cw_max((flat + taper - cw_max(v, -v)) / taper, 0.0f), 1.0f);
    return x * x * (3.0f - 2.0f * x) / (float)geometry.block_length;
}

CW_FORMULA CwComplex cw_residual(CwGeometry geometry, CwSpectrum spectrum, int block, int sample) {
    const float v = cw_sample_time(geometry, sample);
    float cycles = v * (spectrum.phase[0] + v * (spectrum.phase[1] + v * (spectrum.phase[2] + v * spectrum.phase[3])));
    const CwSwing swing = spectrum.swing;
    if (swing.rate != 0.0f) {
        const CwComplex turn = cw_quick_phasor(swing.rate * v);
        cycles += (swing.frequency + (float)block * swing.per_block) * (swing.cosine * turn.x + swing.sine * turn.y);
    }
    return cw_quick_phasor(-cycles);
}

/// The frequencies [first, end) of a spectrum that one block holds. Frequency i is bin origin + i decimation of it.
typedef struct {
    int first, end, origin;
} CwBlockPart;

CW_FORMULA CwBlockPart cw_block_part(CwGeometry geometry, CwSpectrum spectrum, int block) {
    const int used = geometry.block_length - 2 * geometry.margin;
    const int start = block * used - spectrum.first_index;
    CwBlockPart part;
    part.first = (cw_max_int(start, 0) + geometry.decimation - 1) / geometry.decimation;
    part.end = cw_min_int((start + used + geometry.decimation - 1) / geometry.decimation, spectrum.count);
    part.origin = geometry.margin - start;
    return part;
}

/// The first block of its segment that a spectrum draws on.
CW_FORMULA int cw_first_block(CwGeometry geometry, CwSpectrum spectrum) {
    return spectrum.first_index / (geometry.block_length - 2 * geometry.margin);
}

CW_FORMULA int cw_end_block(CwGeometry geometry, CwSpectrum spectrum) {
    const int last_index = spectrum.first_index + (spectrum.count - 1) * geometry.decimation;
    return last_index / (geometry.block_length - 2 * geometry.margin) + 1;
}

/// The bin of the reference spectrum at the first frequency of a block's part.
CW_FORMULA unsigned cw_part_start(CwGeometry geometry, CwBlockPart part, int block) {
    return (unsigned)(block * (geometry.block_length - 2 * geometry.margin) - geometry.margin + part.origin +
                      part.first * geometry.decimation);
}

/// The knot, among its segment's, of the bin that lies `offset` after a part's start.
CW_FORMULA unsigned cw_knot(CwGeometry geometry, unsigned start, unsigned offset) {
    const unsigned middle = start + CW_RESPONSE_RUN / 2 + offset / CW_RESPONSE_RUN * CW_RESPONSE_RUN;
    return (unsigned)(((CwUint64)middle * (unsigned)geometry.knot_step + (1 << (CW_KNOT_BITS - 1))) >> CW_KNOT_BITS);
}

#endif
