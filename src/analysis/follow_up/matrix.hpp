// Linear algebra in the few dimensions of a template's parameters.
#pragma once

#include "kernels/parcels.h"

#include <array>
#include <cstddef>

namespace cwsearch::following {

inline constexpr std::size_t most_dimensions = CW_MOST_TERMS;

using Vector = std::array<double, most_dimensions>;

struct Matrix {
    std::size_t size = 0;
    std::array<Vector, most_dimensions> rows{};

    Vector& operator[](std::size_t row) { return rows[row]; }
    const Vector& operator[](std::size_t row) const { return rows[row]; }
};

Vector operator*(const Matrix& matrix, const Vector& vector);
Matrix operator*(const Matrix& left, const Matrix& right);
Matrix transposed(const Matrix& matrix);
/// base + factor more, in the size of `base`.
Matrix plus_scaled(Matrix base, double factor, const Matrix& more);

/// The lower triangle W for which W form W^T = 1. `form` is positive definite, but for rounding.
Matrix whitening(const Matrix& form);

/// ln of sqrt(det(region + density metric) / det(region)): the cells of a metric in a region. A dimension in which the
/// region is thinner than a cell counts once.
double log_cells(const Matrix& region, const Matrix& metric, double density);

/// Coordinates u in which a metric is the identity, and the ellipsoid x.region.x <= 1 lies along the axes.
struct Frame {
    Frame(const Matrix& metric, const Matrix& region);

    Matrix to_offset;    ///< x = to_offset u
    Matrix from_offset;  ///< Its inverse
    Vector semi_axes{};  ///< The longest last
};

}  // namespace cwsearch::following
