// The phase metric. A wave's phase is linear in its spins and in f n, where n is the unit vector to its source (Wette
// and Prix, PRD 88, 123005). The mismatch between two waves is the variance of their phase difference within a segment,
// averaged over the segments, and so a constant quadratic form in those seven numbers.
#pragma once

#include "physics/barycentre.hpp"

#include <limits>

namespace cwsearch {

/// Times spread evenly over the data of each segment, at which phases are compared.
class PhaseSamples {
public:
    struct Sample {
        double time;                      ///< From the epoch [s]
        Vector3 position;                 ///< Of the detector [light seconds]
        std::array<float, 5> response{};  ///< As in DetectorState, with the polar part last
    };

    /// Each segment is given by the states at the midpoints of its SFTs, and gets `per_segment` samples. With 0 it gets
    /// the two Gauss points of each SFT.
    PhaseSamples(std::span<const std::span<const DetectorState>> segments, double sft_seconds, GpsTime epoch,
                 std::size_t per_segment);

    GpsTime epoch() const { return epoch_; }
    std::size_t segments() const { return firsts_.size() - 1; }
    /// Of the segments [first, end).
    std::span<const Sample> of(std::size_t first, std::size_t end) const {
        return std::span(samples_).subspan(firsts_[first], firsts_[end] - firsts_[first]);
    }
    std::size_t sfts_in(std::size_t segment) const { return sfts_[segment]; }
    Sample mean_of(std::size_t first, std::size_t end) const;
    /// What an orbit adds to tau - t at each sample of the segments [first, end) [s].
    std::vector<double> orbit_delays(std::size_t first, std::size_t end, SkyPosition sky, const Orbit& orbit) const;

private:
    GpsTime epoch_;
    std::vector<Sample> samples_;
    std::vector<std::size_t> firsts_, sfts_;
};

/// A phase at each sample of some segments, less its mean in each segment, and scaled so that its sum of squares is a
/// mismatch.
class PhaseColumn {
public:
    /// `cycles` has a value for each sample of the segments [first, end).
    PhaseColumn(const PhaseSamples& samples, std::size_t first, std::size_t end, std::vector<double> cycles);

    double dot(const PhaseColumn& other) const;
    /// Takes out all that a multiple of `other` can mimic, and returns that multiple.
    double project_out(const PhaseColumn& other);
    /// Adds a row, to charge for something else than the phase.
    void extend(double value) { values_.push_back(value); }

private:
    std::vector<double> values_;
};

using Matrix3 = std::array<Vector3, 3>;

/// The metric of a run of segments, in coordinates that are free of correlation:
///   u_k = spins_k + sum over j > k of mix[k][j] spins_j + sky[k].(f n)
///   mismatch = sum over k of (weights[k] u_k)^2 + (f n).residual.(f n)
struct PhaseMetric {
    /// The square root of the mismatch that is charged for a unit offset in each spin, beside what it does to the
    /// phase. A spin that is `fixed` makes up for no other parameter.
    using Stiffness = std::array<double, 4>;
    static constexpr double fixed = std::numeric_limits<double>::infinity();

    /// For spins that hold at `spin_time`, counted from the samples' epoch.
    PhaseMetric(const PhaseSamples& samples, std::size_t first, std::size_t end, double spin_time,
                const Stiffness& stiffness = {});

    Spins coordinates_of(const Spins& spins) const;
    Spins coordinates_of(const Vector3& sky_offset) const;
    /// The spins that have these coordinates.
    Spins spins_of(Spins coordinates) const;

    double time = 0;
    Spins weights{};
    std::array<Spins, 4> mix{};
    std::array<Vector3, 4> sky{};
    Matrix3 residual{};
};

/// x.form.x = sum over i of (scales[i] axes[i].x)^2
struct PrincipalAxes {
    explicit PrincipalAxes(const Matrix3& form);

    Matrix3 axes{};    ///< Orthonormal
    Vector3 scales{};  ///< From the largest to the smallest
};

/// The share of a signal's 2F that is left at a metric mismatch. It lies between what offsets in frequency and in
/// spin-down leave, to 0.02 up to a mismatch of 1.5.
double share_kept(double mismatch);

}  // namespace cwsearch
