#include "support/crc64.hpp"

#include <isa-l/crc64.h>

namespace cwsearch {

std::uint64_t crc64(std::span<const std::byte> bytes, std::uint64_t previous) {
    return crc64_iso_refl(previous, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace cwsearch
