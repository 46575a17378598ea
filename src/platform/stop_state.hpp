#pragma once

#include <atomic>

namespace cwsearch {

/// What each system's handlers of stop signals share. It takes no lock, so they may use it.
struct StopState {
    static constexpr unsigned seconds_to_stop = 5;
    static constexpr unsigned seconds_to_save = 60;

    /// Returns whether this signal starts the deadline.
    bool note_signal() { return !signalled.exchange(true) && has_deadline; }
    /// Call it at the deadline. Returns whether the process gets as long again.
    bool extend_deadline() { return (seconds_since_signal += seconds_to_stop) < seconds_to_save && unsaved_works > 0; }

    std::atomic<bool> signalled = false;
    std::atomic<bool> has_deadline = false;
    std::atomic<int> unsaved_works = 0;
    std::atomic<unsigned> seconds_since_signal = 0;
};

extern StopState stop_state;

}  // namespace cwsearch
