// Any bytes are either refused as bad input, or give a snapshot that survives encoding unchanged.
#include "checkpoint/snapshot.hpp"
#include "cwsearch/error.hpp"
#include "support/crc64.hpp"

#include <cstdlib>
#include <optional>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    const std::string bytes(reinterpret_cast<const char*>(data), size);
    // A changed file seldom passes its checksum, so a second try has the right one in its last eight bytes.
    std::string sealed = bytes.substr(0, size - std::min<std::size_t>(size, 8));
    const std::uint64_t checksum = crc64(std::as_bytes(std::span(sealed)));
    sealed.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
    for (const std::string& input : {bytes, sealed}) {
        std::optional<Snapshot> snapshot;
        try {
            snapshot = decode_snapshot(input);
        } catch (const Error& error) {
            if (error.code() != ExitCode::input) throw;
            continue;
        }
        const std::string again = encode(*snapshot);
        if (encode(decode_snapshot(again)) != again) std::abort();
    }
    return 0;
}
