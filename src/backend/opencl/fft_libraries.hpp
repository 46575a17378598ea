#pragma once

#include "backend/opencl/api.hpp"

namespace cwsearch::opencl {

/// The session must outlive the plan.
std::unique_ptr<DeviceFft> plan_vkfft(const Session& session, int length, int batch);
std::unique_ptr<DeviceFft> plan_clfft(const Session& session, int length, int batch);

}  // namespace cwsearch::opencl
