#include "analysis/follow_up/matrix.hpp"

#include <gsl/gsl_eigen.h>

#include <algorithm>
#include <cmath>
#include <memory>

namespace cwsearch::following {

namespace {

Matrix cholesky(const Matrix& form) {
    Matrix lower{form.size};
    for (std::size_t row = 0; row < form.size; ++row)
        for (std::size_t column = 0; column <= row; ++column) {
            double rest = form[row][column];
            for (std::size_t term = 0; term < column; ++term) rest -= lower[row][term] * lower[column][term];
            lower[row][column] =
                column < row ? rest / lower[column][column] : std::sqrt(std::max(rest, 1e-14 * form[row][row]));
        }
    return lower;
}

}  // namespace

Vector operator*(const Matrix& matrix, const Vector& vector) {
    Vector product{};
    for (std::size_t row = 0; row < matrix.size; ++row)
        for (std::size_t term = 0; term < matrix.size; ++term) product[row] += matrix[row][term] * vector[term];
    return product;
}

Matrix operator*(const Matrix& left, const Matrix& right) {
    const Matrix columns = transposed(right);
    Matrix product{left.size};
    for (std::size_t row = 0; row < left.size; ++row) product[row] = columns * left[row];
    return product;
}

Matrix transposed(const Matrix& matrix) {
    Matrix result{matrix.size};
    for (std::size_t row = 0; row < matrix.size; ++row)
        for (std::size_t column = 0; column < matrix.size; ++column) result[row][column] = matrix[column][row];
    return result;
}

Matrix plus_scaled(Matrix base, double factor, const Matrix& more) {
    for (std::size_t row = 0; row < base.size; ++row)
        for (std::size_t column = 0; column < base.size; ++column) base[row][column] += factor * more[row][column];
    return base;
}

Matrix whitening(const Matrix& form) {
    const Matrix lower = cholesky(form);
    Matrix inverse{form.size};
    for (std::size_t row = 0; row < form.size; ++row)
        for (std::size_t column = 0; column <= row; ++column) {
            double rest = row == column ? 1 : 0;
            for (std::size_t term = column; term < row; ++term) rest -= lower[row][term] * inverse[term][column];
            inverse[row][column] = rest / lower[row][row];
        }
    return inverse;
}

double log_cells(const Matrix& region, const Matrix& metric, double density) {
    const Matrix coarse = cholesky(region), fine = cholesky(plus_scaled(region, density, metric));
    double sum = 0;
    for (std::size_t axis = 0; axis < region.size; ++axis) sum += std::log(fine[axis][axis] / coarse[axis][axis]);
    return sum;
}

Frame::Frame(const Matrix& metric, const Matrix& region) {
    const std::size_t size = metric.size;
    const Matrix white = whitening(metric);
    Matrix form = white * region * transposed(white), axes{size};
    Vector values{};
    gsl_matrix_view form_view = gsl_matrix_view_array_with_tda(form[0].data(), size, size, most_dimensions);
    gsl_matrix_view axes_view = gsl_matrix_view_array_with_tda(axes[0].data(), size, size, most_dimensions);
    gsl_vector_view values_view = gsl_vector_view_array(values.data(), size);
    const std::unique_ptr<gsl_eigen_symmv_workspace, decltype(&gsl_eigen_symmv_free)> workspace(
        gsl_eigen_symmv_alloc(size), gsl_eigen_symmv_free);
    gsl_eigen_symmv(&form_view.matrix, &values_view.vector, &axes_view.matrix, workspace.get());
    gsl_eigen_symmv_sort(&values_view.vector, &axes_view.matrix, GSL_EIGEN_SORT_VAL_DESC);
    to_offset = transposed(white) * axes;
    from_offset = transposed(cholesky(metric) * axes);
    for (std::size_t axis = 0; axis < size; ++axis) semi_axes[axis] = 1 / std::sqrt(std::max(values[axis], 1e-14));
}

}  // namespace cwsearch::following
