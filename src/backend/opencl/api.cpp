#include "backend/opencl/api.hpp"

#include <fmt/format.h>

namespace cwsearch::opencl {

namespace {

std::string status_name(cl_int status) {
#define CW_NAME(name)                                                                                                  \
    case name:                                                                                                         \
        return #name;
    switch (status) {
        CW_NAME(CL_DEVICE_NOT_AVAILABLE)
        CW_NAME(CL_COMPILER_NOT_AVAILABLE)
        CW_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
        CW_NAME(CL_OUT_OF_RESOURCES)
        CW_NAME(CL_OUT_OF_HOST_MEMORY)
        CW_NAME(CL_BUILD_PROGRAM_FAILURE)
        CW_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        CW_NAME(CL_INVALID_VALUE)
        CW_NAME(CL_INVALID_DEVICE)
        CW_NAME(CL_INVALID_CONTEXT)
        CW_NAME(CL_INVALID_COMMAND_QUEUE)
        CW_NAME(CL_INVALID_PROGRAM)
        CW_NAME(CL_INVALID_WORK_GROUP_SIZE)
        CW_NAME(CL_INVALID_BUFFER_SIZE)
    default:
        return fmt::format("OpenCL error {}", status);
    }
#undef CW_NAME
}

}  // namespace

void check(cl_int status, std::string_view action) {
    if (status == CL_SUCCESS) return;
    // Drivers differ in how they say that memory ran out, and some say so only when a buffer is first used.
    const bool memory =
        status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
    throw DeviceFailure(fmt::format("{} failed: {}", action, status_name(status)),
                        memory ? DeviceFailure::Kind::out_of_memory : DeviceFailure::Kind::fault);
}

bool has_extension(cl_device_id device, std::string_view name) {
    return device_value<std::string>(device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

bool is_from_mesa(cl_device_id device) {
    const auto name = query<std::string>(clGetPlatformInfo, device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                                         CL_PLATFORM_NAME);
    return name == "Clover" || name == "rusticl" || name == "OpenCLOn12";
}

Session::Session(cl_device_id id) : device(id), profiles(!is_from_mesa(id)) {
    const std::array<cl_context_properties, 3> properties{
        CL_CONTEXT_PLATFORM,
        reinterpret_cast<cl_context_properties>(device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM)), 0};
    context = create("opening the device", clCreateContext, properties.data(), 1, &device, nullptr, nullptr);
    queue = create("opening the device", clCreateCommandQueue, context.get(), device,
                   profiles ? CL_QUEUE_PROFILING_ENABLE : 0);
}

}  // namespace cwsearch::opencl
