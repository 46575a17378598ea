#include "data/noise/running_median.hpp"

#include <limits>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/noise/running_median.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cwsearch::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Keeps the values sorted. One pass without branches takes the oldest value out and puts the newest in.
void running_medians(std::span<const float> values, int width, std::span<float> medians) {
    constexpr float top = std::numeric_limits<float>::infinity();
    const HWY_CAPPED(float, median_lanes) tag;
    const std::size_t lanes = hn::Lanes(tag);
    const auto count = static_cast<int>(values.size() / median_lanes);
    const auto storage = hwy::AllocateAligned<float>((width + 1) * lanes);
    float* const sorted = storage.get();
    for (std::size_t lane = 0; lane < median_lanes; lane += lanes) {
        std::fill_n(sorted, (width + 1) * lanes, top);
        for (int index = 0; index < count; ++index) {
            const auto newest = hn::LoadU(tag, &values[index * median_lanes + lane]);
            const auto oldest =
                index < width ? hn::Set(tag, top) : hn::LoadU(tag, &values[(index - width) * median_lanes + lane]);
            auto below = hn::Set(tag, -top);
            auto here = hn::Load(tag, sorted);
            for (int place = 0; place < width; ++place) {
                const auto above = hn::Load(tag, sorted + (place + 1) * lanes);
                const auto kept = hn::IfThenElse(hn::Lt(here, oldest), here, above);
                hn::Store(hn::Min(hn::Max(below, newest), kept), tag, sorted + place * lanes);
                below = kept;
                here = above;
            }
            if (index + 1 < width) continue;
            const auto sum =
                hn::Add(hn::Load(tag, sorted + (width - 1) / 2 * lanes), hn::Load(tag, sorted + width / 2 * lanes));
            hn::StoreU(hn::Mul(sum, hn::Set(tag, 0.5F)), tag, &medians[(index + 1 - width) * median_lanes + lane]);
        }
    }
}

}  // namespace cwsearch::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cwsearch {

HWY_EXPORT(running_medians);

void running_medians(std::span<const float> values, int width, std::span<float> medians) {
    HWY_DYNAMIC_DISPATCH(running_medians)(values, width, medians);
}

double median_bias(int width) {
    // The expected k-th smallest of n such values is 1/n + 1/(n - 1) + ... + 1/(n - k + 1).
    double bias = width % 2 == 0 ? 1.0 / width : 0;
    for (int count = width; count > width / 2; --count) bias += 1.0 / count;
    return bias;
}

}  // namespace cwsearch
#endif
