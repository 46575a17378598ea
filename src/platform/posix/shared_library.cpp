#include "platform/shared_library.hpp"

#include "platform/environment.hpp"

#include <dlfcn.h>

#include <fstream>

namespace cwsearch {

SharedLibrary::SharedLibrary(const Names& names) : handle_(::dlopen(names.posix.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) obstacle_ = ::dlerror();
}

void* SharedLibrary::address(const char* name) const { return handle_ != nullptr ? ::dlsym(handle_, name) : nullptr; }

std::vector<std::string> registered_opencl_drivers() {
    // The variable names a folder of .icd files, one such file, or a library.
    const std::filesystem::path folder = environment_variable("OPENCL_VENDOR_PATH").value_or("/etc/OpenCL/vendors");
    const std::string given = environment_variable("OCL_ICD_VENDORS").value_or("");
    const std::filesystem::path place = given.empty() ? folder : std::filesystem::path(given);
    std::error_code ignored;
    std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(place, ignored), {});
    if (place.extension() == ".icd")
        files = {exists(place, ignored) ? place : folder / place};
    else if (is_regular_file(place, ignored))
        return {given};
    std::vector<std::string> libraries;
    for (const std::filesystem::path& file : files)
        if (std::string line; file.extension() == ".icd" && std::getline(std::ifstream(file), line))
            libraries.push_back(line);
    return libraries;
}

}  // namespace cwsearch
