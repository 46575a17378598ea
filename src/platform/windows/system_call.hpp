#pragma once

#include "platform/file.hpp"

#undef NOMINMAX
#define NOMINMAX
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <string>
#include <system_error>

namespace cwsearch::windows {

/// As an errno where one fits, so that messages read as on other systems.
inline std::error_code last_error() {
    const std::error_code error(static_cast<int>(::GetLastError()), std::system_category());
    const std::error_condition portable = error.default_error_condition();
    return {portable.value(), portable.category()};
}

inline void require(BOOL succeeded) {
    if (succeeded == FALSE) throw std::system_error(last_error());
}

inline HANDLE handle_of(const File& file) { return reinterpret_cast<HANDLE>(file.handle()); }

/// Takes over the handle of any kind of object, from a call that gives null or INVALID_HANDLE_VALUE when it fails.
inline File owned(HANDLE handle) {
    require(handle != nullptr && handle != INVALID_HANDLE_VALUE);
    return File(reinterpret_cast<File::Handle>(handle));
}

/// Others may go on reading, writing and renaming the file, as on POSIX.
inline HANDLE open_shared(const std::filesystem::path& path, DWORD access, DWORD creation = OPEN_EXISTING,
                          DWORD flags = 0, SECURITY_ATTRIBUTES* security = nullptr) {
    return ::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, security,
                         creation, flags, nullptr);
}

inline std::uint64_t joined(DWORD high, DWORD low) { return std::uint64_t{high} << 32 | low; }

/// The text that `fill(buffer, size)` writes and counts, or nothing if it fails.
template <class Fill> std::wstring text_from(const Fill& fill) {
    constexpr DWORD longest = 32768;  // Of a path or an environment variable
    std::wstring text(longest, 0);
    const DWORD count = fill(text.data(), longest);
    return text.substr(0, count < longest ? count : 0);
}

inline std::wstring utf16(const std::string& text) { return std::filesystem::path(text).native(); }
inline std::string utf8(const std::wstring& text) { return std::filesystem::path(text).string(); }

}  // namespace cwsearch::windows
