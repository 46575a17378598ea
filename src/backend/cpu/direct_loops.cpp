#include "backend/cpu/direct_loops.hpp"

#include "kernels/dirichlet.h"
#include "physics/spins.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/direct_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = HWY_CAPPED(float, 16);
using Vector = hn::Vec<Floats>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));
/// Even lanes hold real parts, and odd lanes imaginary parts.
constexpr int period = std::max(lanes, 2);

/// What a chirp adds to an SFT's filter, as in cw_filter. `bins` points at the term's bin.
CwComplex chirp_correction(CwDirichlet term, const CwComplex* bins, int half_width) {
    if (term.chirp_width > half_width) {
        const CwComplex whole = cw_filter(term, bins, half_width);
        term.chirp_width = 0;
        return cw_add_scaled(whole, -1, cw_filter(term, bins, half_width));
    }
    constexpr int width = 16;
    float total_re = 0, total_im = 0;
    for (int first = 0; first < 2 * term.chirp_width; first += width) {
        HWY_ALIGN float u[width], z_re[width], z_im[width], re[width] = {}, im[width] = {};
        for (int lane = 0; lane < width; ++lane) {
            u[lane] = cw_chirp_time(term, first + lane);
            const CwComplex z = cw_bin_step(u[lane]);
            z_re[lane] = z.x;
            z_im[lane] = z.y;
        }
        for (int bin = term.chirp_width - 1; bin >= -term.chirp_width; --bin) {
#pragma omp simd
            for (int lane = 0; lane < width; ++lane) {
                const CwComplex turned = cw_times({re[lane], im[lane]}, {z_re[lane], z_im[lane]});
                re[lane] = turned.x + bins[bin].x;
                im[lane] = turned.y + bins[bin].y;
            }
        }
#pragma omp simd reduction(+ : total_re, total_im)
        for (int lane = 0; lane < width; ++lane) {
            const CwComplex value = cw_times({re[lane], im[lane]}, cw_chirp_factor(term, u[lane]));
            total_re += value.x;
            total_im += value.y;
        }
    }
    return {total_re, total_im};
}

/// The members of CwDirichlet for a run of SFTs, and what each Dirichlet sum is multiplied by.
struct Terms {
    template <class Value> using Column = Value[Receptions::most];

    HWY_ALIGN Column<int> bin, chirp_width;
    HWY_ALIGN Column<float> offset, phase, chirp, a, b, variance;
    HWY_ALIGN Column<float> factors[4];  ///< The real and imaginary parts for Fa, then for Fb

    CwDirichlet at(int index) const {
        return {bin[index], offset[index], phase[index], chirp[index], chirp_width[index]};
    }
};

/// Returns whether any SFT needs a chirp's correction.
bool find_terms(const Spins& spins_in, double seconds, const Receptions& __restrict receptions, const float* weights,
                int count, Terms& __restrict terms) {
    const Spins spins = spins_in;
    const int end = Receptions::padded(count);
    int chirps = 0;
    for (int index = 0; index < end; ++index) {
        const Spins now = extrapolated(spins, receptions.time[index]);
        const double bin = now[0] * seconds * (1 + receptions.rate[index]);
        const double nearest = cw_wide_round(bin + CW_BIN_NUDGE * 0x1p-32);
        const double cycles = cycles_in(spins, receptions.time[index]);
        const CwDirichlet term = cw_dirichlet_at(static_cast<int>(nearest), static_cast<float>(bin - nearest),
                                                 static_cast<float>(cycles - cw_wide_round(cycles)),
                                                 static_cast<float>(now[1] * (seconds * seconds / 2)));
        terms.bin[index] = term.bin;
        terms.offset[index] = term.offset;
        terms.phase[index] = term.phase;
        terms.chirp[index] = term.chirp;
        chirps |= terms.chirp_width[index] = term.chirp_width;
    }
    // The weights pass through `variance`, which is then 0 beyond the last SFT.
    std::fill_n(terms.variance + end - Receptions::step, Receptions::step, 0.0F);
    std::copy_n(weights, count, terms.variance);
    for (int index = 0; index < end; ++index) {
        const CwComplex factor = cw_dirichlet_factor(terms.offset[index], terms.phase[index]);
        const float a = terms.a[index] = receptions.a[index] * terms.variance[index];
        const float b = terms.b[index] = receptions.b[index] * terms.variance[index];
        terms.factors[0][index] = a * factor.x;
        terms.factors[1][index] = a * factor.y;
        terms.factors[2][index] = b * factor.x;
        terms.factors[3][index] = b * factor.y;
    }
    return chirps != 0;
}

/// Lane by lane, the sum over j of x[j] / (offset - j). `bins` and `first_bins` start at j = -half_width.
HWY_INLINE Vector dirichlet_sum(const float* bins, Vector first_bins, float offset_in, int half_width) {
    const Floats tag;
    const Vector offset = hn::Set(tag, offset_in);
    const Vector step = hn::Set(tag, period / 2.0F);
    Vector bin = first_bins;
    Vector sum = hn::Zero(tag);
    // x / p + y / q = (x q + y p) / (p q) halves the divisions.
    for (int value = 0; value < 4 * half_width; value += 2 * period) {
        const Vector p = hn::Sub(offset, bin);
        bin = hn::Add(bin, step);
        const Vector q = hn::Sub(offset, bin);
        bin = hn::Add(bin, step);
        const Vector y = hn::LoadU(tag, bins + value + period);
        sum = hn::Add(sum, hn::Div(hn::MulAdd(hn::LoadU(tag, bins + value), q, hn::Mul(y, p)), hn::Mul(p, q)));
    }
    return sum;
}

CwComplex sum_of_lanes(const float* values) {
    CwComplex sum{};
    for (int lane = 0; lane < period; lane += 2) sum = {sum.x + values[lane], sum.y + values[lane + 1]};
    return sum;
}

Filters direct_filters(const DirectJob& job, const Spins& spins, const Receptions& receptions, const SftData& data,
                       int first_sft, int count, Atom* atoms) {
    constexpr int prefetched_sfts = 12;
    const Floats tag;
    const int half_width = job.half_width;
    Terms terms;
    const bool has_chirps = find_terms(spins, job.sft_seconds, receptions, &data.weights[first_sft], count, terms);
    const float* bins[Receptions::most + prefetched_sfts];
    Filters filters{};
    for (int index = 0; index < count; ++index) {
        const int sft = first_sft + index;
        const std::size_t place = std::size_t(sft) * data.bins_per_sft + terms.bin[index] - data.first_bins[sft];
        bins[index] = &data.bins[place - half_width].x;
        terms.variance[index] = cw_variance(data.variances[place]);
    }
    std::fill_n(bins + count, prefetched_sfts, &data.bins[0].x);
    if (atoms != nullptr) std::fill_n(atoms, count, Atom{});
    for (int index = 0; has_chirps && index < count; ++index) {
        if (terms.chirp_width[index] == 0) continue;
        const std::size_t place = reinterpret_cast<const CwComplex*>(bins[index]) + half_width - data.bins.data();
        terms.variance[index] = cw_filter_variance(terms.at(index), &data.variances[place]);
        const CwComplex correction = chirp_correction(terms.at(index), &data.bins[place], half_width);
        filters.fa = cw_add_scaled(filters.fa, terms.a[index], correction);
        filters.fb = cw_add_scaled(filters.fb, terms.b[index], correction);
        if (atoms != nullptr)
            atoms[index] = {cw_add_scaled({}, terms.a[index], correction),
                            cw_add_scaled({}, terms.b[index], correction)};
    }
    float aa = 0, bb = 0, ab = 0;
    const int padded = Receptions::padded(count);
#pragma omp simd reduction(+ : aa, bb, ab)
    for (int index = 0; index < padded; ++index) {
        const CwAntenna sums = cw_add_sft({aa, bb, ab}, terms.a[index], terms.b[index], terms.variance[index]);
        aa = sums.aa;
        bb = sums.bb;
        ab = sums.ab;
    }
    filters.antenna = {aa, bb, ab};

    HWY_ALIGN float lane_bins[period], totals[4][period];
    for (int lane = 0; lane < period; ++lane) lane_bins[lane] = static_cast<float>((lane >> 1) - half_width);
    for (int part = 0; part < period; part += lanes) {
        const Vector first_bins = hn::Load(tag, lane_bins + part);
        Vector sums[4] = {hn::Zero(tag), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
        for (int index = 0; index < count; ++index) {
            for (int value = 0; value <= 4 * half_width; value += 16)
                __builtin_prefetch(bins[index + prefetched_sfts] + value);
            const Vector sum = dirichlet_sum(bins[index] + part, first_bins, terms.offset[index], half_width);
            for (int which = 0; which < 4; ++which)
                sums[which] = hn::MulAdd(sum, hn::Set(tag, terms.factors[which][index]), sums[which]);
        }
        for (int which = 0; which < 4; ++which) hn::Store(sums[which], tag, totals[which] + part);
    }
    const auto add = [](CwComplex sum, CwComplex times_re, CwComplex times_im) {
        return CwComplex{sum.x + times_re.x - times_im.y, sum.y + times_re.y + times_im.x};
    };
    filters.fa = add(filters.fa, sum_of_lanes(totals[0]), sum_of_lanes(totals[1]));
    filters.fb = add(filters.fb, sum_of_lanes(totals[2]), sum_of_lanes(totals[3]));

    for (int index = 0; atoms != nullptr && index < count; ++index) {
        for (int part = 0; part < period; part += lanes)
            hn::Store(
                dirichlet_sum(bins[index] + part, hn::Load(tag, lane_bins + part), terms.offset[index], half_width),
                tag, totals[0] + part);
        const CwComplex sum = sum_of_lanes(totals[0]);
        const auto& factors = terms.factors;
        atoms[index] = {cw_add_scaled(atoms[index].fa, 1, cw_times(sum, {factors[0][index], factors[1][index]})),
                        cw_add_scaled(atoms[index].fb, 1, cw_times(sum, {factors[2][index], factors[3][index]})),
                        cw_add_sft({}, terms.a[index], terms.b[index], terms.variance[index]),
                        terms.variance[index],
                        receptions.time[index],
                        terms.bin[index] + double{terms.offset[index]}};
    }
    return filters;
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::cpu {

HWY_EXPORT(direct_filters);

Filters direct_filters(const DirectJob& job, const Spins& spins, const Receptions& receptions, const SftData& data,
                       int first_sft, int count, Atom* atoms) {
    return HWY_DYNAMIC_DISPATCH(direct_filters)(job, spins, receptions, data, first_sft, count, atoms);
}

}  // namespace cwsearch::cpu
#endif
