#include "physics/segment_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace cwsearch {

namespace {

using Pair = std::array<double, 2>;
using SftRuns = std::span<const std::pair<std::size_t, std::size_t>>;

struct Symmetric {
    double aa = 0, ab = 0, bb = 0;

    Symmetric operator+(const Symmetric& other) const { return {aa + other.aa, ab + other.ab, bb + other.bb}; }
    Symmetric operator-(const Symmetric& other) const { return {aa - other.aa, ab - other.ab, bb - other.bb}; }
    Pair operator*(const Pair& v) const { return {aa * v[0] + ab * v[1], ab * v[0] + bb * v[1]}; }

    /// A ridge keeps it finite where a segment measures only one polarisation.
    Symmetric inverse() const {
        const double ridge = 1e-7 * (aa + bb) + 1e-12, determinant = (aa + ridge) * (bb + ridge) - ab * ab;
        return {(bb + ridge) / determinant, -ab / determinant, (aa + ridge) / determinant};
    }
};

double pair_dot(const Pair& u, const Pair& v) { return u[0] * v[0] + u[1] * v[1]; }

/// tr(P_i P_j) = tr(M_i^-1 S M_j^-1 S), where M sums (a, b)(a, b)^T over a segment, and S over the shared SFTs.
double projection_overlap(const Symmetric& one, const Symmetric& other, const Symmetric& shared) {
    const Pair first{shared.aa, shared.ab}, second{shared.ab, shared.bb};
    const Pair p0 = one * first, p1 = one * second, q0 = other * first, q1 = other * second;
    return p0[0] * q0[0] + p1[0] * q0[1] + p0[1] * q1[0] + p1[1] * q1[1];
}

/// By power iteration. Running sums apply Q in time that does not grow with the overlap.
double greatest_eigenvalue(std::span<const Pair> patterns, SftRuns segments, std::span<const Symmetric> inverses) {
    constexpr int iterations = 100;
    std::vector<double> vector(patterns.size());
    for (std::size_t sft = 0; sft < vector.size(); ++sft) vector[sft] = patterns[sft][0] + 0.6 * patterns[sft][1];
    std::vector<Pair> sums(patterns.size() + 1), steps(patterns.size() + 1);
    double norm = 0;
    for (int iteration = 0; iteration <= iterations; ++iteration) {
        norm = std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
        if (norm == 0) break;
        for (std::size_t sft = 0; sft < vector.size(); ++sft)
            for (const int k : {0, 1}) sums[sft + 1][k] = sums[sft][k] + patterns[sft][k] * vector[sft] / norm;
        std::ranges::fill(steps, Pair{});
        for (std::size_t segment = 0; segment < segments.size(); ++segment) {
            const auto [first, end] = segments[segment];
            const Pair amplitudes =
                inverses[segment] * Pair{sums[end][0] - sums[first][0], sums[end][1] - sums[first][1]};
            for (const int k : {0, 1}) {
                steps[first][k] += amplitudes[k];
                steps[end][k] -= amplitudes[k];
            }
        }
        Pair total{};
        for (std::size_t sft = 0; sft < vector.size(); ++sft) {
            total = {total[0] + steps[sft][0], total[1] + steps[sft][1]};
            vector[sft] = pair_dot(total, patterns[sft]);
        }
    }
    return norm;
}

}  // namespace

void SegmentSharing::cover(const SegmentSharing& other) {
    for (const auto member : {&SegmentSharing::mean_mode_weight, &SegmentSharing::greatest_mode_weight,
                              &SegmentSharing::mean_sft_weight, &SegmentSharing::greatest_sft_weight})
        this->*member = std::max(this->*member, other.*member);
}

SegmentSharing sharing_of(std::span<const Pair> patterns, SftRuns segments) {
    std::vector<Symmetric> sums(patterns.size() + 1), steps(patterns.size() + 1), inverses;
    for (std::size_t sft = 0; sft < patterns.size(); ++sft) {
        const auto [a, b] = patterns[sft];
        sums[sft + 1] = sums[sft] + Symmetric{a * a, a * b, b * b};
    }
    for (const auto& [first, end] : segments) {
        const Symmetric& inverse = inverses.emplace_back((sums[end] - sums[first]).inverse());
        steps[first] = steps[first] + inverse;
        steps[end] = steps[end] - inverse;
    }
    const double trace = 2 * static_cast<double>(segments.size());
    SegmentSharing sharing{1, 1, 0, 0};
    Symmetric total;
    for (std::size_t sft = 0; sft < patterns.size(); ++sft) {
        total = total + steps[sft];
        const double weight = pair_dot(patterns[sft], total * patterns[sft]);
        sharing.mean_sft_weight += weight * weight / trace;
        sharing.greatest_sft_weight = std::max(sharing.greatest_sft_weight, weight);
    }
    for (std::size_t one = 0; one < segments.size(); ++one)
        for (std::size_t other = one + 1; other < segments.size() && segments[other].first < segments[one].second;
             ++other) {
            const Symmetric shared =
                sums[std::min(segments[one].second, segments[other].second)] - sums[segments[other].first];
            sharing.mean_mode_weight += 2 * projection_overlap(inverses[one], inverses[other], shared) / trace;
        }
    if (sharing.mean_mode_weight > 1)
        sharing.greatest_mode_weight =
            std::max(sharing.mean_mode_weight, greatest_eigenvalue(patterns, segments, inverses));
    return sharing;
}

SegmentSharing sliding_sharing(double sfts_per_segment, double depth) {
    // Triangular correlation gives (2 d^2 + 1) / 3d. Segments shorter than a day share up to a fifth more.
    const double most = std::ceil(depth), mean = std::min(most, 1.2 * (2 * depth * depth + 1) / (3 * depth));
    // Antenna patterns give an SFT up to about twice the average weight.
    const auto sft_weight = [&](double unevenness) { return most * std::min(1.0, unevenness * 2 / sfts_per_segment); };
    return {mean, most, sft_weight(1.5), sft_weight(2)};
}

}  // namespace cwsearch
