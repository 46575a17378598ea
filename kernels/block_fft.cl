// A forward FFT of two series at once, which stay in registers and change lanes through local memory.
//
// A block of N points has N / 8 lanes, and lane t holds the points t + j N / 8 of each series, before and after. The
// passes are Stockham's. The first has radix 2, 4 or 8, and the others radix 8.
#ifndef CW_BLOCK_FFT_CL
#define CW_BLOCK_FFT_CL

#include "kernels/arguments.h"
#include "kernels/fstat.h"

/// Each of a lane's points has a row of local memory. Two unused places keep the rows in different banks.
#define CW_EXCHANGE_ROW (CW_GROUP_SIZE + 2)
#define CW_EXCHANGE_POINTS (CW_LANE_POINTS * CW_EXCHANGE_ROW)

/// A lane's part in the blocks of its group.
typedef struct {
    int length_bits;
    int lanes;  ///< Of a block
    int lane;   ///< Among them
    int block;  ///< Among those of the launch
} CwBlockLane;

CW_FORMULA CwBlockLane cw_block_lane(int block_length) {
    CwBlockLane own;
    own.length_bits = 31 - CW_LEADING_ZEROS((unsigned)block_length);
    own.lanes = block_length / CW_LANE_POINTS;
    own.lane = CW_LANE & (own.lanes - 1);
    own.block = (CW_GROUP * CW_GROUP_SIZE + CW_LANE) >> (own.length_bits - 3);
    return own;
}

/// z exp(-2 pi i eighths / 8), for up to 3 eighths.
CW_FORMULA CwComplex cw_turned(CwComplex z, const int eighths) {
    const float root = 0.707106781f;
    if (eighths & 1) z = cw_complex(root * (z.x + z.y), root * (z.y - z.x));
    return eighths & 2 ? cw_complex(z.y, -z.x) : z;
}

/// From 2 `count` transforms, makes `count` of twice the length. Point k of transform q is x[q + k count] afterwards.
/// `twiddle` is the factor of point 0, which is 1 in the first pass.
CW_FORMULA void cw_join_transforms(CwComplex* x, const int count, const bool is_first_pass, CwComplex twiddle) {
    CwComplex joined[CW_LANE_POINTS];
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS / 2; ++j) {
        const int eighths = j / count * count;
        const CwComplex even = x[j + eighths], odd = x[j + eighths + count], w = cw_turned(twiddle, eighths);
        joined[j] = is_first_pass ? cw_add_scaled(even, 1.0f, cw_turned(odd, eighths))
                                  : cw_complex(even.x + w.x * odd.x - w.y * odd.y, even.y + w.x * odd.y + w.y * odd.x);
        joined[j + CW_LANE_POINTS / 2] = cw_complex(fma(2.0f, even.x, -joined[j].x), fma(2.0f, even.y, -joined[j].y));
    }
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j) x[j] = joined[j];
}

/// A pass of a lesser radix is the first stages of one of radix 8.
CW_FORMULA void cw_pass(CwComplex* a, CwComplex* b, int radix_bits, const bool is_first_pass, CwComplex twiddle) {
    const CwComplex squared = cw_times(twiddle, twiddle);
    cw_join_transforms(a, 4, is_first_pass, cw_times(squared, squared));
    cw_join_transforms(b, 4, is_first_pass, cw_times(squared, squared));
    if (radix_bits > 1) {
        cw_join_transforms(a, 2, is_first_pass, squared);
        cw_join_transforms(b, 2, is_first_pass, squared);
    }
    if (radix_bits > 2) {
        cw_join_transforms(a, 1, is_first_pass, twiddle);
        cw_join_transforms(b, 1, is_first_pass, twiddle);
    }
}

/// Hands on the results of a pass that joined transforms of 2^done_bits points.
CW_FORMULA void cw_exchange(CwComplex* x, CwBlockLane own, int done_bits, int radix_bits,
                            CW_LOCAL_POINTER CwComplex* exchange) {
    const int last = (1 << radix_bits) - 1;
    const int row = (own.lane >> done_bits & last) << (3 - radix_bits);
    const int lane = (own.lane >> (done_bits + radix_bits) << done_bits) + (own.lane & ((1 << done_bits) - 1));
    CW_LOCAL_POINTER const CwComplex* from = exchange + row * CW_EXCHANGE_ROW + CW_LANE - own.lane + lane;
    CW_BARRIER();
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j) exchange[j * CW_EXCHANGE_ROW + CW_LANE] = x[j];
    CW_BARRIER();
#pragma unroll
    for (int j = 0; j < CW_LANE_POINTS; ++j)
        x[j] = from[(j >> radix_bits) * CW_EXCHANGE_ROW + (j & last) * (own.lanes >> radix_bits)];
}

/// All lanes of the group must call it.
CW_FORMULA void cw_transform_pair(CwComplex* a, CwComplex* b, CwBlockLane own, CW_LOCAL_POINTER CwComplex* exchange) {
    int radix_bits = (own.length_bits - 1) % 3 + 1;
    cw_pass(a, b, radix_bits, true, cw_complex(1.0f, 0.0f));
#pragma unroll 1
    for (int done_bits = radix_bits; done_bits < own.length_bits; done_bits += 3) {
        cw_exchange(a, own, done_bits - radix_bits, radix_bits, exchange);
        cw_exchange(b, own, done_bits - radix_bits, radix_bits, exchange);
        radix_bits = 3;
        const float unit = CW_AS_FLOAT((127 - done_bits - 3) << 23);  // 1 / the joined length
        cw_pass(a, b, 3, false, cw_quick_phasor(-(float)(own.lane & ((1 << done_bits) - 1)) * unit));
    }
}

#endif
