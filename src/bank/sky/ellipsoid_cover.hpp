#pragma once

#include "physics/ephemeris.hpp"

#include <functional>

namespace cwsearch {

constexpr double squared_distance(const Vector3& p, const Vector3& q) {
    const Vector3 difference{p[0] - q[0], p[1] - q[1], p[2] - q[2]};
    return dot(difference, difference);
}

struct Box {
    Vector3 low, high;
};

/// Lays points on the ellipsoid with the semi-axes a >= b >= c >= 1 along x, y and z, so that every place on it lies
/// within a distance 1 of a point. Points that no place inside `wanted` needs may be left out.
void cover_ellipsoid(const Vector3& semi_axes, const Box& wanted, const std::function<void(const Vector3&)>& visit);

}  // namespace cwsearch
