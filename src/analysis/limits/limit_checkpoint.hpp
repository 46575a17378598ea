#pragma once

#include "cwsearch/host.hpp"
#include "cwsearch/run_settings.hpp"
#include "platform/process.hpp"
#include "support/stopwatch.hpp"

#include <map>
#include <optional>

namespace cwsearch {

/// Each signal's least amplitude so far, which is all that an interrupted run needs to go on.
class LimitCheckpoint {
public:
    /// Reads `run.checkpoint`, if there is one. A file that is damaged or of another kind is set aside.
    LimitCheckpoint(const RunSettings& run, Host& host);

    /// Of the band with this fingerprint. Those that are not numbers are still to be found.
    std::vector<double>& amplitudes(std::uint64_t band);
    void save_if_due();
    void save();

private:
    std::filesystem::path path_;
    std::optional<FileLock> lock_;
    double interval_;
    Host& host_;
    Stopwatch since_save_;
    bool has_resumed_ = false;
    std::map<std::uint64_t, std::vector<double>> amplitudes_;
};

}  // namespace cwsearch
