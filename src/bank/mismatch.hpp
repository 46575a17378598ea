// The share of a signal's 2F that a bank loses, by a seeded Monte Carlo on the phase model and the antenna patterns.
#pragma once

#include "physics/phase_metric.hpp"

#include <complex>
#include <cstdint>
#include <functional>

namespace cwsearch {

/// Numbers in [0, 1), the same on every machine.
using UniformSource = std::function<double()>;
UniformSource uniform_source(std::uint64_t seed);

/// What a template sums: 2F at one sky position and orbit, with other spins in each segment.
struct SummedTemplate {
    SkyPosition sky;
    Orbit orbit;
    std::vector<Spins> spins;
};

/// A template's summed 2F is  noise + Re(cross exp(i phi)) rho + kept rho^2,  for a signal with the
/// signal-to-noise ratio rho and the phase phi.
struct NoisyTwoF {
    double noise = 0;
    std::complex<double> cross;
    double kept = 0;
};

/// One signal, against which templates are held. All spins hold at the samples' epoch.
class TrialSignal {
public:
    /// It draws the signal's polarisation.
    TrialSignal(const PhaseSamples& samples, std::span<const std::size_t> segments, const Template& signal,
                const UniformSource& uniform);

    /// What the best of these loses. Those at one sky position and orbit should be neighbours in the list.
    double least_loss(std::span<const SummedTemplate> templates);
    /// The share of the signal's 2F.
    double kept_by(const SummedTemplate& other);
    /// Of each template, in one draw of Gaussian noise. The sample of segments stands for all.
    std::vector<NoisyTwoF> in_noise(std::span<const SummedTemplate> templates, const UniformSource& uniform);

private:
    void find_times(SkyPosition sky, const Orbit& orbit);
    /// Fills `offsets_`.
    void compare_with(const SummedTemplate& other);
    /// By the variance of the phase alone.
    double rough_loss() const;
    /// The F-statistic fits amplitudes, which makes up for a phase that follows the antenna patterns.
    /// `noise` has a value for each sample, or is empty.
    NoisyTwoF fitted_two_f(std::span<const std::complex<double>> noise) const;

    const PhaseSamples& samples_;
    std::span<const std::size_t> segments_;
    std::vector<double> cycles_;
    std::vector<std::complex<double>> amplitudes_;
    /// The emission times and antenna patterns of the last sky position and orbit.
    SkyPosition sky_;
    Orbit orbit_;
    std::vector<double> times_;
    std::vector<std::complex<double>> patterns_;
    std::vector<double> offsets_;  ///< Of the last template's phase, from that at each segment's first sample [cycles]
};

struct Mismatch {
    double mean = 0;
    double worst = 0;  ///< Of those tried
};

/// `loss` draws a signal and gives what the best template loses of it in the segments named, which are a sample of all.
Mismatch estimate_mismatch(int signals, std::size_t segments,
                           const std::function<double(const UniformSource&, std::span<const std::size_t>)>& loss);

/// The mismatch that a wrong antenna pattern causes, for each square radian.
inline constexpr double antenna_mismatch = 0.7;

}  // namespace cwsearch
