// The signals that a search looks for, and the templates that would find each.
#pragma once

#include "analysis/limits/bank_probe.hpp"
#include "analysis/run_facts.hpp"
#include "bank/mismatch.hpp"
#include "cwsearch/limits.hpp"
#include "plan/plan.hpp"

namespace cwsearch {

struct NearTemplate {
    std::uint64_t index;
    double kept;  ///< The share of the signal's 2F, by the phase model
};

/// The templates on each side of a signal, or also those beyond them, which noise may lift above them.
enum class Reach : std::uint8_t { nearest, wide };

/// All spins hold at the bank's time. Any thread may use its const members.
class Population {
public:
    /// It refers to both. Fails for a list of templates, and for a grid that does not cover its sky region.
    Population(const SearchSettings& settings, const Plan& plan);

    FrequencyRange frequencies() const { return {spins_.least[0], spins_.most[0]}; }
    /// Of this width, or for 0 the toplist bands. Fails if they are too many.
    std::vector<FrequencyRange> bands(double width) const;
    /// Even in the ranges and in the sky region, with any orientation. It depends on the arguments alone.
    AddedSignal draw(FrequencyRange band, std::uint64_t seed, std::uint64_t number) const;
    /// Gives each SFT a weight in the shares that templates keep, as 1 / S. They are equal until then.
    void weigh(std::span<const double> weights);
    bool is_weighted() const { return weighted_samples_.has_value(); }
    /// The templates that may be the loudest for a signal, the best first.
    std::vector<NearTemplate> near(const AddedSignal& signal, Reach reach) const;
    /// The 2F of those within a wide reach, in a draw of Gaussian noise.
    std::vector<NoisyTwoF> near_in_noise(const AddedSignal& signal, std::uint64_t seed) const;
    /// The share of a signal's 2F that the best template keeps.
    double kept_by_bank(const AddedSignal& signal) const;
    /// The share of a signal's 2F that the method keeps at its own parameters.
    double kept_by_method(double frequency) const;

private:
    const MetricModel& model() const;
    const OrbitMetric& orbits() const;
    BankProbe probe_around(const Template& signal) const;
    TrialSignal trial_of(const AddedSignal& signal) const;
    /// In the sampled segments.
    SummedTemplate summed(std::uint64_t index) const;
    void require_covered_sky() const;

    const SearchSettings& settings_;
    const Plan& plan_;
    const MetricBank* lattice_;  ///< One of these two is null
    const Grid* grid_;
    std::optional<GridNeighbours> grid_neighbours_;
    std::vector<std::size_t> sampled_segments_;
    std::optional<PhaseSamples> weighted_samples_;
    SpinBox spins_;
};

}  // namespace cwsearch
