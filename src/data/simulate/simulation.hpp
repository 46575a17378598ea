// Writes a whole simulated data set.
#pragma once

#include "data/sft/catalog.hpp"
#include "data/simulate/injection.hpp"
#include "data/simulate/simulated_window.hpp"
#include "physics/ephemeris.hpp"

namespace cwsearch {

struct SimulatedDetector {
    Detector detector{};
    double sqrt_sx = 0;           ///< The noise's one-sided amplitude spectral density [1/sqrt(Hz)]
    std::vector<GpsTime> starts;  ///< In order; see simulate/timestamps.hpp
};

struct Simulation {
    std::vector<SimulatedDetector> detectors;
    double sft_seconds = 1800;
    BinRange bins;  ///< See `covering_bins`
    SimulatedWindow window = SftWindow{SftWindow::Shape::rectangular};
    std::uint64_t seed = 1;
    std::vector<Injection> injections;
    Ephemeris ephemeris = Ephemeris();
    double longest_step = 120;  ///< See Injector
    /// Existing SFTs to add to, which hold every start and bin. Their files are never replaced.
    const SftCatalog* background = nullptr;

    std::filesystem::path folder = ".";
    std::string label = "mfdv5";  ///< Letters and digits, for the file names
    bool merged = true;           ///< One file for each detector, rather than for each SFT
    int public_run = 0;           ///< If positive, files are named as public SFTs of this observing run
    int public_revision = 0;
    std::string comment;  ///< Stored in each SFT

    unsigned threads = 1;
    /// Called from the calling thread with the fraction done. It throws to abandon the work.
    std::function<void(double)> progress;
};

/// The bins that cover [lowest, lowest + band) Hz.
BinRange covering_bins(double lowest, double band, double sft_seconds);

/// Writes the files under LALPulsar's names and returns them. None appears until all are complete.
/// Their bytes do not depend on the number of threads.
std::vector<std::filesystem::path> write_simulation(const Simulation& simulation);

}  // namespace cwsearch
