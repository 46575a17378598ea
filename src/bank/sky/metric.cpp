#include "bank/sky/metric.hpp"

#include "support/fail.hpp"

#include <gsl/gsl_eigen.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>

namespace cwsearch {
namespace {

/// The phase [rad] that a unit change of one parameter adds at each sample time, less its mean in the segment, and
/// weighted so that the sum of squares is the mismatch.
using PhaseColumn = std::vector<double>;

constexpr std::size_t spin_columns = 4;
/// Frequency, three spin-downs, then the components of n.
using PhaseColumns = std::array<PhaseColumn, spin_columns + 3>;

/// A template may make up for a sky offset by moving through this share of a spin-down range.
constexpr double usable_share_of_band = 0.1;

double overlap(const PhaseColumn& p, const PhaseColumn& q) {
    return std::inner_product(p.begin(), p.end(), q.begin(), 0.0);
}

GpsTime middle_of(const SkyMetricInput& input) {
    GpsTime first = input.segments.front().front().time, last = first;
    for (const auto& segment : input.segments) {
        for (const DetectorState& state : segment) {
            first = std::min(first, state.time);
            last = std::max(last, state.time);
        }
    }
    return first + (last - first) / 2;
}

PhaseColumns phase_columns(const SkyMetricInput& input) {
    const GpsTime middle = middle_of(input);
    // Two Gauss points in each SFT count the phase that drifts within it.
    const double gauss_offset = input.sft_seconds / std::sqrt(12.0);
    PhaseColumns columns;
    for (const auto& segment : input.segments) {
        for (const DetectorState& state : segment) {
            for (const double offset : {-gauss_offset, gauss_offset}) {
                const double t = (state.time - middle) + offset;
                const double powers[spin_columns] = {t, t * t / 2, t * t * t / 6, t * t * t * t / 24};
                for (std::size_t k = 0; k < spin_columns; ++k) columns[k].push_back(powers[k]);
                for (std::size_t axis = 0; axis < 3; ++axis) {
                    const double position = state.motion.position[axis] + offset * state.motion.velocity[axis];
                    columns[spin_columns + axis].push_back(input.highest_frequency * position);
                }
            }
        }
        const std::size_t samples = 2 * segment.size();
        const double weight = 2 * std::numbers::pi / std::sqrt(static_cast<double>(samples * input.segments.size()));
        for (PhaseColumn& column : columns) {
            const std::span cycles = std::span(column).last(samples);
            const double mean = std::accumulate(cycles.begin(), cycles.end(), 0.0) / static_cast<double>(samples);
            for (double& value : cycles) value = (value - mean) * weight;
        }
    }
    return columns;
}

/// Charges an offset in each spin-down as if it cost `mismatch` at the usable share of its range.
void limit_spin_downs(PhaseColumns& columns, const SkyMetricInput& input, double mismatch) {
    for (std::size_t k = 1; k < spin_columns; ++k) {
        for (double& value : columns[k]) value *= usable_share_of_band * input.spin_down_bands[k - 1];
        for (PhaseColumn& column : columns) column.push_back(&column == &columns[k] ? std::sqrt(mismatch) : 0);
    }
}

/// Takes out of the sky columns all that the spin columns can mimic. Gram-Schmidt keeps the digits that the normal
/// equations would lose.
void project_out_spins(PhaseColumns& columns) {
    for (std::size_t k = 0; k < spin_columns; ++k) {
        const double norm = overlap(columns[k], columns[k]);
        for (std::size_t later = k + 1; later < columns.size() && norm > 0; ++later) {
            const double share = overlap(columns[k], columns[later]) / norm;
            for (std::size_t i = 0; i < columns[k].size(); ++i) columns[later][i] -= share * columns[k][i];
        }
    }
}

SkyMetric principal_axes(const PhaseColumns& columns) {
    double form[3][3], vectors[3][3], values[3];
    for (std::size_t i = 0; i < 3; ++i) {
        for (std::size_t j = 0; j < 3; ++j) form[i][j] = overlap(columns[spin_columns + i], columns[spin_columns + j]);
    }
    gsl_matrix_view form_view = gsl_matrix_view_array(form[0], 3, 3);
    gsl_matrix_view vectors_view = gsl_matrix_view_array(vectors[0], 3, 3);
    gsl_vector_view values_view = gsl_vector_view_array(values, 3);
    const std::unique_ptr<gsl_eigen_symmv_workspace, decltype(&gsl_eigen_symmv_free)> workspace(
        gsl_eigen_symmv_alloc(3), gsl_eigen_symmv_free);
    gsl_eigen_symmv(&form_view.matrix, &values_view.vector, &vectors_view.matrix, workspace.get());
    gsl_eigen_symmv_sort(&values_view.vector, &vectors_view.matrix, GSL_EIGEN_SORT_VAL_DESC);

    SkyMetric metric{};
    for (std::size_t i = 0; i < 3; ++i) {
        metric.axes[i] = {vectors[0][i], vectors[1][i], vectors[2][i]};
        metric.scales[i] = std::sqrt(std::max(values[i], 0.0) + 1);
    }
    return metric;
}

}  // namespace

SkyMetric sky_metric(const SkyMetricInput& input, double mismatch) {
    if (input.segments.empty() || std::ranges::any_of(input.segments, &std::vector<DetectorState>::empty)) {
        fail(ExitCode::internal, "the sky metric needs SFTs in every segment");
    }
    PhaseColumns columns = phase_columns(input);
    limit_spin_downs(columns, input, mismatch);
    project_out_spins(columns);
    return principal_axes(columns);
}

}  // namespace cwsearch
