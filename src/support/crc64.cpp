#include "support/crc64.hpp"

#include <isa-l/crc64.h>

namespace cwsearch {

std::uint64_t crc64(std::span<const std::byte> bytes, std::uint64_t previous) {
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
#ifdef __x86_64__
    // ISA-L takes PCLMUL for granted wherever there is SSE4.2. Nehalem, and virtual machines that pose as it, lack it.
    if (!__builtin_cpu_supports("pclmul")) return crc64_iso_refl_base(previous, first, bytes.size());
#endif
    return crc64_iso_refl(previous, first, bytes.size());
}

}  // namespace cwsearch
