#pragma once

#include "backend/gpu/kernel_list.hpp"

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cwsearch {

/// Some parcels for one kernel, laid out as kernels/parcels.h says. It needs no SFTs on the device.
struct ParcelJob {
    /// Of the input, and of the output. Every device allows buffers this large.
    static constexpr std::size_t most_bytes = std::size_t{8} << 20;

    Kernel kernel{};
    std::uint64_t groups = 0;
    std::uint64_t outputs = 0;  ///< Floats
    std::vector<std::byte> input;

    template <class Archive> void fields(Archive& archive) { archive(kernel, groups, outputs, input); }
};

}  // namespace cwsearch
