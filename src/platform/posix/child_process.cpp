#include "platform/process.hpp"

#include "support/stopwatch.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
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
constexpr int buffer_bytes = 4 << 20;

/// Closed with this object.
struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { ::close(number); }
    int number;
};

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
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw ChannelBroken(std::strerror(errno));
    const Descriptor far_end(ends[1]);
    channel_.descriptor_ = ends[0];
    for (const int end : ends) ::setsockopt(end, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    const Descriptor created(::memfd_create("jobs", MFD_CLOEXEC));
    // Above the child's descriptors, so that placing those cannot close it.
    const Descriptor memory(::fcntl(created.number, F_DUPFD_CLOEXEC, memory_descriptor));
    rlimit file_size{};
    ::getrlimit(RLIMIT_FSIZE, &file_size);
    if (::ftruncate(memory.number, static_cast<off_t>(std::min<rlim_t>(2 * buffer_bytes, file_size.rlim_cur))) != 0)
        throw ChannelBroken(std::strerror(errno));
    channel_.share(memory.number, true);
    output_ = ::memfd_create("output", MFD_CLOEXEC);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output_, STDERR_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], channel_descriptor);
    ::posix_spawn_file_actions_adddup2(&actions, memory.number, memory_descriptor);
    // Terminals and schedulers signal every process of a job. The parent decides what follows.
    sigset_t blocked;
    ::sigemptyset(&blocked);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&blocked, signal);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &blocked);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    std::string name = program;
    const std::array<char*, 2> arguments{name.data(), nullptr};
    const int error = ::posix_spawn(&id_, name.c_str(), &actions, &attributes, arguments.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        ::close(output_);
        throw ChannelBroken(fmt::format("cannot start '{}': {}", name, std::strerror(error)));
    }
    const std::lock_guard lock(children().mutex);
    children().running.insert(id_);
}

ChildProcess::~ChildProcess() {
    if (id_ != 0) {
        ::kill(id_, SIGKILL);
        forget();
        int status = 0;
        reaped(id_, status, 1);
    }
    ::close(output_);
}

void ChildProcess::forget() const {
    const std::lock_guard lock(children().mutex);
    children().running.erase(id_);
    children().ended_seconds += cpu_seconds_of(id_);
}

ChildProcess::Ending ChildProcess::end() {
    forget();
    int status = 0;
    const pid_t id = std::exchange(id_, 0);
    if (!reaped(id, status, 1)) {
        ::kill(id, SIGKILL);
        reaped(id, status, 1);
    }
    std::array<char, 300> tail{};
    const off_t start = std::max<off_t>(::lseek(output_, 0, SEEK_END) - std::ssize(tail), 0);
    std::string_view said =
        trim({tail.data(), std::size_t(std::max<ssize_t>(::pread(output_, tail.data(), tail.size(), start), 0))});
    said = said.substr(said.rfind('\n') + 1);
    constexpr int loader_failure = 127;
    return {WIFSIGNALED(status)
                ? fmt::format("crashed with signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)))
                : fmt::format("ended with status {}", WEXITSTATUS(status)),
            printable(said), WIFEXITED(status) && WEXITSTATUS(status) == loader_failure};
}

bool Channel::attach_to_parent() {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    // A crashed driver's core would be gigabytes, and slow to write.
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    // Fails if there is no channel. Shows a hang-up if the parent died before the line above took effect.
    pollfd channel{channel_descriptor, 0, 0};
    if (::poll(&channel, 1, 0) != 0) return false;
    ::fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
    descriptor_ = channel_descriptor;
    share(memory_descriptor, false);
    ::close(memory_descriptor);
    return true;
}

double child_cpu_seconds() {
    const std::lock_guard lock(children().mutex);
    double seconds = children().ended_seconds;
    for (const pid_t id : children().running) seconds += cpu_seconds_of(id);
    return seconds;
}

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

std::uint64_t physical_memory_bytes() { return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE); }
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
