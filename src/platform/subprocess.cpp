#include "platform/subprocess.hpp"

#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace cwsearch {

namespace {

/// One that is stuck in a driver may not end, even when killed.
constexpr double seconds_to_die = 1;

std::string last_line_in(const File& output) {
    std::array<char, 300> tail{};
    const std::uint64_t bytes = output.stamp().bytes;
    const std::uint64_t start = bytes - std::min<std::uint64_t>(bytes, tail.size());
    const std::string_view said = trim({tail.data(), output.read_at(start, std::as_writable_bytes(std::span(tail)))});
    return printable(said.substr(said.rfind('\n') + 1));
}

}  // namespace

Subprocess::~Subprocess() {
    try {
        if (id_ != 0) end(0);
    } catch (const std::exception&) {
        // Only its last line could not be read.
    }
}

Subprocess::Ending Subprocess::end(double seconds) {
    if (std::optional<Ending> ending = wait(seconds)) return *ending;
    kill();
    return wait(seconds_to_die).value_or(Ending{.how = "did not end"});
}

Subprocess::Ending Subprocess::ended_with(unsigned status) const {
    return {.how = fmt::format("ended with status {}", status),
            .last_line = last_line_in(output_),
            .succeeded = status == 0};
}

Subprocess::Ending Subprocess::crashed_with(const std::string& cause) const {
    return {.how = "crashed with " + cause, .last_line = last_line_in(output_), .crashed = true};
}

}  // namespace cwsearch
