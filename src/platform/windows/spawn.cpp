#include "platform/windows/spawn.hpp"

#include "platform/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <random>

namespace cwsearch::windows {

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

}  // namespace

File spawn(const Spawn& request) {
    static const File job = make_job();
    // The child inherits this, and then waits in no dialog box if it lacks a library or crashes.
    ::SetErrorMode(::GetErrorMode() | SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);

    SIZE_T bytes = 0;
    ::InitializeProcThreadAttributeList(nullptr, 2, 0, &bytes);
    std::vector<std::byte> space(bytes);
    STARTUPINFOEXW start{.StartupInfo = {.cb = sizeof start,
                                         .dwFlags = STARTF_USESTDHANDLES,
                                         .hStdOutput = request.handles.front(),
                                         .hStdError = request.handles.front()},
                         .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(space.data())};
    require(::InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &bytes));
    const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&::DeleteProcThreadAttributeList)> release(
        start.lpAttributeList, ::DeleteProcThreadAttributeList);
    const auto attach = [&](DWORD_PTR attribute, std::vector<HANDLE>& handles) {
        require(::UpdateProcThreadAttribute(start.lpAttributeList, 0, attribute, handles.data(),
                                            handles.size() * sizeof(HANDLE), nullptr, nullptr));
    };
    std::vector<HANDLE> inherited = request.handles, jobs{handle_of(job)};
    for (const HANDLE handle : inherited)
        require(::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT));
    attach(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited);
    // The child is in the job from its first moment. MinGW 10 has no name for this attribute.
    constexpr DWORD_PTR job_list = 0x2000D;
    attach(job_list, jobs);

    std::string line = '"' + request.program.string() + '"';
    for (const std::string& argument : request.arguments) line += ' ' + quoted_argument(argument);
    PROCESS_INFORMATION child{};
    require(::CreateProcessW(request.program.c_str(), utf16(line).data(), nullptr, nullptr, TRUE,
                             EXTENDED_STARTUPINFO_PRESENT | DETACHED_PROCESS, nullptr,
                             request.folder.empty() ? nullptr : request.folder.c_str(), &start.StartupInfo, &child));
    ::CloseHandle(child.hThread);
    return owned(child.hProcess);
}

File make_output_file() {
    const std::filesystem::path name =
        temporary_files_folder() /
        fmt::format("cwsearch-{}-{:08x}.log", ::GetCurrentProcessId(), std::random_device()());
    const HANDLE file = open_shared(name, GENERIC_READ | FILE_APPEND_DATA, CREATE_NEW,
                                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
    // Its words are not worth a GPU.
    return owned(file != INVALID_HANDLE_VALUE ? file : open_shared("NUL", GENERIC_READ | GENERIC_WRITE));
}

}  // namespace cwsearch::windows
