// The share of a signal's 2F that a bank loses, by a seeded Monte Carlo on the phase model.
#pragma once

#include "physics/phase_metric.hpp"

#include <functional>

namespace cwsearch {

/// One signal, against which templates are held. All spins hold at the samples' epoch.
class SignalPhase {
public:
    SignalPhase(const PhaseSamples& samples, std::span<const std::size_t> segments, const Template& signal);

    /// Of a statistic that takes these spins in each of the segments, at one sky position and orbit.
    double loss(SkyPosition sky, const Orbit& orbit, std::span<const Spins> spins);

private:
    void find_times(SkyPosition sky, const Orbit& orbit);

    const PhaseSamples& samples_;
    std::span<const std::size_t> segments_;
    Vector3 direction_;
    std::vector<double> cycles_;
    /// The emission times of the last sky position and orbit.
    SkyPosition sky_;
    Orbit orbit_;
    std::vector<double> times_;
    double antenna_share_ = 1;
};

struct Mismatch {
    double mean = 0;
    double worst = 0;  ///< Of those tried
};

/// Numbers in [0, 1), the same on every machine.
using UniformSource = std::function<double()>;

/// `loss` draws a signal and gives what the best template loses of it in the segments named, which are a sample of all.
Mismatch estimate_mismatch(int signals, std::size_t segments,
                           const std::function<double(const UniformSource&, std::span<const std::size_t>)>& loss);

/// The mismatch that a wrong antenna pattern causes, for each square radian.
inline constexpr double antenna_mismatch = 0.7;

}  // namespace cwsearch
