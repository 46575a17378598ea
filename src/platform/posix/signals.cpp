#include "platform/process.hpp"

#include "cwsearch/error.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace cwsearch {

namespace {

constexpr unsigned seconds_to_stop = 5;
constexpr unsigned seconds_to_save = 60;

std::atomic<bool> signalled = false;
std::atomic<bool> has_stop_deadline = false;
std::atomic<int> unsaved_works = 0;
std::atomic<unsigned> seconds_since_signal = 0;

void on_stop_signal(int /*signal*/) {
    if (!signalled.exchange(true) && has_stop_deadline) ::alarm(seconds_to_stop);
}

void on_stop_deadline(int /*signal*/) {
    if ((seconds_since_signal += seconds_to_stop) < seconds_to_save && unsaved_works > 0) {
        ::alarm(seconds_to_stop);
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
    if (has_stop_deadline)
        handle_signal(SIGALRM, [](int signal) {
            if (signalled) return on_stop_deadline(signal);
            std::signal(signal, SIG_DFL);
            std::raise(signal);
        });
    for (const int signal : {SIGINT, SIGTERM, SIGXCPU}) handle_signal(signal, on_stop_signal);
    // As under nohup.
    if (handle_signal(SIGHUP, on_stop_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
    // A log's reader that goes away, like a file that grows too large, must not end a search unsaved.
    for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
}

bool stop_signalled() { return signalled; }

void enforce_stop_signals() { has_stop_deadline = true; }

UnsavedWork::UnsavedWork() { ++unsaved_works; }
UnsavedWork::~UnsavedWork() { --unsaved_works; }

}  // namespace cwsearch
