#pragma once

#include "platform/file.hpp"

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cwsearch {

/// A program that is killed with this object, or when this process ends, whatever ends it. On Linux, the end of the
/// thread that made it kills it too. What it prints goes to a file that vanishes.
class Subprocess {
public:
    struct Command {
        std::filesystem::path program;
        std::vector<std::string> arguments;
        std::filesystem::path folder;  ///< Empty for this process's
        /// On Linux they become its descriptors from 3 on. On Windows they keep their numbers.
        std::vector<File::Handle> inherited;
        bool ignores_stop_signals = false;  ///< On Windows it always does, since it has no console
    };
    /// Throws std::system_error if it cannot be started.
    explicit Subprocess(const Command& command);
    Subprocess(const Subprocess&) = delete;
    Subprocess& operator=(const Subprocess&) = delete;
    ~Subprocess();

    struct Ending {
        std::string how;
        std::string last_line;  ///< That it printed
        bool succeeded = false;
        bool crashed = false;
        bool lacks_library = false;  ///< It never started, for want of a shared library
    };
    /// Nothing if it still runs after that time. Once it has ended, call no other function.
    std::optional<Ending> wait(double seconds);
    /// Kills it unless it ends within that time.
    Ending end(double seconds);
    double cpu_seconds() const;

private:
    void kill() const;
    Ending ended_with(unsigned status) const;
    Ending crashed_with(const std::string& cause) const;

    File output_;
    std::intptr_t id_ = 0;  ///< A process id, or Windows' HANDLE. 0 once it has ended
};

}  // namespace cwsearch
