#include "platform/last_line.hpp"
#include "platform/process.hpp"
#include "platform/windows/spawn.hpp"

#include <fmt/format.h>

#include <cwchar>
#include <mutex>
#include <random>
#include <set>

namespace cwsearch {

using namespace windows;

namespace {

struct Children {
    std::mutex mutex;
    std::set<HANDLE> running;
    double ended_seconds = 0;
};

Children& children() {
    static Children all;
    return all;
}

double cpu_seconds_of(HANDLE process) {
    FILETIME created{}, ended{}, system{}, user{};
    ::GetProcessTimes(process, &created, &ended, &system, &user);
    return 1e-7 * static_cast<double>(joined(system.dwHighDateTime, system.dwLowDateTime) +
                                      joined(user.dwHighDateTime, user.dwLowDateTime));
}

/// One that is stuck in a driver may not end, even when killed.
constexpr DWORD milliseconds_to_end = 1000;

void kill_child(HANDLE process) {
    ::TerminateProcess(process, 1);
    ::WaitForSingleObject(process, milliseconds_to_end);
}

/// An anonymous pipe goes only one way, and cannot be waited on for a limited time.
std::pair<File, File> make_two_way_pipe() {
    const std::wstring name =
        utf16(fmt::format(R"(\\.\pipe\cwsearch-{}-{:08x})", ::GetCurrentProcessId(), std::random_device()()));
    constexpr DWORD pipe_bytes = 1 << 20;
    File near_end = owned(::CreateNamedPipeW(name.c_str(),
                                             PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                             PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes, pipe_bytes, 0, nullptr));
    return {std::move(near_end), owned(::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                                     OPEN_EXISTING, FILE_FLAG_OVERLAPPED, nullptr))};
}

}  // namespace

ChildProcess::ChildProcess(const std::filesystem::path& program) {
    File process;
    try {
        auto [near_end, far_end] = make_two_way_pipe();
        channel_.stream_ = std::move(near_end);
        const File memory = owned(
            ::CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, 2 * Channel::box_bytes, nullptr));
        channel_.share(memory, true);
        output_ = make_output_file();
        process = spawn({.program = program,
                         .arguments = {fmt::format("--parent={},{}", far_end.handle(), memory.handle())},
                         .handles = {handle_of(output_), handle_of(far_end), handle_of(memory)}});
    } catch (const std::system_error& error) {
        throw ChannelBroken(fmt::format("cannot start '{}': {}", program.string(), error.code().message()));
    }
    const std::lock_guard lock(children().mutex);
    children().running.insert(handle_of(process));
    id_ = process.release();
}

ChildProcess::~ChildProcess() {
    if (id_ == 0) return;
    const File process(id_);
    kill_child(handle_of(process));
    forget();
}

void ChildProcess::forget() const {
    const auto process = reinterpret_cast<HANDLE>(id_);
    const std::lock_guard lock(children().mutex);
    children().running.erase(process);
    children().ended_seconds += cpu_seconds_of(process);
}

ChildProcess::Ending ChildProcess::end() {
    forget();
    const File process(std::exchange(id_, 0));
    if (::WaitForSingleObject(handle_of(process), milliseconds_to_end) != WAIT_OBJECT_0) kill_child(handle_of(process));
    DWORD code = 0;
    ::GetExitCodeProcess(handle_of(process), &code);
    if (code == STATUS_DLL_NOT_FOUND || code == STATUS_ENTRYPOINT_NOT_FOUND)
        return {"did not start", "a library that comes with the GPU's driver is missing or too old", true};
    return {is_crash(code) ? fmt::format("crashed with exception {:#x}", code)
                           : fmt::format("ended with status {}", code),
            last_line_in(output_), false};
}

bool Channel::attach_to_parent() {
    const wchar_t* const option = std::wcsstr(::GetCommandLineW(), L"\"--parent=");
    long long pipe = 0, memory = 0;
    if (option == nullptr || std::swscanf(option, L"\"--parent=%lld,%lld", &pipe, &memory) != 2) return false;
    stream_ = File(pipe);
    // A driver's own children must not keep the channel open.
    ::SetHandleInformation(handle_of(stream_), HANDLE_FLAG_INHERIT, 0);
    share(File(memory), false);
    return true;
}

double child_cpu_seconds() {
    const std::lock_guard lock(children().mutex);
    double seconds = children().ended_seconds;
    for (const HANDLE process : children().running) seconds += cpu_seconds_of(process);
    return seconds;
}

/// Sleep() would wait for the system's next tick, up to 16 ms away.
void sleep_briefly(double seconds) {
    constexpr DWORD high_resolution = 2;
    thread_local const File timer(
        reinterpret_cast<File::Handle>(::CreateWaitableTimerExW(nullptr, nullptr, high_resolution, TIMER_ALL_ACCESS)));
    const LARGE_INTEGER due{.QuadPart = -static_cast<std::int64_t>(seconds * 1e7)};
    if (::SetWaitableTimer(handle_of(timer), &due, 0, nullptr, nullptr, FALSE))
        ::WaitForSingleObject(handle_of(timer), INFINITE);
    else
        ::Sleep(1);
}

double own_cpu_seconds() { return cpu_seconds_of(::GetCurrentProcess()); }

}  // namespace cwsearch
