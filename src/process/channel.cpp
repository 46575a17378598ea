#include "process/process.hpp"

#include "support/stopwatch.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace cwsearch {

Channel::~Channel() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

void Channel::wait_for(short events, const Waiting& waiting, double& seconds) const {
    if (errno != EAGAIN && errno != EINTR) throw ChannelBroken("closed");
    constexpr int tick_milliseconds = 100;
    pollfd watched{descriptor_, events, 0};
    const Stopwatch clock;
    if (::poll(&watched, 1, waiting ? tick_milliseconds : -1) > 0 || !waiting) return;
    seconds += std::min(clock.seconds(), 2 * tick_milliseconds / 1e3);
    waiting(seconds);
}

void Channel::send(std::span<const std::byte> bytes, const Waiting& waiting) const {
    for (double seconds = 0; !bytes.empty();) {
        const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0)
            wait_for(POLLOUT, waiting, seconds);
        else
            bytes = bytes.subspan(count);
    }
}

void Channel::receive(std::span<std::byte> bytes, const Waiting& waiting) const {
    for (double seconds = 0; !bytes.empty();) {
        const ssize_t count = ::recv(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (count == 0) throw ChannelBroken("closed");
        if (count < 0)
            wait_for(POLLIN, waiting, seconds);
        else
            bytes = bytes.subspan(count);
    }
}

}  // namespace cwsearch
