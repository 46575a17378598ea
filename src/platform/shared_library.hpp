#pragma once

#include <string>
#include <vector>

namespace cwsearch {

/// A library that is loaded at run time, and stays until the process ends.
class SharedLibrary {
public:
    /// The file's name on each kind of system.
    struct Names {
        std::string posix;
        std::string windows;
    };
    explicit SharedLibrary(const Names& names);

    /// Why it did not load. Empty if it did.
    const std::string& obstacle() const { return obstacle_; }

    /// Null if the library or the function is missing.
    template <class Function> Function* function(const char* name) const {
        return reinterpret_cast<Function*>(address(name));
    }

private:
    void* address(const char* name) const;

    void* handle_;
    std::string obstacle_;
};

/// The libraries that OpenCL's loader is told to load.
std::vector<std::string> registered_opencl_drivers();

}  // namespace cwsearch
