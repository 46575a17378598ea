#include "backend/cpu/loops.hpp"

#include "kernels/fstat.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/fstat_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = HWY_CAPPED(float, 16);
using Vector = hn::Vec<Floats>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));

void add_samples(const CwSpan& span_in, const CwComplex* bins, int bins_used, CwComplex* __restrict a,
                 CwComplex* __restrict b) {
    // Four independent sums hide the latency of Horner's rule.
    constexpr int chains = 4;
    constexpr int width = chains * lanes;
    const Floats tag;
    const CwSpan span = span_in;
    for (int first = span.first_sample; first < span.end_sample; first += width) {
        HWY_ALIGN float u[width], re[width], im[width];
        for (int lane = 0; lane < width; ++lane) {
            u[lane] = span.u + static_cast<float>(first - span.first_sample + lane) * span.du;
            const CwComplex z = cw_bin_step(u[lane]);
            re[lane] = z.x;
            im[lane] = z.y;
        }
        Vector z_re[chains], z_im[chains], sum_re[chains], sum_im[chains];
        for (int chain = 0; chain < chains; ++chain) {
            z_re[chain] = hn::Load(tag, re + chain * lanes);
            z_im[chain] = hn::Load(tag, im + chain * lanes);
            sum_re[chain] = sum_im[chain] = hn::Zero(tag);
        }
        for (int bin = bins_used - 1; bin >= 0; --bin) {
            const Vector x_re = hn::Set(tag, bins[bin].x);
            const Vector x_im = hn::Set(tag, bins[bin].y);
            for (int chain = 0; chain < chains; ++chain) {
                const Vector old_re = sum_re[chain];
                const Vector old_im = sum_im[chain];
                sum_re[chain] = hn::MulAdd(old_re, z_re[chain], hn::NegMulAdd(old_im, z_im[chain], x_re));
                sum_im[chain] = hn::MulAdd(old_re, z_im[chain], hn::MulAdd(old_im, z_re[chain], x_im));
            }
        }
        for (int chain = 0; chain < chains; ++chain) {
            hn::Store(sum_re[chain], tag, re + chain * lanes);
            hn::Store(sum_im[chain], tag, im + chain * lanes);
        }
        HWY_ALIGN CwComplex samples[width];
        for (int lane = 0; lane < width; ++lane) {
            const CwComplex sample = cw_times({re[lane], im[lane]}, cw_sample_factor(span, u[lane]));
            samples[lane].x = sample.x;
            samples[lane].y = sample.y;
        }
        const int values = 2 * std::min(width, span.end_sample - first);
        const float* from = &samples[0].x;
        float* to_a = &a[first].x;
        float* to_b = &b[first].x;
        for (int value = 0; value < values; ++value) {
            to_a[value] += span.a * from[value];
            to_b[value] += span.b * from[value];
        }
    }
}

void fill_residual(const CwGeometry& geometry_in, const CwSpectrum& spectrum_in, int block,
                   CwComplex* __restrict residual) {
    const CwGeometry geometry = geometry_in;
    CwSpectrum spectrum = spectrum_in;
    // Each call has a loop of its own, in which the compiler knows whether there is a swing.
    const auto fill = [&](const CwSpectrum& own) __attribute__((always_inline)) {
        CW_INDEPENDENT_ITERATIONS
        for (int sample = 0; sample < geometry.support; ++sample) {
            const CwComplex value = cw_residual(geometry, own, block, sample);
            residual[sample].x = value.x;
            residual[sample].y = value.y;
        }
    };
    if (spectrum.swing.rate != 0) return fill(spectrum);
    spectrum.swing = {};
    fill(spectrum);
}

void multiply(const CwComplex* a, const CwComplex* b, int count, CwComplex* __restrict product) {
    for (int index = 0; index < count; ++index) {
        const CwComplex value = cw_times({a[index].x, a[index].y}, {b[index].x, b[index].y});
        product[index].x = value.x;
        product[index].y = value.y;
    }
}

void add_to_knots(const CwSpan& span, const CwVariance* variances, int count, float* __restrict sums) {
    const float a = span.a, b = span.b;
    const int width = span.knot_bins;
    const CwVariance* codes = variances + span.first_knot_bin;
    constexpr int run = 64;
    for (int first = 0; first < count; first += run) {
        const int size = std::min(run, count - first);
        CwVariance greatest[run] = {};
        for (int bin = first; bin < first + width; ++bin)
            for (int knot = 0; knot < size; ++knot) greatest[knot] = std::max(greatest[knot], codes[bin + knot]);
        CW_INDEPENDENT_ITERATIONS
        for (int knot = 0; knot < size; ++knot) {
            float* sum = sums + first + knot;
            const CwAntenna more = cw_add_sft({sum[0], sum[count], sum[2 * count]}, a, b, cw_variance(greatest[knot]));
            sum[0] = more.aa;
            sum[count] = more.bb;
            sum[2 * count] = more.ab;
        }
    }
}

template <int detectors>
void two_f_of(const CwGeometry& geometry_in, const CwResponse* responses, const CwBlockPart& part_in, int block,
              const CwComplex* amplitudes, float* __restrict two_f, std::ptrdiff_t channel_stride) {
    constexpr int streams = std::max(detectors, 1);
    const CwGeometry geometry = geometry_in;
    const CwBlockPart part = part_in;
    const std::ptrdiff_t length = geometry.block_length;
    const int origin = part.origin + part.first * geometry.decimation;
    const int count = (part.end - part.first - 1) * geometry.decimation + 1;
    amplitudes += origin;
    const unsigned start = cw_part_start(geometry, part, block);
    const auto knot_of = [&](int bin) { return static_cast<int>(cw_knot(geometry, start, bin)); };
    const auto run = [&](std::ptrdiff_t first, int width, int knot) HWY_ATTR {
        CwResponse response[1 + detectors];
        std::copy_n(responses + knot * (1 + detectors), 1 + detectors, response);
        CW_INDEPENDENT_ITERATIONS
        for (std::ptrdiff_t bin = first; bin < first + width; ++bin) {
            CwComplex fa{};
            CwComplex fb{};
            for (int stream = 0; stream < streams; ++stream) {
                const CwComplex* point = amplitudes + 2 * stream * length + bin;
                const CwComplex a{point[0].x, point[0].y};
                const CwComplex b{point[length].x, point[length].y};
                fa = stream == 0 ? a : cw_add_scaled(fa, 1, a);
                fb = stream == 0 ? b : cw_add_scaled(fb, 1, b);
                if constexpr (detectors > 0)
                    two_f[(1 + stream) * channel_stride + bin] = cw_two_f_of(response[1 + stream], a, b);
            }
            two_f[bin] = cw_two_f_of(response[0], fa, fb);
        }
    };
    // The last bins come first, as a whole run that overlaps the one before. That spares a scalar loop.
    const int whole = count / CW_RESPONSE_RUN * CW_RESPONSE_RUN;
    if (whole < count) run(std::max(count - CW_RESPONSE_RUN, 0), std::min(count, CW_RESPONSE_RUN), knot_of(whole));
    for (int first = 0, end = 0; first < whole; first = end) {
        const int knot = knot_of(first);
        do end += CW_RESPONSE_RUN;
        while (end < whole && knot_of(end) == knot);
        run(first, (end - first) / CW_RESPONSE_RUN * CW_RESPONSE_RUN, knot);
    }
}

void fill_two_f(const CwGeometry& geometry, const CwResponse* responses, const CwBlockPart& part, int block,
                const CwComplex* amplitudes, float* two_f, int channel_stride) {
    constexpr std::array by_channels{two_f_of<0>, two_f_of<1>, two_f_of<2>, two_f_of<3>,
                                     two_f_of<4>, two_f_of<5>, two_f_of<6>};
    by_channels[geometry.channels - 1](geometry, responses, part, block, amplitudes, two_f, channel_stride);
}

void copy_strided(const float* from, std::ptrdiff_t from_stride, int count, float* to, std::ptrdiff_t to_stride) {
    const Floats tag;
    int index = 0;
    if (const int per_vector = static_cast<int>(lanes / to_stride);
        from_stride == 1 && per_vector > 1 && lanes % to_stride == 0) {
        const hn::RebindToSigned<Floats> integers;
        const auto places = hn::Iota(integers, 0);
        const auto sources =
            hn::IndicesFromVec(tag, hn::ShiftRightSame(places, std::countr_zero(std::size_t(to_stride))));
        const auto is_kept =
            hn::RebindMask(tag, hn::Gt(hn::And(places, hn::Set(integers, int(to_stride) - 1)), hn::Zero(integers)));
        for (; index + lanes <= count; index += per_vector) {
            const Vector spread = hn::TableLookupLanes(hn::LoadU(tag, from + index), sources);
            float* place = to + index * to_stride;
            hn::StoreU(hn::IfThenElse(is_kept, hn::LoadU(tag, place), spread), tag, place);
        }
    }
    for (; index < count; ++index) to[index * to_stride] = from[index * from_stride];
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch::cpu {

HWY_EXPORT(add_samples);
HWY_EXPORT(fill_residual);
HWY_EXPORT(multiply);
HWY_EXPORT(fill_two_f);
HWY_EXPORT(copy_strided);
HWY_EXPORT(add_to_knots);

void add_samples(const CwSpan& span, const CwComplex* bins, int bins_used, CwComplex* a, CwComplex* b) {
    HWY_DYNAMIC_DISPATCH(add_samples)(span, bins, bins_used, a, b);
}

void fill_residual(const CwGeometry& geometry, const CwSpectrum& spectrum, int block, CwComplex* residual) {
    HWY_DYNAMIC_DISPATCH(fill_residual)(geometry, spectrum, block, residual);
}

void multiply(const CwComplex* a, const CwComplex* b, int count, CwComplex* product) {
    HWY_DYNAMIC_DISPATCH(multiply)(a, b, count, product);
}

void add_to_knots(const CwSpan& span, const CwVariance* variances, int count, float* sums) {
    HWY_DYNAMIC_DISPATCH(add_to_knots)(span, variances, count, sums);
}

void fill_two_f(const CwGeometry& geometry, const CwResponse* responses, const CwBlockPart& part, int block,
                const CwComplex* amplitudes, float* two_f, int channel_stride) {
    HWY_DYNAMIC_DISPATCH(fill_two_f)(geometry, responses, part, block, amplitudes, two_f, channel_stride);
}

void copy_strided(const float* from, std::ptrdiff_t from_stride, int count, float* to, std::ptrdiff_t to_stride) {
    HWY_DYNAMIC_DISPATCH(copy_strided)(from, from_stride, count, to, to_stride);
}

}  // namespace cwsearch::cpu
#endif
