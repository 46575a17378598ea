#pragma once

#include "backend/gpu/device.hpp"

namespace cwsearch {

std::unique_ptr<Driver> make_opencl_driver();

}  // namespace cwsearch
