#include "platform/commands.hpp"

#include "platform/last_line.hpp"
#include "platform/posix/spawn.hpp"
#include "platform/posix/system_call.hpp"
#include "support/fail.hpp"
#include "support/stopwatch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <deque>
#include <utility>

namespace cwsearch {

namespace {

/// It prints into a pipe, whose end marks the moment of its exit.
class RunningCommand {
public:
    RunningCommand(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                   const std::filesystem::path& folder) {
        try {
            std::array<int, 2> ends{};
            posix::checked(::pipe2(ends.data(), O_CLOEXEC));
            output_ = File(ends[0]);
            const File far_end(ends[1]);
            id_ = posix::spawn({program, arguments, folder, {ends[1], ends[1]}});
        } catch (const std::system_error& error) {
            fail(ExitCode::internal, "cannot start '{}': {}.", program.string(), error.code().message());
        }
    }
    RunningCommand(const RunningCommand&) = delete;
    RunningCommand& operator=(const RunningCommand&) = delete;
    ~RunningCommand() {
        if (id_ > 0) {
            ::kill(id_, SIGKILL);
            ::waitpid(id_, nullptr, 0);
        }
    }

    int output() const { return posix::descriptor(output_); }

    /// False at the end of the output.
    bool read_more() {
        std::array<char, 4096> bytes{};
        const ssize_t count = ::read(output(), bytes.data(), bytes.size());
        if (count <= 0) return count < 0 && errno == EINTR;
        said_ = said_.substr(said_.size() - std::min(said_.size(), bytes.size())).append(bytes.data(), count);
        return true;
    }

    CommandResult finish(const Stopwatch& clock) {
        int status = 0;
        ::waitpid(std::exchange(id_, 0), &status, 0);
        return {WIFEXITED(status) && WEXITSTATUS(status) == 0, clock.seconds(),
                WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status)) : last_printed_line(said_)};
    }

private:
    pid_t id_ = 0;
    File output_;
    std::string said_;  ///< The end of it
};

}  // namespace

std::vector<CommandResult> run_together(const std::filesystem::path& program,
                                        const std::vector<std::vector<std::string>>& argument_lists,
                                        const std::filesystem::path& folder,
                                        const std::function<void()>& check_cancel) {
    // If the signal were ignored, as a parent may leave it, exit codes would be lost.
    std::signal(SIGCHLD, SIG_DFL);
    const Stopwatch clock;
    std::deque<RunningCommand> commands;
    std::vector<pollfd> outputs;
    outputs.reserve(argument_lists.size());
    for (const std::vector<std::string>& arguments : argument_lists)
        outputs.push_back({commands.emplace_back(program, arguments, folder).output(), POLLIN, 0});
    std::vector<CommandResult> results(commands.size());
    for (std::size_t running = commands.size(); running > 0; check_cancel()) {
        if (::poll(outputs.data(), outputs.size(), 100) <= 0) continue;
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            if (outputs[index].revents == 0 || commands[index].read_more()) continue;
            results[index] = commands[index].finish(clock);
            outputs[index].fd = -1;
            --running;
        }
    }
    return results;
}

}  // namespace cwsearch
