#include "cwsearch/error.hpp"
#include "platform/process.hpp"
#include "platform/stop_state.hpp"
#include "platform/windows/system_call.hpp"

namespace cwsearch {

namespace {

/// Windows runs it in a new thread.
BOOL WINAPI on_console_event(DWORD event) {
    // A service gets this whenever any user logs off.
    if (event == CTRL_LOGOFF_EVENT) return TRUE;
    if (stop_state.note_signal()) {
        do ::Sleep(1000 * StopState::seconds_to_stop);
        while (stop_state.extend_deadline());
        ::TerminateProcess(::GetCurrentProcess(), static_cast<UINT>(ExitCode::interrupted));
    }
    // After any other event Windows ends the process as soon as this returns, or else after 5 s.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
    return TRUE;
}

}  // namespace

void catch_stop_signals() { ::SetConsoleCtrlHandler(on_console_event, TRUE); }

}  // namespace cwsearch
