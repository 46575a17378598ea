// Small simulated data sets, and searches of them on the back end under test.
#pragma once

#include "data/simulate/simulation.hpp"
#include "run/search.hpp"
#include "support/testing.hpp"

namespace cwsearch::testing {

/// The one that CWSEARCH_TEST_BACKEND names, or the CPU. If it has no device, the whole program reports a skip.
Backend backend_under_test();

struct Found {
    Grid grid;  ///< Of a search that has one
    Method tiling;
    std::vector<TimeSpan> segments;
    Ranking ranking;
    /// In order of template.
    CandidateLists lists;
    std::vector<Recalculation> recalculations;
    TwoFSummary summary;
    std::uint64_t chunks = 0;

    /// With its spins at `grid.time`.
    Template point(const Candidate& candidate) const { return grid.at(candidate.index); }
    const Candidate& loudest() const;
    /// Equal only for the same candidates with the same bits.
    std::string bytes() const;
};

class Scene {
public:
    static constexpr GpsTime start = GpsTime::from_seconds(1'238'166'018);
    static constexpr SkyPosition sky{2.1, -0.6};
    static constexpr double noise = 1e-23;

    /// H1 and L1, with gaps, in segments of `seconds` that start every three times that.
    Scene(double frequency, int segments, double seconds);

    /// A source at `sky` and the scene's frequency, with a spin-down.
    Injection source(double h0) const;
    /// Writes the SFTs. Change `simulation` first.
    void write();
    /// Adds a line at the scene's frequency to H1, `amplitude` times its noise in one bin.
    void write_with_line(float amplitude);
    /// One template at the source, by `search`'s conventions, with room for all candidates.
    SearchSettings settings() const;
    /// A grid of 500 frequencies by 3 coarse values of f1dot, each refined to 9, around the source.
    SearchSettings refined_settings() const;
    SftCatalog catalog() const { return SftCatalog(settings().files.patterns); }

    Simulation simulation;

private:
    ScratchFolder folder_;
    double frequency_;
    double seconds_;
};

Found search(const SearchSettings& settings, RunSettings run = {.backend = backend_under_test()});

}  // namespace cwsearch::testing
