#include "platform/process.hpp"

#include <algorithm>
#include <cstdio>

namespace cwsearch {

std::string printed_during(const std::function<void()>& action) {
    constexpr std::uint64_t most_bytes = 1 << 20;
    // The parent made it a file that can be read too.
    const File output = File::open_stream("/dev/stdout");
    std::fflush(stdout);
    const std::uint64_t start = output.stamp().bytes;
    action();
    std::fflush(stdout);
    std::string text(std::min(output.stamp().bytes - start, most_bytes), 0);
    if (!text.empty()) text.resize(output.read_at(start, std::as_writable_bytes(std::span(text))));
    return text;
}

}  // namespace cwsearch
