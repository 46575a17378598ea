#include "platform/process.hpp"

#include "cwsearch/error.hpp"
#include "platform/stop_state.hpp"

#include <unistd.h>

#include <csignal>

namespace cwsearch {

namespace {

void on_stop_signal(int /*signal*/) {
    if (stop_state.note_signal()) ::alarm(StopState::seconds_to_stop);
}

void on_stop_deadline(int /*signal*/) {
    if (stop_state.extend_deadline()) {
        ::alarm(StopState::seconds_to_stop);
        return;
    }
    // No message is written, since standard error may be the very pipe that blocks.
    ::_exit(static_cast<int>(ExitCode::interrupted));
}

/// Returns the handler before.
auto handle_signal(int signal, void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    struct sigaction before {};
    ::sigaction(signal, &action, &before);
    return before.sa_handler;
}

}  // namespace

void catch_stop_signals() {
    if (stop_state.has_deadline)
        handle_signal(SIGALRM, [](int signal) {
            if (stop_state.signalled) return on_stop_deadline(signal);
            std::signal(signal, SIG_DFL);
            std::raise(signal);
        });
    for (const int signal : {SIGINT, SIGTERM, SIGXCPU}) handle_signal(signal, on_stop_signal);
    // As under nohup.
    if (handle_signal(SIGHUP, on_stop_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
    // A log's reader that goes away, like a file that grows too large, must not end a search unsaved.
    for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
}

}  // namespace cwsearch
