#pragma once

#include "backend/engine.hpp"

#include <cuda_runtime_api.h>
#include <fmt/format.h>

namespace cwsearch {

inline void check(cudaError_t status, std::string_view action) {
    using Kind = DeviceFailure::Kind;
    if (status != cudaSuccess)
        throw DeviceFailure(fmt::format("{} failed: {}", action, cudaGetErrorString(status)),
                            status == cudaErrorMemoryAllocation ? Kind::out_of_memory
                            : status == cudaErrorNoDevice       ? Kind::absent
                                                                : Kind::fault);
}

}  // namespace cwsearch
