#include "platform/process.hpp"
#include "platform/windows/system_call.hpp"

#include <algorithm>

namespace cwsearch {

using namespace windows;

namespace {

/// Waits for the read or write that `start(state)` begins, and returns its count of bytes.
template <class Start> std::size_t complete(const File& pipe, const std::function<void()>& tick, const Start& start) {
    const File done = owned(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
    OVERLAPPED state{};
    state.hEvent = handle_of(done);
    DWORD count = 0;
    if (!start(&state)) {
        if (::GetLastError() != ERROR_IO_PENDING) throw ChannelBroken("closed");
        try {
            while (tick && ::WaitForSingleObject(state.hEvent, Channel::tick_milliseconds) == WAIT_TIMEOUT) tick();
        } catch (...) {
            // The system may use the buffer until the cancelling is through.
            ::CancelIoEx(handle_of(pipe), &state);
            ::GetOverlappedResult(handle_of(pipe), &state, &count, TRUE);
            throw;
        }
    }
    if (!::GetOverlappedResult(handle_of(pipe), &state, &count, TRUE)) throw ChannelBroken("closed");
    return count;
}

/// So that a long transfer which makes headway is not taken for a wait.
DWORD one_piece_of(std::size_t bytes) { return static_cast<DWORD>(std::min<std::size_t>(bytes, 1 << 20)); }

}  // namespace

Channel::~Channel() {
    if (!shared_.empty()) ::UnmapViewOfFile(shared_.data());
}

void Channel::share(const File& memory, bool in_parent) {
    in_parent_ = in_parent;
    void* address = ::MapViewOfFile(handle_of(memory), FILE_MAP_WRITE, 0, 0, 2 * box_bytes);
    if (address == nullptr) throw ChannelBroken(last_error().message());
    shared_ = {static_cast<std::byte*>(address), 2 * box_bytes};
}

std::size_t Channel::send_some(std::span<const std::byte> bytes, const Tick& tick) const {
    return complete(stream_, tick, [&](OVERLAPPED* state) {
        return ::WriteFile(handle_of(stream_), bytes.data(), one_piece_of(bytes.size()), nullptr, state);
    });
}

std::size_t Channel::receive_some(std::span<std::byte> bytes, const Tick& tick) const {
    return complete(stream_, tick, [&](OVERLAPPED* state) {
        return ::ReadFile(handle_of(stream_), bytes.data(), one_piece_of(bytes.size()), nullptr, state);
    });
}

}  // namespace cwsearch
