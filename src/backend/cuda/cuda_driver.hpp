#pragma once

#include "backend/gpu/device.hpp"

namespace cwsearch {

std::unique_ptr<Driver> make_cuda_driver();

/// The address by which the CUDA runtime knows a kernel.
const void* cuda_kernel(Kernel kernel);

}  // namespace cwsearch
