#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace cwsearch {

/// CRC-64 with the ISO 3309 polynomial, reflected, inverted before and after (CRC-64/GO-ISO).
/// To continue a checksum, pass that of the bytes so far as `previous`.
std::uint64_t crc64(std::span<const std::byte> bytes, std::uint64_t previous = 0);

}  // namespace cwsearch
