#include "platform/process.hpp"

#include "platform/last_line.hpp"
#include "platform/posix/spawn.hpp"
#include "platform/posix/system_call.hpp"
#include "support/stopwatch.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace cwsearch {

namespace {

constexpr int channel_descriptor = 3;
constexpr int memory_descriptor = 4;
constexpr int buffer_bytes = Channel::box_bytes;

struct Children {
    std::mutex mutex;
    std::set<pid_t> running;
    double ended_seconds = 0;
};

Children& children() {
    static Children all;
    return all;
}

double cpu_seconds(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double cpu_seconds_of(pid_t id) {
    clockid_t clock{};
    return ::clock_getcpuclockid(id, &clock) == 0 ? cpu_seconds(clock) : 0;
}

/// Whether the child ended within this time. One that is stuck in a driver may not, even when killed.
bool reaped(pid_t id, int& status, double seconds) {
    for (const Stopwatch clock;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
        if (::waitpid(id, &status, WNOHANG) != 0) return true;
        if (clock.seconds() >= seconds) return false;
    }
}

}  // namespace

ChildProcess::ChildProcess(const std::filesystem::path& program) {
    using posix::checked, posix::descriptor;
    try {
        std::array<int, 2> ends{};
        checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
        channel_.stream_ = File(ends[0]);
        const File far_end(ends[1]);
        for (const int end : ends) ::setsockopt(end, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
        const File memory(checked(::memfd_create("jobs", MFD_CLOEXEC)));
        rlimit file_size{};
        ::getrlimit(RLIMIT_FSIZE, &file_size);
        checked(::ftruncate(descriptor(memory), off_t(std::min<rlim_t>(2 * buffer_bytes, file_size.rlim_cur))));
        channel_.share(memory, true);
        output_ = File(checked(::memfd_create("output", MFD_CLOEXEC)));
        // Terminals and schedulers signal every process of a job. The parent decides what follows.
        id_ = posix::spawn({.program = program,
                            .descriptors = {descriptor(output_), descriptor(output_), ends[1], descriptor(memory)},
                            .ignores_stop_signals = true});
    } catch (const std::system_error& error) {
        throw ChannelBroken(fmt::format("cannot start '{}': {}", program.string(), error.code().message()));
    }
    const std::lock_guard lock(children().mutex);
    children().running.insert(pid_t(id_));
}

ChildProcess::~ChildProcess() {
    if (id_ != 0) {
        ::kill(pid_t(id_), SIGKILL);
        forget();
        int status = 0;
        reaped(pid_t(id_), status, 1);
    }
}

void ChildProcess::forget() const {
    const std::lock_guard lock(children().mutex);
    children().running.erase(pid_t(id_));
    children().ended_seconds += cpu_seconds_of(pid_t(id_));
}

ChildProcess::Ending ChildProcess::end() {
    forget();
    int status = 0;
    const auto id = pid_t(std::exchange(id_, 0));
    if (!reaped(id, status, 1)) {
        ::kill(id, SIGKILL);
        reaped(id, status, 1);
    }
    constexpr int loader_failure = 127;
    return {WIFSIGNALED(status)
                ? fmt::format("crashed with signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)))
                : fmt::format("ended with status {}", WEXITSTATUS(status)),
            last_line_in(output_), WIFEXITED(status) && WEXITSTATUS(status) == loader_failure};
}

bool Channel::attach_to_parent() {
    // A crashed driver's core would be gigabytes, and slow to write.
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    // Any other parent may leave a file of its own open under this number.
    if (struct stat facts{}; ::fstat(channel_descriptor, &facts) != 0 || !S_ISSOCK(facts.st_mode)) return false;
    // Fails if the parent has gone.
    pollfd channel{channel_descriptor, 0, 0};
    if (::poll(&channel, 1, 0) != 0) return false;
    ::fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
    stream_ = File(channel_descriptor);
    share(File(memory_descriptor), false);
    return true;
}

double child_cpu_seconds() {
    const std::lock_guard lock(children().mutex);
    double seconds = children().ended_seconds;
    for (const pid_t id : children().running) seconds += cpu_seconds_of(id);
    return seconds;
}

void sleep_briefly(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

double own_cpu_seconds() { return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID); }

namespace {

std::uint64_t bytes_in_status(std::string_view field) {
    std::ifstream status("/proc/self/status");
    std::uint64_t kibibytes = 0;
    for (std::string word; status >> word;)
        if (word == field) status >> kibibytes;
    return kibibytes << 10;
}

}  // namespace

std::uint64_t resident_bytes() { return bytes_in_status("VmRSS:"); }
std::uint64_t peak_resident_bytes() { return bytes_in_status("VmHWM:"); }

bool errors_go_to_terminal() { return ::isatty(STDERR_FILENO) != 0; }
std::filesystem::path module_path() {
    Dl_info ignored;
    link_map* module = nullptr;
    ::dladdr1(reinterpret_cast<void*>(module_path), &ignored, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    // The executable's own entry has no name.
    return module != nullptr && module->l_name[0] != 0 ? std::filesystem::weakly_canonical(module->l_name)
                                                       : executable_path();
}

std::filesystem::path executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace cwsearch
