#include "platform/process.hpp"

#include "support/stopwatch.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace cwsearch {

Channel::~Channel() {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!shared_.empty()) ::munmap(shared_.data(), shared_.size());
}

void Channel::share(int memory, bool in_parent) {
    in_parent_ = in_parent;
    const std::size_t bytes = std::max<off_t>(::lseek(memory, 0, SEEK_END), 0);
    if (bytes == 0) return;
    void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (address == MAP_FAILED) throw ChannelBroken(std::strerror(errno));
    shared_ = {static_cast<std::byte*>(address), bytes};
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

void Channel::receive(std::span<std::byte> bytes, const Waiting& waiting) {
    for (double seconds = 0;;) {
        const std::size_t ready = std::min(unread_.size(), bytes.size());
        std::copy_n(unread_.begin(), ready, bytes.begin());
        unread_ = unread_.subspan(ready);
        bytes = bytes.subspan(ready);
        if (bytes.empty()) return;
        const bool large = bytes.size() >= buffer_.size();
        const std::span<std::byte> into = large ? bytes : buffer_;
        const ssize_t count = ::recv(descriptor_, into.data(), into.size(), MSG_DONTWAIT);
        if (count == 0) throw ChannelBroken("closed");
        if (count < 0)
            wait_for(POLLIN, waiting, seconds);
        else if (large)
            bytes = bytes.subspan(count);
        else
            unread_ = into.first(count);
    }
}

}  // namespace cwsearch
