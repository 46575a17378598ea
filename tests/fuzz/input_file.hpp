#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace cwsearch::testing {

/// The name of a file in memory that holds these bytes until the next call.
inline std::string input_file(const std::uint8_t* data, std::size_t size) {
    static const int descriptor = ::memfd_create("input", 0);
    if (::ftruncate(descriptor, 0) != 0 || ::pwrite(descriptor, data, size, 0) != ssize_t(size)) std::abort();
    return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace cwsearch::testing
