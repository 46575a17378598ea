#include "backend/cpu/padded_transform.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/padded_transform.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = HWY_CAPPED(float, 16);
constexpr std::ptrdiff_t float_lanes = hn::MaxLanes(Floats());

int transform_lanes() { return float_lanes; }

/// A complex number in each lane.
struct Point {
    hn::Vec<Floats> real, imaginary;

    static HWY_INLINE Point all(CwComplex value) { return {hn::Set(Floats(), value.x), hn::Set(Floats(), value.y)}; }
    static HWY_INLINE Point load(const float* points, std::ptrdiff_t place) {
        return {hn::Load(Floats(), points + 2 * place * float_lanes),
                hn::Load(Floats(), points + (2 * place + 1) * float_lanes)};
    }
    HWY_INLINE void store(float* points, std::ptrdiff_t place) const {
        hn::Store(real, Floats(), points + 2 * place * float_lanes);
        hn::Store(imaginary, Floats(), points + (2 * place + 1) * float_lanes);
    }
    HWY_INLINE Point plus(Point other) const {
        return {hn::Add(real, other.real), hn::Add(imaginary, other.imaginary)};
    }
    HWY_INLINE Point minus(Point other) const {
        return {hn::Sub(real, other.real), hn::Sub(imaginary, other.imaginary)};
    }
    HWY_INLINE Point times(Point other) const {
        return {hn::NegMulAdd(imaginary, other.imaginary, hn::Mul(real, other.real)),
                hn::MulAdd(imaginary, other.real, hn::Mul(real, other.imaginary))};
    }
    /// Adds sum cos + i difference sin, where `root` is cos + i sin.
    HWY_INLINE Point plus_pair(Point sum, Point difference, Point root) const {
        return {hn::NegMulAdd(difference.imaginary, root.imaginary, hn::MulAdd(sum.real, root.real, real)),
                hn::MulAdd(difference.real, root.imaginary, hn::MulAdd(sum.imaginary, root.real, imaginary))};
    }
};

/// The DFT of four points `stride` apart, in the order 0, 2, 1, 3.
HWY_INLINE std::array<Point, 4> four_point_dft(const float* points, int first, int stride) {
    const Point zeroth = Point::load(points, first), one = Point::load(points, first + stride);
    const Point two = Point::load(points, first + 2 * stride), three = Point::load(points, first + 3 * stride);
    const Point even = zeroth.plus(two), odd = one.plus(three), left = zeroth.minus(two), right = one.minus(three);
    return {even.plus(odd), even.minus(odd),
            Point{hn::Add(left.real, right.imaginary), hn::Sub(left.imaginary, right.real)},
            Point{hn::Sub(left.real, right.imaginary), hn::Add(left.imaginary, right.real)}};
}

void run_padded(PaddedTransform& transform, const CwComplex* input, CwComplex* output) {
    const int points = transform.points, pairs = transform.pairs;
    float* work = transform.work.data();
    const float *lane_roots = transform.lane_roots.data(), *twiddles = transform.twiddles.data();
    const CwComplex* roots = transform.roots.data();
    CwComplex* __restrict both = transform.sums.data();
    CwComplex* __restrict apart = transform.differences.data();
    for (std::ptrdiff_t pair = 0; pair < pairs; ++pair) {
        const CwComplex *upper = input + (pairs + pair) * points, *lower = input + (pairs - 1 - pair) * points;
        for (int place = 0; place < points; place += std::max(static_cast<int>(float_lanes) / 2, 1)) {
            const auto high = hn::LoadU(Floats(), &upper[place].x), low = hn::LoadU(Floats(), &lower[place].x);
            hn::StoreU(hn::Add(high, low), Floats(), &both[pair * points + place].x);
            hn::StoreU(hn::Sub(high, low), Floats(), &apart[pair * points + place].x);
        }
    }
    constexpr int together = 4;
    for (int first = 0; first < points; first += together) {
        Point sums[together];
        for (Point& sum : sums) sum = Point::all({});
        for (int pair = 0; pair < pairs; ++pair) {
            const Point root = Point::load(lane_roots, pair);
            const int start = pair * points + first;
            for (int place = 0; place < together; ++place)
                sums[place] =
                    sums[place].plus_pair(Point::all(both[start + place]), Point::all(apart[start + place]), root);
        }
        for (int place = 0; place < together; ++place)
            sums[place].times(Point::load(twiddles, first + place)).store(work, first + place);
    }

    // Decimation in frequency, in place.
    int span = points;
    if (std::countr_zero(unsigned(points)) % 2 == 1) {
        span /= 2;
        for (int place = 0; place < span; ++place) {
            const Point low = Point::load(work, place), high = Point::load(work, place + span);
            low.plus(high).store(work, place);
            low.minus(high).times(Point::all(roots[place])).store(work, place + span);
        }
    }
    for (; span > 4; span /= 4)
        for (int place = 0, quarter = span / 4, step = points / span; place < quarter; ++place) {
            const int turn = place * step, twice = 2 * turn, thrice = 3 * turn;
            const std::array<Point, 3> turns{Point::all(roots[twice]), Point::all(roots[turn]),
                                             Point::all(roots[thrice])};
            for (int first = place; first < points; first += span) {
                const std::array<Point, 4> parts = four_point_dft(work, first, quarter);
                parts[0].store(work, first);
                for (int part = 1; part < 4; ++part)
                    parts[part].times(turns[part - 1]).store(work, first + part * quarter);
            }
        }
    const int* reversed = transform.reversed.data();
    for (int first = 0; first < points; first += 4) {
        const std::array<Point, 4> parts = four_point_dft(work, first, 1);
        for (int part = 0; part < 4; ++part)
            hn::StoreInterleaved2(parts[part].real, parts[part].imaginary, Floats(),
                                  &output[reversed[first + part] * float_lanes].x);
    }
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::cpu {

HWY_EXPORT(transform_lanes);
HWY_EXPORT(run_padded);

namespace {

CwComplex root_of_unity(double power, int order) {
    const double angle = -2 * std::numbers::pi * power / order;
    return {static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

/// W_order^((first + row) lane), as vectors of real and then imaginary parts.
AlignedVector<float> rows_of_roots(double first, int rows, int lanes, int order) {
    AlignedVector<float> table;
    for (int row = 0; row < rows; ++row)
        for (const auto part : {&CwComplex::x, &CwComplex::y})
            for (int lane = 0; lane < lanes; ++lane) table.push_back(root_of_unity((first + row) * lane, order).*part);
    return table;
}

}  // namespace

bool PaddedTransform::serves(int length) {
    return length >= 128 && length <= 4096 && HWY_DYNAMIC_DISPATCH(transform_lanes)() >= 8;
}

PaddedTransform::PaddedTransform(int length, int support)
    : points(length / HWY_DYNAMIC_DISPATCH(transform_lanes)()), pairs((support + 2 * points - 1) / (2 * points)),
      lane_roots(rows_of_roots(0.5, pairs, length / points, length / points)),
      twiddles(rows_of_roots((pairs - 0.5) * points, points, length / points, length)), work(twiddles.size()),
      sums(std::size_t(pairs) * points), differences(sums.size()), reversed(points) {
    for (int place = 0; place < points; ++place) {
        roots.push_back(root_of_unity(place, points));
        reversed[place] = reversed[place / 2] / 2 + place % 2 * points / 2;
    }
}

void PaddedTransform::run(const CwComplex* input, CwComplex* output) {
    HWY_DYNAMIC_DISPATCH(run_padded)(*this, input, output);
}

}  // namespace cwsearch::cpu
#endif
