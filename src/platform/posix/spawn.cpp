#include "platform/posix/spawn.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <span>
#include <system_error>

namespace cwsearch::posix {

namespace {

/// Runs in the child, on the parent's memory, so it makes only system calls. Returns only if it failed, with errno set.
void become(const Spawn& request, char* const* words, std::span<int> descriptors, const sigset_t& blocked,
            pid_t parent) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) return;
    // First out of the way, so that placing one cannot close another.
    const int last = static_cast<int>(descriptors.size());
    for (int& number : descriptors) number = ::fcntl(number, F_DUPFD_CLOEXEC, last + 1);
    for (int place = 1; place <= last; ++place)
        if (::dup2(descriptors[place - 1], place) < 0) return;
    if (!request.folder.empty() && ::chdir(request.folder.c_str()) != 0) return;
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
[[gnu::noinline]] pid_t start_child(const Spawn& request, char* const* words, std::span<int> descriptors,
                                    const sigset_t& blocked, volatile int& error) {
    const pid_t parent = ::getpid();
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    const pid_t id = ::vfork();
    if (id == 0) {
        become(request, words, descriptors, blocked, parent);
        error = errno;
        ::_exit(127);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork)
    if (id < 0) error = errno;
    return id;
}

}  // namespace

pid_t spawn(const Spawn& request) {
    std::vector<char*> words{const_cast<char*>(request.program.c_str())};
    for (const std::string& argument : request.arguments) words.push_back(const_cast<char*>(argument.c_str()));
    words.push_back(nullptr);
    std::vector<int> descriptors = request.descriptors;
    sigset_t blocked, all, before;
    ::sigemptyset(&blocked);
    if (request.ignores_stop_signals)
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&blocked, signal);
    ::sigfillset(&all);

    volatile int error = 0;
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t id = start_child(request, words.data(), descriptors, blocked, error);
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (error == 0) return id;
    if (id > 0) ::waitpid(id, nullptr, 0);
    throw std::system_error(error, std::generic_category());
}

}  // namespace cwsearch::posix
