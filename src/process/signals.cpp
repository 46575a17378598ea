#include "process/process.hpp"

#include <atomic>
#include <csignal>

namespace cwsearch {

namespace {

std::atomic<bool> signalled = false;

}  // namespace

void catch_stop_signals() {
    struct sigaction action {};
    action.sa_handler = [](int) { signalled = true; };
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXCPU}) {
        struct sigaction before {};
        ::sigaction(signal, &action, &before);
        // As under nohup.
        if (signal == SIGHUP && before.sa_handler == SIG_IGN) ::sigaction(signal, &before, nullptr);
    }
    // A log's reader that goes away, like a file that grows too large, must not end a search unsaved.
    for (const int signal : {SIGXFSZ, SIGPIPE}) std::signal(signal, SIG_IGN);
}

bool stop_signalled() { return signalled; }

}  // namespace cwsearch
