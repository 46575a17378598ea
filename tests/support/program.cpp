#include "support/program.hpp"

#include "platform/environment.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

namespace cwsearch::testing {

Process::Process(const std::vector<std::string>& command, const std::filesystem::path& folder,
                 const std::vector<std::string>& environment) {
    // env(1) replaces itself with the command, which therefore keeps the process id.
    std::vector<std::string> words = {"env", "--default-signal", "--chdir", folder};
    words.insert(words.end(), environment.begin(), environment.end());
    words.insert(words.end(), command.begin(), command.end());
    std::vector<char*> pointers(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams_.write("stdout", "").c_str(),
                                       O_WRONLY | O_APPEND, 0);
    ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams_.write("stderr", "").c_str(),
                                       O_WRONLY | O_APPEND, 0);
    const int error = ::posix_spawnp(&id_, pointers[0], &actions, nullptr, pointers.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
}

Process::~Process() {
    signal(SIGKILL);
    reap(0);
}

void Process::reap(int options) {
    if (exit_code_ >= 0) return;
    int status = 0;
    pid_t ended = 0;
    do ended = ::waitpid(id_, &status, options);
    while (ended < 0 && errno == EINTR);
    if (ended == id_) exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool Process::running() {
    reap(WNOHANG);
    return exit_code_ < 0;
}

void Process::signal(int number) {
    if (running()) ::kill(id_, number);
}

bool Process::wait_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!condition()) {
        if (!running() || std::chrono::steady_clock::now() > deadline) return condition();
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

Outcome Process::wait() {
    reap(0);
    return {exit_code_, streams_.read("stdout"), errors()};
}

std::vector<std::string> cwsearch_command(std::vector<std::string> arguments) {
    // Another build can be tested through a script, such as one that starts Wine.
    arguments.insert(arguments.begin(),
                     environment_variable("CWSEARCH_TEST_PROGRAM").value_or(CWSEARCH_BINARY_DIR "/cwsearch"));
    return arguments;
}

Outcome run_cwsearch(const std::vector<std::string>& arguments, const std::filesystem::path& folder,
                     const std::vector<std::string>& environment) {
    return Process(cwsearch_command(arguments), folder, environment).wait();
}

}  // namespace cwsearch::testing
