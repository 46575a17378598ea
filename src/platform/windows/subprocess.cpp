#include "platform/subprocess.hpp"

#include "platform/environment.hpp"
#include "platform/process.hpp"
#include "platform/unique_name.hpp"
#include "platform/windows/system_call.hpp"

#include <fmt/format.h>

#include <memory>

namespace cwsearch {

using namespace windows;

namespace {

/// As CommandLineToArgvW undoes it: backslashes are special only before a quote.
std::string quoted_argument(const std::string& word) {
    std::string text = "\"";
    std::size_t backslashes = 0;
    for (const char letter : word) {
        if (letter == '"') text.append(backslashes + 1, '\\');
        backslashes = letter == '\\' ? backslashes + 1 : 0;
        text += letter;
    }
    return text.append(backslashes, '\\') + '"';
}

/// Its handle closes when this process ends, however that comes about, and that kills its members.
File make_job() {
    File job = owned(::CreateJobObjectW(nullptr, nullptr));
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    require(::SetInformationJobObject(handle_of(job), JobObjectExtendedLimitInformation, &limits, sizeof limits));
    return job;
}

File make_output_file() {
    const HANDLE file =
        open_shared(temporary_files_folder() / (unique_name() + ".log"), GENERIC_READ | FILE_APPEND_DATA, CREATE_NEW,
                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
    // Its words are not worth a GPU.
    return owned(file != INVALID_HANDLE_VALUE ? file : open_shared("NUL", GENERIC_READ | GENERIC_WRITE));
}

double cpu_seconds_of(HANDLE process) {
    FILETIME created{}, ended{}, system{}, user{};
    ::GetProcessTimes(process, &created, &ended, &system, &user);
    return 1e-7 * static_cast<double>(joined(system.dwHighDateTime, system.dwLowDateTime) +
                                      joined(user.dwHighDateTime, user.dwLowDateTime));
}

HANDLE as_handle(std::intptr_t number) { return reinterpret_cast<HANDLE>(number); }

}  // namespace

Subprocess::Subprocess(const Command& command) : output_(make_output_file()) {
    static const File job = make_job();
    // The child inherits this, and then waits in no dialog box if it lacks a library or crashes.
    ::SetErrorMode(::GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);

    SIZE_T bytes = 0;
    ::InitializeProcThreadAttributeList(nullptr, 2, 0, &bytes);
    std::vector<std::byte> space(bytes);
    STARTUPINFOEXW start{.StartupInfo = {.cb = sizeof start,
                                         .dwFlags = STARTF_USESTDHANDLES,
                                         .hStdOutput = handle_of(output_),
                                         .hStdError = handle_of(output_)},
                         .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(space.data())};
    require(::InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &bytes));
    const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&::DeleteProcThreadAttributeList)> release(
        start.lpAttributeList, ::DeleteProcThreadAttributeList);
    const auto attach = [&](DWORD_PTR attribute, std::vector<HANDLE>& handles) {
        require(::UpdateProcThreadAttribute(start.lpAttributeList, 0, attribute, handles.data(),
                                            handles.size() * sizeof(HANDLE), nullptr, nullptr));
    };
    std::vector<HANDLE> inherited{handle_of(output_)}, jobs{handle_of(job)};
    for (const File::Handle handle : command.inherited) inherited.push_back(as_handle(handle));
    for (const HANDLE handle : inherited)
        require(::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
    attach(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited);
    // The child is in the job from its first moment. MinGW 10 has no name for this attribute.
    constexpr DWORD_PTR job_list = 0x2000D;
    attach(job_list, jobs);

    std::string line = '"' + command.program.string() + '"';
    for (const std::string& argument : command.arguments) line += ' ' + quoted_argument(argument);
    PROCESS_INFORMATION child{};
    require(::CreateProcessW(command.program.c_str(), utf16(line).data(), nullptr, nullptr, TRUE,
                             EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, nullptr,
                             command.folder.empty() ? nullptr : command.folder.c_str(), &start.StartupInfo, &child));
    ::CloseHandle(child.hThread);
    id_ = owned(child.hProcess).release();
}

std::optional<Subprocess::Ending> Subprocess::wait(double seconds) {
    if (::WaitForSingleObject(as_handle(id_), static_cast<DWORD>(1000 * seconds)) == WAIT_TIMEOUT) return std::nullopt;
    const File process(std::exchange(id_, 0));
    DWORD code = 0;
    ::GetExitCodeProcess(handle_of(process), &code);
    if (code == STATUS_DLL_NOT_FOUND || code == STATUS_ENTRYPOINT_NOT_FOUND)
        return Ending{.how = "did not start",
                      .last_line = "a library that comes with the GPU's driver is missing or too old",
                      .lacks_library = true};
    constexpr DWORD least_exception = 0x8000'0000;
    return code >= least_exception ? crashed_with(fmt::format("exception {:#x}", code)) : ended_with(code);
}

void Subprocess::kill() const { ::TerminateProcess(as_handle(id_), 1); }

double Subprocess::cpu_seconds() const { return cpu_seconds_of(as_handle(id_)); }

double own_cpu_seconds() { return cpu_seconds_of(::GetCurrentProcess()); }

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

}  // namespace cwsearch
