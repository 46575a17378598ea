#include "platform/environment.hpp"

#include "platform/windows/system_call.hpp"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

#include <cstdio>
#include <cstdlib>

namespace cwsearch {

using namespace windows;

const char* const folder_list_separator = ";";
const char* const program_suffix = ".exe";

std::vector<std::string> start_program(int /*count*/, char** /*words*/) {
    for (std::FILE* stream : {stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
    // The console outlives this program, and gets its own code page back.
    static const UINT code_page = ::GetConsoleOutputCP();
    ::SetConsoleOutputCP(CP_UTF8);
    std::atexit([] { ::SetConsoleOutputCP(code_page); });

    int count = 0;
    wchar_t** const words = ::CommandLineToArgvW(::GetCommandLineW(), &count);
    std::vector<std::string> arguments;
    for (int index = 1; index < count; ++index) arguments.push_back(utf8(words[index]));
    ::LocalFree(words);
    return arguments;
}

std::optional<std::string> environment_variable(const std::string& name) {
    const std::wstring wide = utf16(name);
    if (::GetEnvironmentVariableW(wide.c_str(), nullptr, 0) == 0) return std::nullopt;
    return utf8(
        text_from([&](wchar_t* buffer, DWORD size) { return ::GetEnvironmentVariableW(wide.c_str(), buffer, size); }));
}

void set_environment_variable(const std::string& name, const std::string& value) {
    ::SetEnvironmentVariableW(utf16(name).c_str(), utf16(value).c_str());
}

std::filesystem::path user_cache_folder() {
    std::filesystem::path given = environment_variable("XDG_CACHE_HOME").value_or("");
    if (given.has_root_directory()) return given;
    return environment_variable("LOCALAPPDATA").value_or("");
}

std::filesystem::path temporary_files_folder() {
    const std::string given = environment_variable("TMPDIR").value_or("");
    if (!given.empty()) return given;
    return text_from([](wchar_t* buffer, DWORD size) { return ::GetTempPathW(size, buffer); });
}

void prefer_libraries_in(const std::filesystem::path& folder) {
    set_environment_variable("PATH", folder.string() + ";" + environment_variable("PATH").value_or(""));
}

}  // namespace cwsearch
