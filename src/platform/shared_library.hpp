#pragma once

namespace cwsearch {

/// A library that is loaded at run time, and stays until the process ends.
class SharedLibrary {
public:
    /// The file's name on each kind of system.
    struct Names {
        const char* posix;
        const char* windows;
    };
    explicit SharedLibrary(Names names);

    /// Null if the library or the function is missing.
    template <class Function> Function* function(const char* name) const {
        return reinterpret_cast<Function*>(address(name));
    }

private:
    void* address(const char* name) const;

    void* handle_;
};

}  // namespace cwsearch
