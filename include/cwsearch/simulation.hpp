// Simulated SFTs, of Gaussian noise and signals. docs/user/simulate.md describes the method.
#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/injection.hpp"
#include "cwsearch/sfts.hpp"

namespace cwsearch {

struct SimulatedDetector {
    Detector detector{};
    double sqrt_sx = 0;           ///< The noise's one-sided amplitude spectral density [1/sqrt(Hz)]
    std::vector<GpsTime> starts;  ///< In order; see `regular_starts`
};

struct Simulation {
    std::vector<SimulatedDetector> detectors;
    double sft_seconds = 1800;
    BinRange bins;  ///< See `covering_bins`
    Window window = SftWindow{SftWindow::Shape::rectangular};
    std::uint64_t seed = 1;
    std::vector<Injection> injections;
    /// LALPulsar's tables, in place of the built-in ephemeris.
    std::filesystem::path earth_file, sun_file;
    double longest_step = 120;  ///< Between exact timings of a signal [s]
    /// Existing SFTs to add to, which hold every start and bin. Their files are never replaced.
    std::optional<Sfts> background;
    unsigned threads = 0;  ///< 0 for the cores that this process may use. The SFTs do not depend on it.

    /// The rest is for `write_simulation` alone.
    std::filesystem::path folder = ".";
    std::string label = "mfdv5";  ///< Letters and digits, for the file names
    bool merged = true;           ///< One file for each detector, rather than for each SFT
    int public_run = 0;           ///< If positive, files are named as public SFTs of this observing run
    int public_revision = 0;
    std::string comment;  ///< Stored in each SFT
};

/// The bins that cover [lowest, lowest + band) Hz.
BinRange covering_bins(double lowest, double band, double sft_seconds);
/// The fewest SFTs that cover `duration`; the last may end after it. All lengths are in seconds.
std::vector<GpsTime> regular_starts(GpsTime start, double duration, double sft_seconds, double overlap = 0);
/// One that adds to these SFTs, with their detectors, times, band and window, and so far no noise or signal.
Simulation simulation_onto(const Sfts& background);

/// Makes the SFTs in memory. `host` gets the progress, and a warning of any signal that leaves the band for a time.
Sfts simulate(const Simulation& simulation, Host& host = silent_host());
/// Writes the same SFTs under LALPulsar's names, and returns those. No file appears until all are complete.
std::vector<std::filesystem::path> write_simulation(const Simulation& simulation, Host& host = silent_host());

}  // namespace cwsearch
