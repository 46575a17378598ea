#include "platform/process.hpp"

#include "platform/posix/system_call.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace cwsearch {

namespace {

constexpr int channel_descriptor = 3;
constexpr int memory_descriptor = 4;
constexpr int buffer_bytes = Channel::box_bytes;

}  // namespace

void ChildProcess::start(const std::filesystem::path& program) {
    using posix::checked;
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
    channel_.stream_ = File(ends[0]);
    const File far_end(ends[1]);
    for (const int end : ends) ::setsockopt(end, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
    const File memory(checked(::memfd_create("jobs", MFD_CLOEXEC)));
    rlimit file_size{};
    ::getrlimit(RLIMIT_FSIZE, &file_size);
    checked(::ftruncate(posix::descriptor(memory), off_t(std::min<rlim_t>(2 * buffer_bytes, file_size.rlim_cur))));
    channel_.share(memory, true);
    process_.emplace(Subprocess::Command{
        .program = program, .inherited = {far_end.handle(), memory.handle()}, .ignores_stop_signals = true});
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

}  // namespace cwsearch
