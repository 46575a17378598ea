#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/host.hpp"
#include "support/stopwatch.hpp"

#include <map>
#include <mutex>

namespace cwsearch {

/// The host of a task that a BOINC client has started in a slot. A process may make only one.
class BoincHost final : public Host {
public:
    /// Whether the working folder is a slot.
    static bool is_in_slot();

    BoincHost();

    std::filesystem::path resolve(const std::filesystem::path& name) override;
    void log(std::string_view line) override;
    void progress(double fraction, double child_cpu_seconds) override;
    Request request() override;
    bool checkpoint_due(bool interval_elapsed) override;
    void checkpoint_finished() override;
    std::optional<Assignment> assignment() override { return assignment_; }
    bool postpone(std::string_view reason) override;

    /// Whether an earlier start wrote the results, and was ended before the client knew.
    static bool has_finished();
    /// Writes the summary, tells the client how the task ended, and exits.
    [[noreturn]] void conclude(ExitCode code);

private:
    double cpu_seconds() const;
    bool report_status();
    void report_last_status();
    std::string with_logical_names(std::string line);
    [[noreturn]] void leave_for_later(const std::string& reason);

    Assignment assignment_;
    double earlier_cpu_seconds_ = 0;  ///< Of the starts before this one
    double checkpoint_cpu_seconds_ = 0;
    double fraction_ = 0;
    Stopwatch since_status_;
    bool stopping_ = false;
    std::string postponement_;  ///< Its reason, once one is granted
    int lines_ = 0;
    std::mutex names_mutex_;
    std::map<std::string, std::string> logical_names_;  ///< By resolved name
};

}  // namespace cwsearch
