#include "platform/subprocess.hpp"

#include "platform/posix/system_call.hpp"
#include "platform/process.hpp"
#include "support/stopwatch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>
#include <system_error>
#include <thread>

namespace cwsearch {

namespace {

/// Runs in the child, on the parent's memory, so it makes only system calls. Returns only if it failed, with errno set.
void become(const Subprocess::Command& command, char* const* words, std::span<int> descriptors, const sigset_t& blocked,
            pid_t parent) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) return;
    // First out of the way, so that placing one cannot close another.
    const int last = static_cast<int>(descriptors.size());
    for (int& number : descriptors) number = ::fcntl(number, F_DUPFD_CLOEXEC, last + 1);
    for (int place = 1; place <= last; ++place)
        if (::dup2(descriptors[place - 1], place) < 0) return;
    if (!command.folder.empty() && ::chdir(command.folder.c_str()) != 0) return;
    // None of the parent's handlers may run here.
    const struct sigaction by_default {};
    for (int signal = 1; signal < NSIG; ++signal)
        if (struct sigaction action{}; ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
            ::sigaction(signal, &by_default, nullptr);
    ::sigprocmask(SIG_SETMASK, &blocked, nullptr);
    ::execv(words[0], words);
}

/// posix_spawn can neither tie the child's life to ours nor, in glibc 2.28, change its folder. fork would need room for
/// a copy of a large search.
[[gnu::noinline]] pid_t start_child(const Subprocess::Command& command, char* const* words, std::span<int> descriptors,
                                    const sigset_t& blocked, volatile int& error) {
    const pid_t parent = ::getpid();
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    const pid_t id = ::vfork();
    if (id == 0) {
        become(command, words, descriptors, blocked, parent);
        error = errno;
        ::_exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    if (id < 0) error = errno;
    return id;
}

double seconds_on(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

}  // namespace

Subprocess::Subprocess(const Command& command) : output_(posix::checked(::memfd_create("output", MFD_CLOEXEC))) {
    std::vector<char*> words{const_cast<char*>(command.program.c_str())};
    for (const std::string& argument : command.arguments) words.push_back(const_cast<char*>(argument.c_str()));
    words.push_back(nullptr);
    std::vector<int> descriptors(2, posix::descriptor(output_));
    descriptors.insert(descriptors.end(), command.inherited.begin(), command.inherited.end());
    sigset_t blocked, all, before;
    ::sigemptyset(&blocked);
    if (command.ignores_stop_signals)
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&blocked, signal);
    ::sigfillset(&all);

    volatile int error = 0;
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    id_ = start_child(command, words.data(), descriptors, blocked, error);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error == 0) return;
    if (id_ > 0) ::waitpid(pid_t(id_), nullptr, 0);
    throw std::system_error(error, std::generic_category());
}

std::optional<Subprocess::Ending> Subprocess::wait(double seconds) {
    int status = 0;
    for (const Stopwatch clock; ::waitpid(pid_t(id_), &status, WNOHANG) == 0; sleep_briefly(0.001))
        if (clock.seconds() >= seconds) return std::nullopt;
    id_ = 0;
    if (WIFSIGNALED(status))
        return crashed_with(fmt::format("signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status))));
    constexpr int loader_failure = 127;
    Ending ending = ended_with(WEXITSTATUS(status));
    ending.lacks_library = WEXITSTATUS(status) == loader_failure;
    return ending;
}

void Subprocess::kill() const { ::kill(pid_t(id_), SIGKILL); }

double Subprocess::cpu_seconds() const {
    clockid_t clock{};
    return ::clock_getcpuclockid(pid_t(id_), &clock) == 0 ? seconds_on(clock) : 0;
}

double own_cpu_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }

void sleep_briefly(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

}  // namespace cwsearch
