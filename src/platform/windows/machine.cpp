#include "platform/machine.hpp"

#include "platform/process.hpp"
#include "platform/process_id.hpp"
#include "platform/windows/system_call.hpp"
#include "support/text.hpp"

#include <psapi.h>

#include <algorithm>
#include <bit>

namespace cwsearch {

using namespace windows;

namespace {

std::string registry_text(const wchar_t* key, const wchar_t* name) {
    std::array<wchar_t, 256> text{};
    DWORD bytes = sizeof text;
    if (::RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_SZ, nullptr, text.data(), &bytes) != ERROR_SUCCESS)
        return "unknown";
    return std::string(trim(utf8(text.data())));
}

PROCESS_MEMORY_COUNTERS own_memory() {
    PROCESS_MEMORY_COUNTERS counters{};
    ::GetProcessMemoryInfo(::GetCurrentProcess(), &counters, sizeof counters);
    return counters;
}

std::filesystem::path path_of_module(HMODULE module) {
    return text_from([&](wchar_t* buffer, DWORD size) { return ::GetModuleFileNameW(module, buffer, size); });
}

}  // namespace

/// Within one processor group, of up to 64.
unsigned available_cores() {
    DWORD_PTR own = 0, all = 0;
    ::GetProcessAffinityMask(::GetCurrentProcess(), &own, &all);
    return own != 0 ? std::popcount(own) : std::max<unsigned>(::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

std::uint64_t physical_memory_bytes() {
    MEMORYSTATUSEX memory{.dwLength = sizeof memory};
    ::GlobalMemoryStatusEx(&memory);
    return memory.ullTotalPhys;
}

MachineNames machine_names() {
    const wchar_t* processor = LR"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)";
    return {registry_text(processor, L"ProcessorNameString"), registry_text(processor, L"VendorIdentifier"),
            "Windows build " + registry_text(LR"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)", L"CurrentBuild")};
}

/// Windows shows them only to drivers.
std::vector<EnergyCounter> package_energy_counters() { return {}; }

std::uint64_t resident_bytes() { return own_memory().WorkingSetSize; }
std::uint64_t peak_resident_bytes() { return own_memory().PeakWorkingSetSize; }

std::int64_t process_id() { return static_cast<std::int64_t>(::GetCurrentProcessId()); }

std::filesystem::path executable_path() { return path_of_module(nullptr); }

std::filesystem::path module_path() {
    HMODULE module = nullptr;
    ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                         reinterpret_cast<const wchar_t*>(module_path), &module);
    return path_of_module(module);
}

/// A terminal is a console that follows escape sequences, which it does only on request.
bool errors_go_to_terminal() {
    const HANDLE errors = ::GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode = 0;
    return ::GetConsoleMode(errors, &mode) && ::SetConsoleMode(errors, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

}  // namespace cwsearch
