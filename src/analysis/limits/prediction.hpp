// A search's sensitivity in Gaussian noise (Dreissigacker, Prix and Wette, PRD 98, 084058).
#pragma once

#include "analysis/limits/neighbour_gain.hpp"
#include "analysis/limits/signal_response.hpp"
#include "physics/significance.hpp"
#include "run/host_poll.hpp"
#include "run/problem.hpp"

namespace cwsearch {

/// Fails with ExitCode::usage, naming the setting.
void require_valid(const SensitivitySettings& settings);
/// Fails with ExitCode::usage if noise alone passes the threshold.
BandSensitivity above_noise(BandSensitivity found);
/// The threads that `run` asks for.
unsigned threads_of(const RunSettings& run);

/// A planned search with the signals that it looks for. It refers to the resources and the poll.
class Predictor {
public:
    Predictor(SearchSettings search, Resources& resources, unsigned threads, Host& host, HostPoll& poll);

    const Problem& problem() const { return problem_; }
    const Population& population() const { return population_; }
    /// Its h0 is 0 if noise alone passes the threshold as often as signals are to.
    BandSensitivity of(FrequencyRange band, const SensitivitySettings& settings);

private:
    double threshold_in(FrequencyRange band, const SensitivitySettings& settings) const;
    std::vector<TrackNoise> noise_in(FrequencyRange band) const;
    /// By the noise of the whole range, so that no band's result depends on which came first.
    void weigh_population();

    SearchSettings search_;
    unsigned threads_;
    HostPoll& poll_;
    Problem problem_;
    Population population_;
    NoiseSampler sampler_;
    NoiseModel noise_;
    NeighbourGain gain_;
};

}  // namespace cwsearch
