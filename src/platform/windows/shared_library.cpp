#include "platform/shared_library.hpp"

#include "platform/windows/system_call.hpp"

namespace cwsearch {

using namespace windows;

/// A bare name is looked for only in the system's folder, so that no file in the working folder can pose as it.
SharedLibrary::SharedLibrary(const Names& names) {
    const std::filesystem::path file = names.windows;
    handle_ =
        ::LoadLibraryExW(file.c_str(), nullptr,
                         LOAD_LIBRARY_SEARCH_SYSTEM32 | (file.is_absolute() ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0));
    if (handle_ == nullptr) obstacle_ = last_error().message();
}

void* SharedLibrary::address(const char* name) const {
    if (handle_ == nullptr) return nullptr;
    return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name));
}

/// Not those that register with their display adapter instead.
std::vector<std::string> registered_opencl_drivers() {
    HKEY key = nullptr;
    if (::RegOpenKeyExW(HKEY_LOCAL_MACHINE, LR"(SOFTWARE\Khronos\OpenCL\Vendors)", 0, KEY_READ, &key) != ERROR_SUCCESS)
        return {};
    std::vector<std::string> libraries;
    for (DWORD index = 0;; ++index) {
        const std::wstring name = text_from([&](wchar_t* buffer, DWORD size) {
            return ::RegEnumValueW(key, index, buffer, &size, nullptr, nullptr, nullptr, nullptr) == ERROR_SUCCESS
                       ? size
                       : 0;
        });
        if (name.empty()) break;
        libraries.push_back(utf8(name));
    }
    ::RegCloseKey(key);
    return libraries;
}

}  // namespace cwsearch
