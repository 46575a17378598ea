#pragma once

#include "platform/file.hpp"

#include <cerrno>
#include <system_error>

namespace cwsearch::posix {

/// Passes on the result of a call that gives -1 and sets errno when it fails.
template <class Result> Result checked(Result result) {
    if (result < 0) throw std::system_error(errno, std::generic_category());
    return result;
}

inline int descriptor(const File& file) { return static_cast<int>(file.handle()); }

}  // namespace cwsearch::posix
