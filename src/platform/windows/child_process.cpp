#include "platform/process.hpp"
#include "platform/unique_name.hpp"
#include "platform/windows/system_call.hpp"

#include <fmt/format.h>

#include <cwchar>

namespace cwsearch {

using namespace windows;

namespace {

/// An anonymous pipe goes only one way, and cannot be waited on for a limited time.
std::pair<File, File> make_two_way_pipe() {
    const std::wstring name = utf16(R"(\\.\pipe\)" + unique_name());
    constexpr DWORD pipe_bytes = 1 << 20;
    File near_end = owned(::CreateNamedPipeW(name.c_str(),
                                             PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                             PIPE_REJECT_REMOTE_CLIENTS, 1, pipe_bytes, pipe_bytes, 0, nullptr));
    return {std::move(near_end), owned(::CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                                     OPEN_EXISTING, FILE_FLAG_OVERLAPPED, nullptr))};
}

}  // namespace

void ChildProcess::start(const std::filesystem::path& program) {
    auto [near_end, far_end] = make_two_way_pipe();
    channel_.stream_ = std::move(near_end);
    const File memory =
        owned(::CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, 2 * Channel::box_bytes, nullptr));
    channel_.share(memory, true);
    process_.emplace(
        Subprocess::Command{.program = program,
                            .arguments = {fmt::format("--parent={},{}", far_end.handle(), memory.handle())},
                            .inherited = {far_end.handle(), memory.handle()}});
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

}  // namespace cwsearch
