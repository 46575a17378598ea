// Numbers with more digits than a float: doubles on the host, and in kernels fixed point with 61 fraction bits.
// They add and compare as usual, and in kernels must stay between -4 and 4.
#ifndef CW_WIDE_H
#define CW_WIDE_H

#include "kernels/dialect.h"

#ifdef CW_HAS_DOUBLE

typedef double CwWide;
/// The constant `bits` / 2^61.
#define CW_WIDE(bits) (static_cast<double>(static_cast<CwInt64>(bits)) * 0x1p-61)

CW_FORMULA CwWide cw_widen(float x) { return x; }
CW_FORMULA float cw_narrow(CwWide x) { return static_cast<float>(x); }
CW_FORMULA CwWide cw_wide_times(CwWide a, CwWide b) { return a * b; }
CW_FORMULA CwWide cw_wide_over(CwWide a, CwWide b) { return a / b; }
/// Adding 1.5 * 2^52 rounds to an integer in every vector instruction set.
CW_FORMULA CwWide cw_wide_round(CwWide x) { return (x + 0x1.8p52) - 0x1.8p52; }
/// start + (whole + rate) time, less the nearest integer.
CW_FORMULA CwWide cw_turns(CwWide start, int whole, CwWide rate, CwWide time) {
    const double turns = start + (whole + rate) * time;
    return turns - cw_wide_round(turns);
}

#else

typedef CwInt64 CwWide;
#define CW_WIDE(bits) ((CwInt64)(bits))

CW_FORMULA CwWide cw_widen(float x) { return (CwInt64)(x * 0x1p61f); }
CW_FORMULA float cw_narrow(CwWide x) { return (float)x * 0x1p-61f; }
CW_FORMULA CwWide cw_wide_times(CwWide a, CwWide b) { return CW_MULTIPLY_HIGH(a, b) * 8; }
/// A float's quotient, and that of its remainder.
CW_FORMULA CwWide cw_wide_over(CwWide a, CwWide b) {
    const float inverse = 1.0f / cw_narrow(b);
    const CwWide rough = cw_widen(cw_narrow(a) * inverse);
    return rough + cw_widen(cw_narrow(a - cw_wide_times(rough, b)) * inverse);
}
/// Whole turns overflow, and are shifted out.
CW_FORMULA CwWide cw_turns(CwWide start, int whole, CwWide rate, CwWide time) {
    return (CwInt64)(((CwUint64)whole * (CwUint64)time + (CwUint64)(start + cw_wide_times(rate, time))) << 3) >> 3;
}

#endif

#define CW_ONE_BITS 0x2000000000000000L
#define CW_WIDE_ONE CW_WIDE(CW_ONE_BITS)
#define CW_WIDE_PI CW_WIDE(0x6487ED5110B4611AL)

#endif
