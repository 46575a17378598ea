// Vectors of a screen's codes. Highway has this file included once for each instruction set.
#if defined(CW_CODES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CW_CODES_INL_H
#undef CW_CODES_INL_H
#else
#define CW_CODES_INL_H
#endif

HWY_BEFORE_NAMESPACE();
namespace cwsearch::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Codes = HWY_CAPPED(CwCode, 32);
using CodeVector = hn::Vec<Codes>;
constexpr int code_lanes = static_cast<int>(hn::MaxLanes(Codes()));

/// to[i] = max(from[i], from[i + first], from[i + second])
template <class Tag>
HWY_INLINE void widen(Tag tag, const hn::TFromD<Tag>* from, int length, int first, int second, hn::TFromD<Tag>* to) {
    for (int bin = 0; bin < length; bin += static_cast<int>(hn::Lanes(tag))) {
        const auto others = hn::Max(hn::LoadU(tag, from + bin + first), hn::LoadU(tag, from + bin + second));
        hn::StoreU(hn::Max(hn::LoadU(tag, from + bin), others), tag, to + bin);
    }
}

/// Replaces each code by the greatest of `width` from there on.
template <class Tag> HWY_INLINE void widen_to(Tag tag, hn::TFromD<Tag>* codes, int length, int width) {
    for (int covered = 1; covered < width;) {
        const int first = std::min(covered, width - covered);
        const int second = std::min(first + covered, width - covered);
        widen(tag, codes, length, first, second, codes);
        covered += second;
    }
}

/// Adds several vectors of codes from each of `count` offsets.
template <int vectors, int offset_stride = 1, class Tag>
HWY_INLINE void add_codes(Tag tag, const hn::TFromD<Tag>* codes, const int* offsets, int count, hn::Vec<Tag>* sums) {
    for (int index = 0; index < count; ++index) {
        const auto* own = codes + offsets[index * offset_stride];
        for (int vector = 0; vector < vectors; ++vector)
            sums[vector] = hn::SaturatedAdd(sums[vector], hn::LoadU(tag, own + vector * hn::Lanes(tag)));
    }
}

template <int vectors, int offset_stride = 1, class Tag>
HWY_INLINE void sum_codes(Tag tag, const hn::TFromD<Tag>* codes, const int* offsets, int count, hn::Vec<Tag>* sums) {
    for (int vector = 0; vector < vectors; ++vector) sums[vector] = hn::Zero(tag);
    add_codes<vectors, offset_stride>(tag, codes, offsets, count, sums);
}

/// A bit for each lane.
template <class Tag> HWY_INLINE std::uint64_t lanes_reaching(Tag tag, hn::Vec<Tag> sums, int limit) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Eq(hn::Max(sums, hn::Set(tag, static_cast<hn::TFromD<Tag>>(limit))), sums),
                      reinterpret_cast<std::uint8_t*>(&bits));
    return bits;
}

}  // namespace cwsearch::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
