#include "analysis/follow_up/turning_loops.hpp"

#include "kernels/fstat.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "analysis/follow_up/turning_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::following::HWY_NAMESPACE {

/// `width` is at least the number of terms, and the rest are 0.
template <std::size_t width>
MergedAtoms merge_in_width(std::span<const Atom> atoms, const double* slopes, const Stage& stage,
                           const Matrix& to_terms, const Vector& reach) {
    constexpr double most_cycles = 0.25;
    using Row = std::array<double, width>;
    const std::size_t terms = to_terms.size;
    MergedAtoms merged{terms};
    for (std::size_t segment = 0; segment < segments_in(stage); ++segment) {
        const std::size_t begin = stage[segment], end = stage[segment + 1];
        const double* const origin = slopes + (begin + end) / 2 * terms;
        AtomSum whole, run;
        Row first{}, moment{};
        int runs = 0;
        const auto close_run = [&] {
            if (const double weight = run.aa + run.bb; weight > 0) {
                for (const double part : {run.fa.real(), run.fa.imag(), run.fb.real(), run.fb.imag()})
                    merged.values.push_back(static_cast<float>(part));
                for (std::size_t term = 0; term < terms; ++term)
                    merged.values.push_back(static_cast<float>(moment[term] / weight));
                whole = {{}, {}, whole.aa + run.aa, whole.bb + run.bb, whole.ab + run.ab};
                ++runs;
            }
            run = {};
            moment = {};
        };
        for (std::size_t place = begin; place < end; ++place) {
            Row own{};
            for (std::size_t from = 0; from < terms; ++from) {
                const double slope = slopes[place * terms + from] - origin[from];
#pragma omp simd
                for (std::size_t term = 0; term < width; ++term) own[term] += slope * to_terms[from][term];
            }
            double spread = 0;
            for (std::size_t term = 0; term < width; ++term) {
                const double cycles = (own[term] - first[term]) * reach[term];
                spread += cycles * cycles;
            }
            if (place == begin || spread > most_cycles * most_cycles) {
                close_run();
                first = own;
            }
            run.add(atoms[place]);
            const double weight = weight_of(atoms[place]);
            for (std::size_t term = 0; term < width; ++term) moment[term] += weight * own[term];
        }
        close_run();
        merged.segments.push_back({whole.response(), runs});
    }
    return merged;
}

MergedAtoms merge_atoms(std::span<const Atom> atoms, const double* slopes, const Stage& stage, const Matrix& to_terms,
                        const Vector& reach) {
    const auto merge = to_terms.size <= 4   ? merge_in_width<4>
                       : to_terms.size <= 8 ? merge_in_width<8>
                                            : merge_in_width<most_dimensions>;
    return merge(atoms, slopes, stage, to_terms, reach);
}

void add_sag(const MergedAtoms& merged, TurningPoints& terms) {
    float east[turning_lanes] = {}, north[turning_lanes] = {};
    const std::size_t sag = merged.terms - 1;
    for (std::size_t axis = 0; axis < sag; ++axis) {
#pragma omp simd
        for (std::size_t lane = 0; lane < turning_lanes; ++lane) {
            east[lane] += merged.sky.east[axis] * terms[axis][lane];
            north[lane] += merged.sky.north[axis] * terms[axis][lane];
        }
    }
#pragma omp simd
    for (std::size_t lane = 0; lane < turning_lanes; ++lane) terms[sag][lane] = cw_sag(east[lane], north[lane]);
}

void turned_two_f(const MergedAtoms& merged, TurningPoints& terms, float* __restrict two_f) {
    if (merged.has_sky) add_sag(merged, terms);
    namespace hn = hwy::HWY_NAMESPACE;
    const HWY_CAPPED(float, turning_lanes) tag;
    constexpr std::size_t lanes = turning_lanes;
    const float* atom = merged.values.data();
    for (const auto& [response, atoms] : merged.segments) {
        HWY_ALIGN float sums[4][lanes] = {}, cycles[lanes];
        for (int index = 0; index < atoms; ++index, atom += 4 + merged.terms) {
            for (std::size_t lane = 0; lane < lanes; lane += hn::MaxLanes(tag)) {
                auto sum = hn::Zero(tag);
                for (std::size_t term = 0; term < merged.terms; ++term)
                    sum = hn::MulAdd(hn::Set(tag, atom[4 + term]), hn::LoadU(tag, &terms[term][lane]), sum);
                hn::Store(sum, tag, cycles + lane);
            }
#pragma GCC unroll 1
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                const CwComplex turn = cw_phasor(-cycles[lane]);
                const CwComplex fa = cw_times({atom[0], atom[1]}, turn), fb = cw_times({atom[2], atom[3]}, turn);
                sums[0][lane] += fa.x;
                sums[1][lane] += fa.y;
                sums[2][lane] += fb.x;
                sums[3][lane] += fb.y;
            }
        }
        const CwResponse own = response;
#pragma GCC unroll 1
        for (std::size_t lane = 0; lane < lanes; ++lane)
            two_f[lane] += cw_two_f_of(own, {sums[0][lane], sums[1][lane]}, {sums[2][lane], sums[3][lane]});
    }
}

}  // namespace cwsearch::following::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::following {

HWY_EXPORT(merge_atoms);
HWY_EXPORT(turned_two_f);

MergedAtoms merge_atoms(std::span<const Atom> atoms, const double* slopes, const Stage& stage, const Matrix& to_terms,
                        const Vector& reach) {
    return HWY_DYNAMIC_DISPATCH(merge_atoms)(atoms, slopes, stage, to_terms, reach);
}

std::array<float, turning_lanes> turned_two_f(const MergedAtoms& merged, TurningPoints& points) {
    std::array<float, turning_lanes> two_f{};
    HWY_DYNAMIC_DISPATCH(turned_two_f)(merged, points, two_f.data());
    return two_f;
}

}  // namespace cwsearch::following
#endif
