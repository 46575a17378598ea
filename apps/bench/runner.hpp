// Times one workload as whole runs of this program, and checks what they write.
#pragma once

#include "bench/record.hpp"
#include "bench/workloads.hpp"
#include "platform/commands.hpp"
#include "platform/temporary_folder.hpp"

namespace cwsearch::bench {

struct RunnerSettings {
    int repeats = 1;
    /// Added to each search's.
    std::vector<std::string> arguments;
    DeviceOptions device_options;
    double device_timeout = 0;  ///< [s]
    CancelCheck check_cancel;
};

class Runner {
public:
    /// Writes the workload and its SFTs into `folder`, or into a temporary folder if that is empty.
    Runner(Workload workload, const std::filesystem::path& folder, RunnerSettings settings);

    /// Runs `tasks` searches at once in each repeat. Throws DeviceFailure if one fails or its result is wrong.
    Measurement measure(const Target& target, unsigned tasks);

private:
    using Arguments = std::vector<std::string>;

    /// Returns the seconds until the last has ended. `what` names them in a failure.
    double run(std::string_view what, const std::vector<Arguments>& commands, const CancelCheck& check_cancel) const;
    std::filesystem::path output_of(unsigned task) const;
    std::filesystem::path stats_of(unsigned task) const;
    Arguments files_of(const std::filesystem::path& output) const;
    std::vector<Arguments> searches(const Target& target, unsigned tasks) const;
    void check(unsigned task, bool against_data);
    Ceilings ceilings(const Target& target, const RunFigures& figures) const;
    std::unique_ptr<RemoteEngine> driver_process(const Target& target) const;

    Workload workload_;
    RunnerSettings settings_;
    TemporaryFolder scratch_;
    std::filesystem::path folder_;
    /// Whose result was the first to pass. All later ones must agree with it.
    std::string reference_label_;
    std::string current_label_;
};

}  // namespace cwsearch::bench
