// Preloaded into a program, it stands for another system's mathematical library: most results are one place off.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/// Every library gets whole numbers right.
static double nudged(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return value == rint(value) || bits % 3 == 0 ? value : nextafter(value, bits % 3 == 1 ? INFINITY : -INFINITY);
}

#define NUDGE(name, parameters, arguments)                                                                             \
    double name parameters {                                                                                           \
        static _Thread_local double(*real) parameters;                                                                 \
        if (!real) real = (__typeof__(real))dlsym(RTLD_NEXT, #name);                                                   \
        return nudged(real arguments);                                                                                 \
    }
#define UNARY(name) NUDGE(name, (double x), (x))
#define BINARY(name) NUDGE(name, (double x, double y), (x, y))

// clang-format off
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh)
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(cbrt)
UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma) BINARY(atan2) BINARY(hypot) BINARY(pow)
    // clang-format on

    void sincos(double x, double* sine, double* cosine) {
    *sine = sin(x);
    *cosine = cos(x);
}
