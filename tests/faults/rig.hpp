// One small search, run through the faulty driver (see driver/faulty_driver.cpp).
#pragma once

#include "support/program.hpp"

#include <optional>

namespace cwsearch::testing {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

/// The folder of the simulated SFTs: eight days of H1 and L1.
const std::filesystem::path& noise_folder();
/// Makes PoCL, posing as a GPU, the only device. Compiled kernels are shared by all runs.
Words faulty_environment(const std::filesystem::path& trace);
/// The environment for a fault from the `at`th call whose name starts with `call`.
Words fault_at(const std::string& fault, const std::string& call, std::size_t at = 1);
/// The calls in a trace, in order.
Words calls_in(const std::filesystem::path& trace);

class Run {
public:
    /// Starts the search.
    explicit Run(const Words& options, const Words& environment = {});

    Process& process() { return process_; }
    const ScratchFolder& folder() const { return folder_; }
    const Outcome& outcome();
    /// Waits until the fault has struck, and returns the driver's process.
    pid_t wait_for_strike();

    /// These wait for the end.
    const std::string& log() { return outcome().errors; }
    Words calls();
    std::size_t count(const std::string& call);
    /// The comments of the first result file, and the rows of both.
    std::string header();
    std::string rows();
    /// A number from --stats-json, by its JSON pointer.
    double figure(const std::string& pointer);

    /// Requires exit code 0 and, within rounding, the candidates that the CPU finds.
    void require_right_candidates();
    /// As that, and with no fallback or help from the CPU.
    void require_done_by_gpu();

private:
    bool is_by_ranges_;
    ScratchFolder folder_;
    Process process_;
    std::optional<Outcome> outcome_;
};

/// With no fault, and with the kernels compiled.
Run& clean_run();

/// What is said of a driver's process that a signal ended. Wine tells a Windows parent of no signal.
std::string driver_crashed();

inline const Words on_opencl{"--backend=opencl"};
/// Among a run's options, these take the place of its steps.
inline const Words by_ranges{"--mean-mismatch=0.4", "--skyRegion=(1,0.2),(1.6,0.2),(1.6,0.6),(1,0.6)",
                             "--orbitasini=0.01",   "--orbitasiniBand=0.02",
                             "--orbitPeriod=3e5",   "--orbitTp=1370000000"};

}  // namespace cwsearch::testing
