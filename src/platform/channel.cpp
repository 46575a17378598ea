#include "platform/process.hpp"

#include "support/stopwatch.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

/// Tells `waiting` the time that its ticks add up to. A tick that took long was spent stopped or asleep.
std::function<void()> timed_ticks(const Channel::Waiting& waiting) {
    if (!waiting) return {};
    return [&waiting, clock = Stopwatch(), seconds = 0.0]() mutable {
        seconds += std::min(clock.lap(), 2 * Channel::tick_milliseconds / 1e3);
        waiting(seconds);
    };
}

}  // namespace

void Channel::send(std::span<const std::byte> bytes, const Waiting& waiting) const {
    for (const Tick tick = timed_ticks(waiting); !bytes.empty();) bytes = bytes.subspan(send_some(bytes, tick));
}

void Channel::receive(std::span<std::byte> bytes, const Waiting& waiting) {
    for (Tick tick;;) {
        const std::size_t ready = std::min(unread_.size(), bytes.size());
        std::copy_n(unread_.begin(), ready, bytes.begin());
        unread_ = unread_.subspan(ready);
        bytes = bytes.subspan(ready);
        if (bytes.empty()) return;
        const bool large = bytes.size() >= buffer_.size();
        const std::span<std::byte> into = large ? bytes : buffer_;
        if (!tick) tick = timed_ticks(waiting);
        const std::size_t count = receive_some(into, tick);
        if (large)
            bytes = bytes.subspan(count);
        else
            unread_ = into.first(count);
    }
}

}  // namespace cwsearch
