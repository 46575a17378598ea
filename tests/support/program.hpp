// Runs programs as a user would.
#pragma once

#include "support/testing.hpp"

#include <sys/types.h>

#include <vector>

namespace cwsearch::testing {

struct Outcome {
    int exit_code = 0;  ///< As a shell gives it: 128 plus the signal if one ended the process
    std::string output;
    std::string errors;
};

/// A running command. If it is not waited for, it is killed with this object.
class Process {
public:
    /// `command` is looked up on PATH. Each of `environment` is NAME=value, and adds to this process's.
    Process(const std::vector<std::string>& command, const std::filesystem::path& folder,
            const std::vector<std::string>& environment = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    pid_t id() const { return id_; }
    bool running();
    void signal(int number);
    /// What it has written to standard error so far.
    std::string errors() const { return streams_.read("stderr"); }
    /// Polls until `condition` holds. False if the process ends or a minute passes first.
    bool wait_until(const std::function<bool()>& condition);
    Outcome wait();

private:
    void reap(int options);

    ScratchFolder streams_;
    pid_t id_ = 0;
    int exit_code_ = -1;  ///< Negative until it is known to have ended
};

/// The built executable, followed by `arguments`.
std::vector<std::string> cwsearch_command(std::vector<std::string> arguments);

Outcome run_cwsearch(const std::vector<std::string>& arguments, const std::filesystem::path& folder = ".",
                     const std::vector<std::string>& environment = {});

}  // namespace cwsearch::testing
