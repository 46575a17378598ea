#include "analysis/transients/loops.hpp"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "analysis/transients/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::transient::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = HWY_CAPPED(float, padding);
using Vector = hn::Vec<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats());

HWY_INLINE Vector all(float value) { return hn::Set(Floats(), value); }

/// `before` is split as the columns are.
HWY_INLINE Vector difference(Columns sums, const float* before, std::size_t term, std::size_t place) {
    const float* const leading = sums.values + term * sums.stride + place;
    return hn::Add(hn::Sub(hn::LoadU(Floats(), leading), all(before[term])),
                   hn::Sub(hn::LoadU(Floats(), leading + terms * sums.stride), all(before[terms + term])));
}

/// It is cw_two_f_of(cw_response()), with its fade to 4, rearranged to need no roots.
HWY_INLINE Vector two_f_at(Columns sums, const float* before, std::size_t place, float* determinants) {
    const Vector fa_re = difference(sums, before, 0, place), fa_im = difference(sums, before, 1, place);
    const Vector fb_re = difference(sums, before, 2, place), fb_im = difference(sums, before, 3, place);
    const Vector aa = difference(sums, before, 4, place), bb = difference(sums, before, 5, place);
    const Vector ab = difference(sums, before, 6, place);
    const Vector trace = hn::Add(aa, bb);
    const Vector least = hn::MulAdd(hn::Mul(trace, trace), all(1e-4F), all(1e-34F));
    const Vector determinant = hn::Max(hn::NegMulAdd(ab, ab, hn::Mul(aa, bb)), least);
    const Vector kept = hn::Min(hn::MulSub(hn::Div(determinant, least), all(4), all(4)), all(1));
    const Vector cross = hn::MulAdd(fa_re, fb_re, hn::Mul(fa_im, fb_im));
    const Vector own = hn::MulAdd(bb, hn::MulAdd(fa_re, fa_re, hn::Mul(fa_im, fa_im)),
                                  hn::Mul(aa, hn::MulAdd(fb_re, fb_re, hn::Mul(fb_im, fb_im))));
    const Vector f = hn::Div(hn::NegMulAdd(hn::Add(ab, ab), cross, own), determinant);
    if (determinants != nullptr)
        hn::StoreU(hn::IfThenElseZero(hn::Gt(determinant, least), determinant), Floats(), determinants + place);
    return hn::MulAdd(kept, hn::MulSub(f, all(2), all(4)), all(4));
}

float line_two_f(Columns sums, const Sums& before, std::size_t count, float* two_f, float* determinants) {
    const Floats tag;
    float split[2 * terms];
    Columns{split, 1}.set(0, before);
    Vector greatest = hn::Zero(tag), latest = hn::Zero(tag);
    std::size_t place = 0;
    for (; place < count; place += lanes) {
        greatest = hn::Max(greatest, latest);
        latest = two_f_at(sums, split, place, determinants);
        hn::StoreU(latest, tag, two_f + place);
    }
    latest = hn::IfThenElseZero(hn::FirstN(tag, count + lanes - place), latest);
    return hn::GetLane(hn::MaxOfLanes(tag, hn::Max(greatest, latest)));
}

/// 2^x to 4e-6, for x from -126 to 127.
HWY_INLINE Vector power_of_two(Vector x) {
    const hn::RebindToSigned<Floats> integers;
    const Vector shifted = hn::Add(x, all(0x1.8p23F));  // Its last bits are the nearest whole number
    const Vector rest = hn::Sub(x, hn::Sub(shifted, all(0x1.8p23F)));
    Vector sum = all(1.3333558e-3F);
    for (const float factor : {9.6181291e-3F, 5.5504109e-2F, 0.24022651F, 0.69314718F, 1.0F})
        sum = hn::MulAdd(sum, rest, all(factor));
    return hn::BitCast(Floats(),
                       hn::Add(hn::BitCast(integers, sum), hn::ShiftLeft<23>(hn::BitCast(integers, shifted))));
}

float add_odds(float* two_f, std::size_t count, float reference, float rescale, float* totals) {
    constexpr float half_log2_e = 0.72134752F, least_power = -100;
    const Floats tag;
    Vector sum = hn::Zero(tag);
    std::fill_n(two_f + count, lanes, -std::numeric_limits<float>::infinity());
    for (std::size_t place = 0; place < count; place += lanes) {
        const Vector power = hn::Mul(hn::Sub(hn::LoadU(tag, two_f + place), all(reference)), all(half_log2_e));
        const Vector odds = power_of_two(hn::Max(power, all(least_power)));
        sum = hn::Add(sum, odds);
        hn::StoreU(hn::MulAdd(hn::LoadU(tag, totals + place), all(rescale), odds), tag, totals + place);
    }
    return hn::GetLane(hn::SumOfLanes(tag, sum));
}

HWY_INLINE Sums weights_for(double weight) {
    const double square = weight * weight;
    return {weight, weight, weight, weight, square, square, square, square};
}

void decayed_tails(std::span<const Sums> atoms, double decay, Sums* tails) {
    const Sums decays = weights_for(decay);
    Sums tail{};
    tails[atoms.size()] = tail;
    for (std::size_t bin = atoms.size(); bin-- > 0;)
        for (std::size_t term = 0; term < tail.size(); ++term)
            tails[bin][term] = tail[term] = atoms[bin][term] + decays[term] * tail[term];
}

void decayed_sums(const Sums* tails, std::span<const DecayingWindow> windows, Columns sums) {
    for (std::size_t place = 0; place < windows.size(); ++place) {
        const DecayingWindow& window = windows[place];
        const Sums first = weights_for(window.first_weight), end = weights_for(window.end_weight);
        for (std::size_t term = 0; term < terms; ++term)
            sums.values[term * sums.stride + place] =
                static_cast<float>(first[term] * tails[window.first][term] - end[term] * tails[window.end][term]);
    }
}

}  // namespace cwsearch::transient::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::transient {

HWY_EXPORT(line_two_f);
HWY_EXPORT(add_odds);
HWY_EXPORT(decayed_tails);
HWY_EXPORT(decayed_sums);

float line_two_f(Columns sums, const Sums& before, std::size_t count, float* two_f, float* determinants) {
    return HWY_DYNAMIC_DISPATCH(line_two_f)(sums, before, count, two_f, determinants);
}

float add_odds(float* two_f, std::size_t count, float reference, float rescale, float* totals) {
    return HWY_DYNAMIC_DISPATCH(add_odds)(two_f, count, reference, rescale, totals);
}

void decayed_tails(std::span<const Sums> atoms, double decay, Sums* tails) {
    HWY_DYNAMIC_DISPATCH(decayed_tails)(atoms, decay, tails);
}

void decayed_sums(const Sums* tails, std::span<const DecayingWindow> windows, Columns sums) {
    HWY_DYNAMIC_DISPATCH(decayed_sums)(tails, windows, sums);
}

}  // namespace cwsearch::transient
#endif
