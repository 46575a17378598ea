// An OpenCL driver for tests. It forwards to a real one, poses as GPUs, and misbehaves as the environment says:
//
//   FAULTY_LIBRARY   the real driver
//   FAULTY_GPUS      how many GPUs to pose as
//   FAULTY_VENDOR    their maker's PCI number, in decimal
//   FAULTY_PLATFORM  the name of their platform. Under "rusticl" they give no profiling times.
//   FAULTY_TWINS     if set, a platform before that one lists them too, with this OpenCL version and no bus addresses,
//                    and cannot open them
//   FAULTY_SMALL     if set, they have work-groups of 64, 16 KiB of local memory, buffers of 8 MiB and 40 MiB in all
//   FAULTY_DELAY     their clocks gain so many milliseconds at each reading, as if another program had the card
//   FAULTY_FREE      bytes that can be had, whatever they report. More fail at their first use.
//   FAULTY_MIRRORS   if set, host buffers take those bytes too, unless clCreateBufferNV makes them, as with NVIDIA
//   FAULTY_TRACE     a file that gets a line "PID CALL" for each call that counts, and "PID struck"
//   FAULTY_IDLE      a file. While it exists, kernels do nothing.
//   FAULTY_FAULT     one of `fault_names`, which lasts from the FAULTY_AT'th call whose name starts with FAULTY_CALL
//   FAULTY_GPU       the only GPU that has the fault
//
// The loader finds functions through a table that every object points to, so the driver patches the real one's table.
#include "kernels/arguments.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

enum class Fault : std::uint8_t {
    none,
    create,     ///< Buffers cannot be created
    first_use,  ///< New buffers fail when first used
    build,
    lost,  ///< Every call fails
    segfault,
    hang,   ///< The call never returns
    stall,  ///< Calls return, and commands never complete
    wait,   ///< The call returns once a file named "go" exists
    high,   ///< These four change what is read back
    low,
    nan,
    zeros,
    weak_vkfft,   ///< VkFFT's kernels give too little, so that all later numbers are consistent
    weak_series,  ///< cw_block_series gives too little, as if it were miscompiled
};
constexpr std::array fault_names{"",     "create", "first_use", "build", "lost",  "segfault",   "hang",       "stall",
                                 "wait", "high",   "low",       "nan",   "zeros", "weak_vkfft", "weak_series"};

std::string setting(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

long number(const char* name, long fallback) { return setting(name).empty() ? fallback : std::stol(setting(name)); }

constexpr std::size_t small_group = 64;
constexpr cl_ulong small_local_memory = 16 << 10;
constexpr cl_ulong small_buffer = 8 << 20;
constexpr cl_ulong small_memory = 40 << 20;

struct PosedGpu {
    cl_icd_dispatch* table;
};

struct State {
    cl_icd_dispatch real{};
    cl_device_id real_device = nullptr;
    std::vector<PosedGpu> gpus;
    cl_platform_id platform = nullptr;
    PosedGpu twins_platform{};
    std::vector<PosedGpu> twins;
    long opened_gpu = -1;
    bool small = !setting("FAULTY_SMALL").empty();
    bool mirrors = !setting("FAULTY_MIRRORS").empty();
    long free_bytes = number("FAULTY_FREE", small ? small_memory : std::numeric_limits<long>::max());
    std::ofstream trace{setting("FAULTY_TRACE"), std::ios::app};
    long calls_left = number("FAULTY_AT", 1);
    Fault fault = Fault::none;  ///< Once it has struck
    std::map<cl_mem, long> buffer_bytes;
    std::map<cl_mem, bool> doomed;
    std::map<cl_kernel, cl_mem> outputs;
    std::string pooling;  ///< What the next cw_pool joins into blocks
};

State& state() {
    static State only;
    return only;
}

const cl_icd_dispatch& real() { return state().real; }
bool has(Fault fault) { return state().fault == fault; }

/// Counts a call, and strikes if it is the one. False if the device is lost.
bool enter(const std::string& call) {
    State& driver = state();
    driver.trace << ::getpid() << ' ' << call << '\n' << std::flush;
    if (!setting("FAULTY_FAULT").empty() && call.starts_with(setting("FAULTY_CALL")) &&
        number("FAULTY_GPU", driver.opened_gpu) == driver.opened_gpu && --driver.calls_left == 0) {
        driver.trace << ::getpid() << " struck\n" << std::flush;
        driver.fault = Fault(std::ranges::find(fault_names, setting("FAULTY_FAULT")) - fault_names.begin());
    }
    if (has(Fault::segfault)) {
        std::signal(SIGSEGV, SIG_DFL);
        std::raise(SIGSEGV);
    }
    while (has(Fault::hang) || (has(Fault::wait) && ::access("go", F_OK) != 0)) ::usleep(10'000);
    return !has(Fault::lost);
}

cl_int answer(const void* value, std::size_t bytes, std::size_t room, void* to, std::size_t* needed) {
    if (needed != nullptr) *needed = bytes;
    if (to != nullptr && room < bytes) return CL_INVALID_VALUE;
    if (to != nullptr) std::memcpy(to, value, bytes);
    return CL_SUCCESS;
}

std::nullptr_t refuse(cl_int error, cl_int* status) {
    if (status != nullptr) *status = error;
    return nullptr;
}

cl_platform_id twins_platform() { return reinterpret_cast<cl_platform_id>(&state().twins_platform); }

bool is_twin(cl_device_id device) {
    return std::ranges::any_of(state().twins,
                               [&](PosedGpu& gpu) { return reinterpret_cast<cl_device_id>(&gpu) == device; });
}

cl_int get_platform_ids(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    std::vector<cl_platform_id> all{state().platform};
    if (!state().twins.empty()) all.insert(all.begin(), twins_platform());
    if (count != nullptr) *count = all.size();
    std::copy_n(all.begin(), std::min<std::size_t>(room, all.size()), platforms);
    return CL_SUCCESS;
}

cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, std::size_t room, void* to,
                         std::size_t* needed) {
    const std::string posed = platform == twins_platform() ? "Twins" : setting("FAULTY_PLATFORM");
    if (name == CL_PLATFORM_NAME && !posed.empty()) return answer(posed.c_str(), posed.size() + 1, room, to, needed);
    return real().clGetPlatformInfo(state().platform, name, room, to, needed);
}

long gpu_number(cl_device_id device) {
    for (PosedGpu& gpu : state().gpus)
        if (reinterpret_cast<cl_device_id>(&gpu) == device) return &gpu - state().gpus.data();
    return state().opened_gpu;
}

/// Small integers, such as counts and indices, look like subnormal numbers and stay as they are.
void scale_floats(std::span<float> values, float factor) {
    for (float& value : values)
        if (std::isnormal(value)) value *= factor;
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
                      cl_uint* count) {
    // The loader also counts devices, to sort the platforms.
    if (devices != nullptr && !enter("discover")) return CL_DEVICE_NOT_AVAILABLE;
    if ((type & CL_DEVICE_TYPE_GPU) == 0) return CL_DEVICE_NOT_FOUND;
    if (count != nullptr) *count = state().gpus.size();
    for (std::size_t gpu = 0; gpu < std::min<std::size_t>(room, state().gpus.size()); ++gpu)
        devices[gpu] =
            reinterpret_cast<cl_device_id>(&(platform == twins_platform() ? state().twins : state().gpus)[gpu]);
    return CL_SUCCESS;
}

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t room, void* to, std::size_t* needed) {
    const auto give = [&](const auto& value) { return answer(&value, sizeof value, room, to, needed); };
    const bool small = state().small;
    if (name == CL_DEVICE_TYPE) return give(cl_device_type{CL_DEVICE_TYPE_GPU});
    if (is_twin(device)) {
        const std::string version = "OpenCL " + setting("FAULTY_TWINS");
        if (name == CL_DEVICE_VERSION) return answer(version.c_str(), version.size() + 1, room, to, needed);
        if (name == CL_DEVICE_NAME) return give("Twin GPU");
        if (name == CL_DEVICE_EXTENSIONS) return give("");
    }
    if (name == CL_DEVICE_VENDOR_ID && number("FAULTY_VENDOR", 0) != 0)
        return give(cl_uint(number("FAULTY_VENDOR", 0)));
    if (name == CL_DEVICE_NAME) return give("Test GPU");
    if (name == CL_DEVICE_EXTENSIONS) return give("cl_khr_pci_bus_info");
    if (name == CL_DEVICE_PCI_BUS_INFO_KHR)
        return give(cl_device_pci_bus_info_khr{0, cl_uint(0xe0 + gpu_number(device))});
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE) return give(small ? small_memory : cl_ulong{1} << 30);
    if (small && name == CL_DEVICE_MAX_WORK_GROUP_SIZE) return give(small_group);
    if (small && name == CL_DEVICE_MAX_WORK_ITEM_SIZES) return give(std::array{small_group, small_group, small_group});
    if (small && name == CL_DEVICE_LOCAL_MEM_SIZE) return give(small_local_memory);
    if (small && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) return give(small_buffer);
    return real().clGetDeviceInfo(state().real_device, name, room, to, needed);
}

cl_context create_context(const cl_context_properties* properties, cl_uint, const cl_device_id* devices,
                          void (*)(const char*, const void*, std::size_t, void*), void*, cl_int* status) {
    state().opened_gpu = gpu_number(devices[0]);
    if (is_twin(devices[0]) || !enter("open")) return refuse(CL_DEVICE_NOT_AVAILABLE, status);
    return real().clCreateContext(properties, 1, &state().real_device, nullptr, nullptr, status);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* values, cl_int* status) {
    State& driver = state();
    if (!enter("allocate")) return refuse(CL_DEVICE_NOT_AVAILABLE, status);
    if (has(Fault::create)) return refuse(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
    if (driver.small && bytes > small_buffer) return refuse(CL_INVALID_BUFFER_SIZE, status);
    cl_mem buffer = real().clCreateBuffer(context, flags, bytes, values, status);
    const bool on_card = (flags & CL_MEM_ALLOC_HOST_PTR) == 0 || driver.mirrors;
    driver.buffer_bytes[buffer] = on_card ? static_cast<long>(bytes) : 0;
    driver.free_bytes -= driver.buffer_bytes[buffer];
    driver.doomed[buffer] = has(Fault::first_use) || driver.free_bytes < 0;
    return buffer;
}

cl_mem create_nvidia_buffer(cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags, std::size_t bytes,
                            void* values, cl_int* status) {
    constexpr cl_bitfield location_host = 1;
    const auto create = (nvidia_flags & location_host) != 0 ? real().clCreateBuffer : create_buffer;
    return create(context, flags, bytes, values, status);
}

cl_int release_buffer(cl_mem buffer) {
    state().free_bytes += std::exchange(state().buffer_bytes[buffer], 0);
    return real().clReleaseMemObject(buffer);
}

/// The status of a command on a buffer, before it is forwarded.
cl_int use(const std::string& call, cl_mem buffer) {
    return !enter(call)             ? CL_DEVICE_NOT_AVAILABLE
           : state().doomed[buffer] ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                                    : CL_SUCCESS;
}

cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool, std::size_t offset, std::size_t bytes, void* to,
                   cl_uint waits, const cl_event* after, cl_event* event) {
    if (const cl_int status = use("read", buffer); status != CL_SUCCESS) return status;
    const cl_int status = real().clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, bytes, to, waits, after, event);
    const std::span values(static_cast<float*>(to), bytes / sizeof(float));
    if (has(Fault::high)) scale_floats(values, 1.2F);
    if (has(Fault::low)) scale_floats(values, 0.8F);
    if (has(Fault::nan)) scale_floats(values, std::numeric_limits<float>::quiet_NaN());
    if (has(Fault::zeros)) std::ranges::fill(values, 0);
    return status;
}

std::string name_of(cl_kernel kernel) {
    std::array<char, 100> name{};
    real().clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size() - 1, name.data(), nullptr);
    return name.data();
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t bytes, const void* value) {
    if (index == 0 && name_of(kernel) == "cw_pool") {
        const CwLevel& level = static_cast<const CwScreenArguments*>(value)->level;
        state().pooling =
            std::string(level.step1 * level.step2 > 1 ? "_points" : "") + (level.bin_shift > 0 ? "_bins" : "");
    }
    if ((index == 1 && name_of(kernel) == "VkFFT_main") || (index == 4 && name_of(kernel) == "cw_block_series"))
        state().outputs[kernel] = *static_cast<const cl_mem*>(value);
    if (index == 0 && !enter("argument")) return CL_DEVICE_NOT_AVAILABLE;
    return real().clSetKernelArg(kernel, index, bytes, value);
}

void weaken(cl_command_queue queue, cl_mem buffer) {
    std::vector<float> values(state().buffer_bytes[buffer] / sizeof(float));
    const std::size_t bytes = std::span(values).size_bytes();
    real().clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr);
    scale_floats(values, 0.95F);
    real().clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offsets,
              const std::size_t* lanes, const std::size_t* group, cl_uint waits, const cl_event* after,
              cl_event* event) {
    const std::string name = name_of(kernel);
    if (!enter(name + (name == "cw_pool" ? state().pooling : ""))) return CL_DEVICE_NOT_AVAILABLE;
    if (::access(setting("FAULTY_IDLE").c_str(), F_OK) == 0)
        return real().clEnqueueMarkerWithWaitList(queue, 0, nullptr, event);
    if (state().small) {
        std::size_t group_lanes = 1;
        for (const std::size_t extent : std::span(group, dimensions)) group_lanes *= extent;
        cl_ulong local_bytes = 0;
        real().clGetKernelWorkGroupInfo(kernel, state().real_device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                                        &local_bytes, nullptr);
        if (group_lanes > small_group) return CL_INVALID_WORK_GROUP_SIZE;
        if (local_bytes > small_local_memory) return CL_OUT_OF_RESOURCES;
    }
    const cl_int status =
        real().clEnqueueNDRangeKernel(queue, kernel, dimensions, offsets, lanes, group, waits, after, event);
    if ((has(Fault::weak_vkfft) && name == "VkFFT_main") || (has(Fault::weak_series) && name == "cw_block_series"))
        weaken(queue, state().outputs[kernel]);
    return status;
}

void patch(cl_icd_dispatch& table) {
    table.clGetPlatformInfo = get_platform_info;
    table.clGetDeviceIDs = get_device_ids;
    table.clGetDeviceInfo = get_device_info;
    table.clCreateContext = create_context;
    table.clCreateBuffer = create_buffer;
    table.clReleaseMemObject = release_buffer;
    table.clEnqueueReadBuffer = read_buffer;
    table.clSetKernelArg = set_argument;
    table.clEnqueueNDRangeKernel = launch;
    table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
        return state().mirrors && std::string_view(name) == "clCreateBufferNV"
                   ? reinterpret_cast<void*>(create_nvidia_buffer)
                   : real().clGetExtensionFunctionAddressForPlatform(state().platform, name);
    };
    table.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
        const cl_int status = use("fill", buffer);
        return status != CL_SUCCESS ? status : real().clEnqueueFillBuffer(queue, buffer, rest...);
    };
    table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, auto... rest) {
        const cl_int status = use("write", buffer);
        return status != CL_SUCCESS ? status : real().clEnqueueWriteBuffer(queue, buffer, rest...);
    };
    table.clGetEventInfo = [](cl_event event, cl_event_info name, auto... rest) {
        const cl_int running = CL_RUNNING;
        return has(Fault::stall) && name == CL_EVENT_COMMAND_EXECUTION_STATUS
                   ? answer(&running, sizeof running, rest...)
                   : real().clGetEventInfo(event, name, rest...);
    };
    table.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info name, std::size_t room, void* to,
                                       std::size_t* needed) {
        const cl_int status = real().clGetEventProfilingInfo(event, name, room, to, needed);
        if (setting("FAULTY_PLATFORM") == "rusticl") return CL_PROFILING_INFO_NOT_AVAILABLE;
        if (to == nullptr) return status;
        static cl_ulong gained = 0;
        gained += number("FAULTY_DELAY", 0) * 1'000'000;
        auto& nanoseconds = *static_cast<cl_ulong*>(to);
        nanoseconds += gained;
        return status;
    };
    table.clCreateCommandQueue = [](cl_context context, cl_device_id, auto... rest) {
        return real().clCreateCommandQueue(context, state().real_device, rest...);
    };
    table.clCreateProgramWithSource = [](cl_context context, auto... rest) {
        enter("compile");
        return real().clCreateProgramWithSource(context, rest...);
    };
    table.clCreateProgramWithBinary = [](cl_context context, cl_uint, const cl_device_id*, auto... rest) {
        return real().clCreateProgramWithBinary(context, 1, &state().real_device, rest...);
    };
    table.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id*, auto... rest) {
        if (!enter("build")) return CL_DEVICE_NOT_AVAILABLE;
        return has(Fault::build) ? CL_BUILD_PROGRAM_FAILURE
                                 : real().clBuildProgram(program, 1, &state().real_device, rest...);
    };
    table.clGetProgramBuildInfo = [](cl_program program, cl_device_id, cl_program_build_info name, auto... rest) {
        constexpr std::string_view log = "note: a first line\nerror: the compiler is out of order\n";
        return has(Fault::build) && name == CL_PROGRAM_BUILD_LOG
                   ? answer(log.data(), log.size() + 1, rest...)
                   : real().clGetProgramBuildInfo(program, state().real_device, name, rest...);
    };
    table.clGetKernelWorkGroupInfo = [](cl_kernel kernel, cl_device_id, auto... rest) {
        return real().clGetKernelWorkGroupInfo(kernel, state().real_device, rest...);
    };
}

using FindFunction = void* (*)(const char*);

FindFunction load_real_driver() {
    void* library = ::dlopen(setting("FAULTY_LIBRARY").c_str(), RTLD_NOW);
    if (library == nullptr) std::abort();
    const auto find = reinterpret_cast<FindFunction>(::dlsym(library, "clGetExtensionFunctionAddress"));
    cl_platform_id platform = nullptr;
    reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find("clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
    cl_icd_dispatch* table = reinterpret_cast<PosedGpu*>(platform)->table;
    // The real table may be shorter than the header's, but it holds all of OpenCL 1.2.
    constexpr std::size_t bytes = offsetof(cl_icd_dispatch, clCreateFromGLTexture);
    std::memcpy(&state().real, table, bytes);
    real().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &state().real_device, nullptr);
    state().gpus.assign(number("FAULTY_GPUS", 1), {table});
    state().platform = platform;
    state().twins_platform = {table};
    if (!setting("FAULTY_TWINS").empty()) state().twins = state().gpus;
    const std::size_t into_page = reinterpret_cast<std::uintptr_t>(table) % ::getpagesize();
    ::mprotect(reinterpret_cast<char*>(table) - into_page, into_page + bytes, PROT_READ | PROT_WRITE);
    patch(*table);
    return find;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
    static const FindFunction find = load_real_driver();
    if (std::string_view(name) == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(get_platform_ids);
    return std::string_view(name) == "clGetPlatformInfo" ? reinterpret_cast<void*>(get_platform_info) : find(name);
}
