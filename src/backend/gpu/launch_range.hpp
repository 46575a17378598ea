// The bundles that one launch bounds.
#pragma once

#include "backend/gpu/device.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace cwsearch {

/// Of a first launch. The largest has 2^30, since counters are 32 bits wide.
inline constexpr double first_bundles = 1 << 20;

/// [first, end) along each axis.
template <std::size_t axes> using LaunchRange = std::array<std::pair<int, int>, axes>;

inline int length_of(std::pair<int, int> part) { return part.second - part.first; }
inline int groups_for(int count, int per_group) { return (count + per_group - 1) / per_group; }

template <std::size_t axes> double size_of(const LaunchRange<axes>& range) {
    double size = 1;
    for (const std::pair<int, int>& part : range) size *= length_of(part);
    return size;
}

/// Halves the first axis that it can. The lower half comes last, and so is taken first.
template <std::size_t axes> void split_onto(std::vector<LaunchRange<axes>>& waiting, const LaunchRange<axes>& range) {
    const auto axis = std::ranges::find_if(range, [](auto part) { return length_of(part) > 1; }) - range.begin();
    if (axis == std::ssize(range)) throw DeviceFailure("wrong results: one bundle overflows the candidates");
    LaunchRange<axes> lower = range, upper = range;
    lower[axis].second = upper[axis].first = range[axis].first + length_of(range[axis]) / 2;
    waiting.insert(waiting.end(), {upper, lower});
}

}  // namespace cwsearch
