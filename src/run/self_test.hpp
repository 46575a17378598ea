#pragma once

#include "checkpoint/snapshot.hpp"
#include "cwsearch/host.hpp"
#include "platform/temporary_folder.hpp"
#include "run/settings.hpp"

namespace cwsearch {

/// A small search of simulated noise with one signal, by resampling, and recalculated by the direct method.
class SelfTest {
public:
    struct Verdict {
        bool passed = false;
        std::string details;  ///< The signal's 2F, or what went wrong
    };

    /// Makes the data in a temporary folder, and searches them on the CPU.
    SelfTest(unsigned threads, Host& host);

    /// The CPU against the signal's predicted 2F.
    Verdict on_cpu() const { return judge(reference_); }
    /// The device that `run` names against that prediction, and against the CPU.
    Verdict on_device(RunSettings run) const;

private:
    void inject_signal();
    Snapshot search(const RunSettings& run) const;
    Verdict judge(const Snapshot& found) const;

    Host& host_;
    TemporaryFolder scratch_;
    SearchSettings settings_;
    std::uint64_t signal_index_ = 0;
    double predicted_two_f_ = 0;  ///< Summed over the segments
    Snapshot reference_;
};

}  // namespace cwsearch
