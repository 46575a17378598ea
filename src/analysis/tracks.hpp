// The frequency at which a candidate reaches the Earth, over the run.
#pragma once

#include "analysis/run_facts.hpp"
#include "physics/barycentre.hpp"

namespace cwsearch {

class TrackSampler {
public:
    /// Samples at even times from the run's start to its end. Without the run's times, a track is its frequency alone.
    TrackSampler(const RunFacts& facts, const Ephemeris& ephemeris, std::size_t samples);

    /// The frequencies at the Earth's centre [Hz], valid until the next call.
    std::span<const double> sample(const Template& point);
    /// Holds every frequency that any detector on the Earth receives during the run.
    FrequencyRange range(Template point);

private:
    double span_seconds_ = 0;
    std::vector<DetectorState> states_;
    std::vector<double> since_reference_;
    /// Of the last sky position and orbit
    std::vector<Reception> receptions_;
    std::optional<std::pair<SkyPosition, Orbit>> received_;
    std::vector<double> frequencies_;
};

}  // namespace cwsearch
