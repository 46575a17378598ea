#pragma once

#include "cwsearch/host.hpp"

#include <chrono>

namespace cwsearch {

/// The host of a program that a person or a batch system starts. It logs to standard error, where a terminal gets a
/// progress bar. From the start of a search on, SIGINT, SIGTERM, SIGHUP and SIGXCPU stop it with a checkpoint.
class StandaloneHost : public Host {
public:
    StandaloneHost();
    ~StandaloneHost() override;

    void log(std::string_view line) override;
    void progress(double fraction, double child_cpu_seconds) override;
    Request request() override;

private:
    using Clock = std::chrono::steady_clock;
    void erase_bar();

    bool terminal_;
    bool bar_shown_ = false;
    bool catching_signals_ = false;
    /// The first progress that this run made, from which its pace is measured.
    double first_fraction_ = -1;
    bool moving_ = false;
    Clock::time_point first_time_;
    Clock::time_point last_line_time_ = Clock::now();
    double last_line_fraction_ = 0;
};

}  // namespace cwsearch
