// The only file that knows which compiler reads the kernels: OpenCL C, CUDA, or C++ for the shared formulas.
#ifndef CW_DIALECT_H
#define CW_DIALECT_H

#if defined(__OPENCL_VERSION__)

typedef long CwInt64;
typedef ulong CwUint64;
typedef float2 CwComplex;
#define CW_FORMULA static inline
#define CW_KERNEL __kernel __attribute__((reqd_work_group_size(CW_GROUP_SIZE, 1, 1)))
#define CW_LEAN_KERNEL CW_KERNEL
#define CW_ROOMY_KERNEL CW_KERNEL
#define CW_GLOBAL __global
#define CW_LOCAL __local
#define CW_LOCAL_POINTER __local
#define CW_RESTRICT restrict
#define CW_GROUP ((int)get_group_id(0))
#define CW_LANE ((int)get_local_id(0))
#define CW_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define CW_ATOMIC_ADD(counter, amount) atomic_add(counter, amount)
#define CW_MULTIPLY_HIGH(a, b) mul_hi(a, b)
#define CW_ABS(x) ((long)abs(x))
#define CW_ROUND(x) rint(x)
#define CW_DIVIDE(a, b) ((a) / (b))
#define CW_UNROLL_8 _Pragma("unroll 8")
#define CW_SQRT(x) sqrt(x)
#define CW_AS_FLOAT(bits) as_float(bits)
#define CW_AS_INT(x) as_int(x)
#define CW_SHIFT_PAIR(low, high, bits) ((uint)(upsample(high, low) >> ((bits)&31)))
#define CW_ODD_BYTES(word) ((word) >> 8 & 0x00ff00ffu)
#define CW_LEADING_ZEROS(word) ((int)clz(word))
#define CW_POPCOUNT(word) ((int)popcount(word))
#define CW_MAX_HALVES(a, b) as_uint(max(as_ushort2(a), as_ushort2(b)))
// Only NVIDIA states the error of its hardware's sine and cosine.
#ifdef __NV_CL_C_VERSION
#define CW_HARDWARE_SINE(x) native_sin(x)
#define CW_HARDWARE_COSINE(x) native_cos(x)
#endif
// Intel's CPU compiler crashes when it moves certain sums ahead of a barrier. This holds a variable's uses behind it.
#ifdef __SPIR__
#define CW_AFTER_BARRIER volatile
#else
#define CW_AFTER_BARRIER
#endif

#elif defined(__CUDACC__)

#include <cmath>
#include <cstdint>
typedef std::int64_t CwInt64;
typedef std::uint64_t CwUint64;
typedef float2 CwComplex;
#define CW_GROUP_SIZE 256
#define CW_FORMULA static __device__ __forceinline__
#define CW_KERNEL static __global__ __launch_bounds__(CW_GROUP_SIZE)
// For a kernel whose rare paths would take the registers that let many groups hide its waits for memory.
#define CW_LEAN_KERNEL static __global__ __launch_bounds__(CW_GROUP_SIZE, 4)
// For one that keeps its data in registers. A second group runs while the first waits at a barrier.
#define CW_ROOMY_KERNEL static __global__ __launch_bounds__(CW_GROUP_SIZE, 2)
#define CW_GLOBAL
#define CW_LOCAL __shared__
#define CW_LOCAL_POINTER
#define CW_RESTRICT __restrict__
#define CW_GROUP ((int)blockIdx.x)
#define CW_LANE ((int)threadIdx.x)
#define CW_BARRIER() __syncthreads()
#define CW_ATOMIC_ADD(counter, amount) atomicAdd(counter, amount)
#define CW_MULTIPLY_HIGH(a, b) __mul64hi(a, b)
#define CW_ABS(x) llabs(x)
#define CW_ROUND(x) rintf(x)
#define CW_DIVIDE(a, b) __fdividef(a, b)
#define CW_UNROLL_8 _Pragma("unroll 8")
#define CW_SQRT(x) sqrtf(x)
#define CW_AS_FLOAT(bits) __int_as_float(bits)
#define CW_AS_INT(x) __float_as_int(x)
#define CW_SHIFT_PAIR(low, high, bits) __funnelshift_r(low, high, bits)
#define CW_ODD_BYTES(word) __byte_perm(word, 0, 0x4341)
#define CW_LEADING_ZEROS(word) __clz(word)
#define CW_POPCOUNT(word) __popc(word)
#define CW_MAX_HALVES(a, b) __vmaxu2(a, b)
#define CW_HARDWARE_SINE(x) __sinf(x)
#define CW_HARDWARE_COSINE(x) __cosf(x)
#define CW_AFTER_BARRIER

#else

#include <bit>
#include <cmath>
#include <cstdint>
typedef std::int64_t CwInt64;
typedef std::uint64_t CwUint64;
struct CwComplex {
    float x, y;
};
#define CW_FORMULA [[gnu::always_inline]] inline
#define CW_GLOBAL
#define CW_MULTIPLY_HIGH(a, b) static_cast<CwInt64>(static_cast<__int128>(a) * (b) >> 64)
#define CW_ABS(x) std::abs(x)
// Adding 1.5 * 2^23 rounds to an integer in every vector instruction set.
#define CW_ROUND(x) (((x) + 12582912.0f) - 12582912.0f)
#define CW_DIVIDE(a, b) ((a) / (b))
#define CW_UNROLL_8
#define CW_SQRT(x) std::sqrt(x)
#define CW_AS_FLOAT(bits) std::bit_cast<float>(bits)
#define CW_AS_INT(x) std::bit_cast<int>(x)
#define CW_HAS_DOUBLE

#endif

#endif
