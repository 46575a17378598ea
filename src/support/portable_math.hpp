// Elementary functions that give the same bits on every machine, for all that decides a bank or a plan. The C library's
// differ in their last bits between systems, and even between processors, and a planner's choices amplify that.
// These use only operations that IEEE 754 rounds exactly. They are good to a few units in the last place.
#pragma once

namespace cwsearch::portable {

/// Beyond a million radians, the error grows to that of the angle's own last place.
double sin(double angle);
double cos(double angle);
/// For finite arguments.
double atan2(double y, double x);
double asin(double x);
double acos(double x);
/// For arguments whose squares do not overflow.
double hypot(double x, double y);

double exp(double x);
double log(double x);
double log1p(double x);
double cbrt(double x);
/// For a base that is not negative. The error grows with the result's logarithm.
double pow(double base, double power);

constexpr double pow(double base, int power) {
    double product = 1;
    for (int left = power < 0 ? -power : power; left > 0; --left) product *= base;
    return power < 0 ? 1 / product : product;
}

}  // namespace cwsearch::portable
