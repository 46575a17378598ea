#include "platform/process.hpp"

#include "support/stopwatch.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

/// Repeats `transfer(milliseconds)` until it has moved some bytes, and returns how many.
template <class Transfer>
std::size_t transfer_some(const Transfer& transfer, const Channel::Waiting& waiting, double& seconds) {
    constexpr int tick_milliseconds = 100;
    for (;;) {
        const Stopwatch clock;
        if (const std::size_t count = transfer(waiting ? tick_milliseconds : -1); count > 0) return count;
        if (!waiting) continue;
        seconds += std::min(clock.seconds(), 2 * tick_milliseconds / 1e3);
        waiting(seconds);
    }
}

}  // namespace

void Channel::send(std::span<const std::byte> bytes, const Waiting& waiting) const {
    const auto transfer = [&](int milliseconds) { return send_some(bytes, milliseconds); };
    for (double seconds = 0; !bytes.empty();) bytes = bytes.subspan(transfer_some(transfer, waiting, seconds));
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
        const std::size_t count =
            transfer_some([&](int milliseconds) { return receive_some(into, milliseconds); }, waiting, seconds);
        if (large)
            bytes = bytes.subspan(count);
        else
            unread_ = into.first(count);
    }
}

}  // namespace cwsearch
