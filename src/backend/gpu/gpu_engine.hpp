#pragma once

#include "backend/device_layout.hpp"
#include "backend/gpu/device.hpp"

namespace cwsearch {

/// The engine of both CUDA and OpenCL.
std::unique_ptr<Engine> make_gpu_engine(std::unique_ptr<Device> device, const Shape& shape, MemoryRequest memory,
                                        CancelCheck check_cancel);

}  // namespace cwsearch
