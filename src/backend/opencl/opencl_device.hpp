#pragma once

#include "backend/opencl/api.hpp"

namespace cwsearch::opencl {

std::unique_ptr<Device> open_device(cl_device_id id, const DeviceOptions& options,
                                    std::function<void(const std::string&)> log);

}  // namespace cwsearch::opencl
