// Whole runs of a program.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace cwsearch {

struct CommandResult {
    bool succeeded = false;
    double seconds = 0;     ///< On the wall clock, from the start of the first command
    std::string last_line;  ///< That it printed, or how it crashed
};

/// Runs `program` in `folder` once for each list of arguments, all at once. `check_cancel` is called every 100 ms or
/// sooner, and last after all have ended; it throws to kill them. They also die with this thread, whatever ends it.
std::vector<CommandResult> run_together(const std::filesystem::path& program,
                                        const std::vector<std::vector<std::string>>& argument_lists,
                                        const std::filesystem::path& folder, const std::function<void()>& check_cancel);

}  // namespace cwsearch
