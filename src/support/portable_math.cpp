#include "support/portable_math.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace cwsearch::portable {

namespace {

using std::numbers::pi;

constexpr double inverse_factorial(int n) {
    double factorial = 1;
    for (int factor = 2; factor <= n; ++factor) factorial *= factor;
    return 1 / factorial;
}

constexpr double inverse(int n) { return 1.0 / n; }

/// The sum of x^k Term(First + Step k), for k below 2 Pairs. Even and odd terms are summed side by side.
template <double (*Term)(int), int First, int Step, int Pairs> double series(double x) {
    static constexpr auto terms = [] {
        std::array<double, std::size_t{2} * Pairs> values{};
        for (int k = 0; double& value : values) value = Term(First + Step * k++);
        return values;
    }();
    double even = 0, odd = 0;
    for (std::size_t k = terms.size(); k > 0; k -= 2) {
        even = even * (x * x) + terms[k - 2];
        odd = odd * (x * x) + terms[k - 1];
    }
    return even + x * odd;
}

/// sin(angle + quarters pi / 2)
double turned_sine(double angle, int quarters) {
    // The first two parts of pi / 2 have 33 bits, so their multiples are exact.
    const double whole = std::rint(angle * (2 / pi));
    const double x = angle - whole * 0x1.921fb544p0 - whole * 0x1.0b4611a6p-34 - whole * 0x1.3198a2e037073p-69;
    const double quadrant = whole + quarters - 4 * std::floor((whole + quarters) / 4), square = x * x;
    const double value = quadrant == 0 || quadrant == 2 ? x - x * square * series<inverse_factorial, 3, 2, 4>(-square)
                                                        : 1 - square * series<inverse_factorial, 2, 2, 4>(-square);
    return quadrant < 2 ? value : -value;
}

/// For a tangent from 0 to 1. The angle is halved twice.
double small_atan(double tangent) {
    const auto halved = [](double t) { return t / (1 + std::sqrt(1 + t * t)); };
    const double t = halved(halved(tangent));
    return 4 * (t - t * t * t * series<inverse, 3, 2, 5>(-t * t));
}

/// Two parts of log 2. Whole multiples of the first are exact.
constexpr double ln2_high = 0x1.62e42feep-1, ln2_low = 0x1.a39ef35793c76p-33;

}  // namespace

double sin(double angle) { return turned_sine(angle, 0); }
double cos(double angle) { return turned_sine(angle, 1); }

double atan2(double y, double x) {
    const double rise = std::abs(y), run = std::abs(x);
    const double acute = rise > run ? pi / 2 - small_atan(run / rise) : rise == 0 ? 0 : small_atan(rise / run);
    return std::copysign(std::signbit(x) ? pi - acute : acute, y);
}

double asin(double x) { return atan2(x, std::sqrt((1 - x) * (1 + x))); }
double acos(double x) { return atan2(std::sqrt((1 - x) * (1 + x)), x); }
double hypot(double x, double y) { return std::sqrt(x * x + y * y); }

double exp(double x) {
    if (!(std::abs(x) < 800)) return x < 0 ? 0 : x * HUGE_VAL;
    const double twos = std::rint(x * std::numbers::log2e), rest = x - twos * ln2_high - twos * ln2_low;
    return std::ldexp(1 + rest * series<inverse_factorial, 1, 1, 7>(rest), static_cast<int>(twos));
}

/// log m = 2 atanh((m - 1) / (m + 1))
double log(double x) {
    if (x <= 0) return x == 0 ? -HUGE_VAL : NAN;
    if (!std::isfinite(x)) return x;
    int twos = 0;
    double m = std::frexp(x, &twos);
    if (m < std::numbers::sqrt2 / 2) {
        m *= 2;
        --twos;
    }
    const double t = (m - 1) / (m + 1);
    return twos * ln2_high + (2 * t + (2 * t * t * t * series<inverse, 3, 2, 5>(t * t) + twos * ln2_low));
}

double log1p(double x) {
    // The factor makes up for the rounding of the sum.
    const double sum = 1 + x;
    return sum == 1 || x == HUGE_VAL ? x : log(sum) * (x / (sum - 1));
}

double cbrt(double x) { return std::copysign(pow(std::abs(x), 1.0 / 3), x); }
double pow(double base, double power) { return power == 0 ? 1 : exp(power * log(base)); }

}  // namespace cwsearch::portable
