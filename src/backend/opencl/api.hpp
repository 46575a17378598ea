// OpenCL 1.2 with owning handles, and errors as DeviceFailure.
#pragma once

#include "backend/gpu/device.hpp"

#include <CL/cl.h>

#include <string_view>

namespace cwsearch::opencl {

struct Release {
    void operator()(cl_context handle) const { clReleaseContext(handle); }
    void operator()(cl_command_queue handle) const { clReleaseCommandQueue(handle); }
    void operator()(cl_mem handle) const { clReleaseMemObject(handle); }
    void operator()(cl_program handle) const { clReleaseProgram(handle); }
    void operator()(cl_kernel handle) const { clReleaseKernel(handle); }
    void operator()(cl_event handle) const { clReleaseEvent(handle); }
};

template <class Handle> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Throws "`action` failed: NAME" unless the status is a success.
void check(cl_int status, std::string_view action);

/// Calls one of the clCreate functions, whose last parameter takes the status.
template <class Function, class... Arguments>
auto create(std::string_view action, Function function, Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    Owned<decltype(function(arguments..., &status))> object(function(arguments..., &status));
    check(status, action);
    return object;
}

/// Asks one of the clGet...Info functions for a number, a handle or a std::string.
template <class Value, class Function, class... Arguments> Value query(Function function, Arguments... arguments) {
    const auto ask = [&](std::size_t size, void* value, std::size_t* needed) {
        check(function(arguments..., size, value, needed), "a query of the driver");
    };
    Value value{};
    if constexpr (std::is_same_v<Value, std::string>) {
        std::size_t size = 0;
        ask(0, nullptr, &size);
        value.resize(size);
        ask(size, value.data(), nullptr);
        value.erase(value.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
    } else {
        ask(sizeof(std::array<Value, 1>), &value, nullptr);
    }
    return value;
}

template <class Value> Value device_value(cl_device_id device, cl_device_info name) {
    return query<Value>(clGetDeviceInfo, device, name);
}

bool has_extension(cl_device_id device, std::string_view name);

/// Clover, rusticl, or the OpenCLOn12 that Microsoft makes of Mesa.
bool is_from_mesa(cl_device_id device);

/// A device with its context and its one queue.
struct Session {
    explicit Session(cl_device_id id);

    cl_device_id device;
    /// Whether the queue notes when each command runs. Mesa would then wait for each one.
    bool profiles;
    Owned<cl_context> context;
    Owned<cl_command_queue> queue;
};

struct Memory final : DeviceMemory {
    Owned<cl_mem> buffer;
};

inline cl_mem handle_of(DeviceMemory& memory) { return static_cast<Memory&>(memory).buffer.get(); }

}  // namespace cwsearch::opencl
