#include "platform/posix/system_call.hpp"
#include "platform/process.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace cwsearch {

namespace {

/// Returns the count that `transfer` gives, once the socket is ready for it.
template <class Transfer>
std::size_t when_ready(const File& socket, short events, const std::function<void()>& tick, const Transfer& transfer) {
    for (;;) {
        const ssize_t count = transfer(posix::descriptor(socket));
        if (count > 0) return count;
        if (count == 0 || (errno != EAGAIN && errno != EINTR)) throw ChannelBroken("closed");
        pollfd watched{posix::descriptor(socket), events, 0};
        if (::poll(&watched, 1, tick ? Channel::tick_milliseconds : -1) <= 0 && tick) tick();
    }
}

}  // namespace

Channel::~Channel() {
    if (!shared_.empty()) ::munmap(shared_.data(), shared_.size());
}

void Channel::share(const File& memory, bool in_parent) {
    in_parent_ = in_parent;
    const std::size_t bytes = std::max<off_t>(::lseek(posix::descriptor(memory), 0, SEEK_END), 0);
    if (bytes == 0) return;
    void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, posix::descriptor(memory), 0);
    if (address == MAP_FAILED) throw ChannelBroken(std::strerror(errno));
    shared_ = {static_cast<std::byte*>(address), bytes};
}

std::size_t Channel::send_some(std::span<const std::byte> bytes, const Tick& tick) const {
    return when_ready(stream_, POLLOUT, tick, [&](int socket) {
        return ::send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    });
}

std::size_t Channel::receive_some(std::span<std::byte> bytes, const Tick& tick) const {
    return when_ready(stream_, POLLIN, tick,
                      [&](int socket) { return ::recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT); });
}

}  // namespace cwsearch
