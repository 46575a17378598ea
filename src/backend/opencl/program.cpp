#include "backend/opencl/program.hpp"

#include "backend/opencl/kernel_cache.hpp"

#include <fmt/format.h>

namespace cwsearch::opencl {

namespace {

std::string cache_key(cl_device_id device, std::string_view source, const std::string& options) {
    std::string key = query<std::string>(clGetPlatformInfo, device_value<cl_platform_id>(device, CL_DEVICE_PLATFORM),
                                         CL_PLATFORM_VERSION);
    for (const cl_device_info name : {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
        key.append("\n").append(device_value<std::string>(device, name));
    return fmt::format("{}\n{}\n{}\n{}", key, options, source.size(), source);
}

/// Null if the driver refuses the binary.
Owned<cl_program> from_binary(const Session& session, const std::string& binary, const std::string& options) {
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    Owned<cl_program> program(
        clCreateProgramWithBinary(session.context.get(), 1, &session.device, &size, &bytes, nullptr, nullptr));
    if (program && clBuildProgram(program.get(), 1, &session.device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
        program.reset();
    return program;
}

/// Empty if the driver gives none.
std::string binary_of(cl_program program) {
    std::size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS) return {};
    std::string binary(size, '\0');
    std::array targets{binary.data()};
    if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof targets, &targets, nullptr) != CL_SUCCESS) return {};
    return binary;
}

}  // namespace

std::string first_error(const std::string& log) {
    const std::size_t error = log.find("error");
    const std::size_t start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
    constexpr std::size_t longest = 300;
    return log.substr(start, std::min(log.find('\n', start) - start, longest));
}

Owned<cl_program> build_program(const Session& session, std::string_view source, const std::string& options) {
    const std::string key = cache_key(session.device, source, options);
    if (const std::optional<std::string> binary = cached_binary(key))
        if (Owned<cl_program> program = from_binary(session, *binary, options)) return program;

    const char* text = source.data();
    const std::size_t size = source.size();
    auto program = create("building kernels", clCreateProgramWithSource, session.context.get(), 1, &text, &size);
    const cl_int status = clBuildProgram(program.get(), 1, &session.device, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE)
        throw DeviceFailure("building kernels failed: " +
                            first_error(query<std::string>(clGetProgramBuildInfo, program.get(), session.device,
                                                           CL_PROGRAM_BUILD_LOG)));
    check(status, "building kernels");
    if (const std::string binary = binary_of(program.get()); !binary.empty()) cache_binary(key, binary);
    return program;
}

}  // namespace cwsearch::opencl
