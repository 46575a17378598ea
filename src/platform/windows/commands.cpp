#include "platform/commands.hpp"

#include "platform/last_line.hpp"
#include "platform/windows/spawn.hpp"
#include "support/fail.hpp"
#include "support/stopwatch.hpp"

#include <algorithm>
#include <list>

namespace cwsearch {

using namespace windows;

namespace {

class RunningCommand {
public:
    RunningCommand(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                   const std::filesystem::path& folder, CommandResult& result)
        : result_(result) {
        try {
            output_ = make_output_file();
            process_ = spawn({program, arguments, folder, {handle_of(output_)}});
        } catch (const std::system_error& error) {
            fail(ExitCode::internal, "cannot start '{}': {}.", program.string(), error.code().message());
        }
    }
    RunningCommand(const RunningCommand&) = delete;
    RunningCommand& operator=(const RunningCommand&) = delete;
    ~RunningCommand() {
        ::TerminateProcess(process(), 1);
        ::WaitForSingleObject(process(), INFINITE);
    }

    HANDLE process() const { return handle_of(process_); }

    /// False if it still runs.
    bool finish(const Stopwatch& clock) const {
        if (::WaitForSingleObject(process(), 0) != WAIT_OBJECT_0) return false;
        DWORD code = 0;
        ::GetExitCodeProcess(process(), &code);
        result_ = {code == 0, clock.seconds(),
                   is_crash(code) ? fmt::format("Exception {:#x}", code) : last_line_in(output_)};
        return true;
    }

private:
    CommandResult& result_;
    File output_;
    File process_;
};

}  // namespace

std::vector<CommandResult> run_together(const std::filesystem::path& program,
                                        const std::vector<std::vector<std::string>>& argument_lists,
                                        const std::filesystem::path& folder,
                                        const std::function<void()>& check_cancel) {
    const Stopwatch clock;
    std::vector<CommandResult> results(argument_lists.size());
    std::list<RunningCommand> running;
    for (std::size_t index = 0; index < results.size(); ++index)
        running.emplace_back(program, argument_lists[index], folder, results[index]);
    for (; !running.empty(); check_cancel()) {
        std::vector<HANDLE> processes;
        for (const RunningCommand& command : running) processes.push_back(command.process());
        ::WaitForMultipleObjects(std::min<DWORD>(processes.size(), MAXIMUM_WAIT_OBJECTS), processes.data(), FALSE, 100);
        running.remove_if([&](const RunningCommand& command) { return command.finish(clock); });
    }
    return results;
}

}  // namespace cwsearch
