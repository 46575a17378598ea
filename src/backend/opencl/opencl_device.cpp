#include "backend/opencl/opencl_device.hpp"

#include "backend/opencl/fft_check.hpp"
#include "backend/opencl/fft_libraries.hpp"
#include "backend/opencl/program.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

extern "C" const char cwsearch_kernel_source[];

namespace cwsearch::opencl {

namespace {

/// The widest group that the device allows any kernel.
std::size_t widest_group(cl_device_id device) {
    std::vector<std::size_t> extents(device_value<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
    check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, std::span(extents).size_bytes(), extents.data(),
                          nullptr),
          "a query of the driver");
    return std::min(extents.at(0), device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

class OpenclDevice final : public Device {
public:
    OpenclDevice(cl_device_id id, DeviceOptions options, std::function<void(const std::string&)> log)
        : session_(id), queue_(session_), options_(std::move(options)), log_(std::move(log)),
          largest_allocation_(device_value<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
          group_size_(std::bit_floor(std::min<std::size_t>(widest_group(id), 256))) {
        constexpr std::size_t narrowest_group = 16;
        // Mesa's llvmpipe crashes in the fused kernels, which the narrowest groups leave unused.
        if (is_from_mesa(id) && device_value<cl_device_type>(id, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU)
            group_size_ = std::min(group_size_, narrowest_group);
        while (group_size_ >= narrowest_group && !build_kernels()) group_size_ /= 2;
        if (group_size_ < narrowest_group)
            throw DeviceFailure("the device's work-groups or local memory are too small for the kernels");
    }

    int group_size() const override { return static_cast<int>(group_size_); }
    std::uint64_t largest_allocation() const override { return largest_allocation_; }

    /// Only AMD's drivers say what is free.
    std::uint64_t free_bytes() override {
        std::array<std::size_t, 4> kibibytes{};
        if (has_extension(session_.device, "cl_amd_device_attribute_query") &&
            clGetDeviceInfo(session_.device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, sizeof kibibytes, kibibytes.data(),
                            nullptr) == CL_SUCCESS)
            return std::uint64_t{kibibytes[0]} << 10;
        return device_value<cl_ulong>(session_.device, CL_DEVICE_GLOBAL_MEM_SIZE);
    }

    std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) override {
        // A new buffer may have an old one's address.
        bound_buffers_.clear();
        return queue_.allocate(bytes);
    }
    void write(DeviceMemory& to, std::span<const std::byte> from) override { queue_.write(to, 0, from); }
    std::unique_ptr<PinnedBytes> pin(std::span<const std::byte> bytes) override { return queue_.pin(bytes); }
    void read(DeviceMemory& from, std::span<std::byte> to) override { queue_.read(from, 0, to); }
    void copy(DeviceMemory& from, DeviceMemory& to, std::size_t bytes) override { queue_.copy(from, to, bytes); }
    void stamp() override { queue_.stamp(); }
    std::vector<double> take_intervals() override { return queue_.take_intervals(); }

    void launch(Kernel which, std::size_t groups, std::span<const std::byte> arguments,
                std::span<DeviceMemory* const> buffers) override {
        cl_kernel kernel = kernels_[static_cast<int>(which)].get();
        check(clSetKernelArg(kernel, 0, arguments.size(), arguments.data()), "a kernel launch");
        const bool bound = std::ranges::equal(buffers, bound_buffers_[which]);
        for (cl_uint index = 0; index < buffers.size() && !bound; ++index) {
            const std::array handle{handle_of(*buffers[index])};
            check(clSetKernelArg(kernel, 1 + index, sizeof handle, &handle), "a kernel launch");
        }
        bound_buffers_[which].assign(buffers.begin(), buffers.end());
        queue_.run(kernel, groups, group_size_);
    }

    std::unique_ptr<DeviceFft> plan_fft(int length, int batch) override {
        // A plan that is made again needs no second check, for which the budget would have no room.
        if (const auto known = planners_.find({length, batch}); known != planners_.end())
            return known->second(session_, length, batch);
        if (options_.fft_library == "clfft") return checked_plan(plan_clfft, length, batch);
        std::string cause;
        try {
            return checked_plan(plan_vkfft, length, batch);
        } catch (const DeviceFailure& failure) {
            if (!options_.fft_library.empty() || failure.kind() == DeviceFailure::Kind::out_of_memory) throw;
            cause = failure.what();
        }
        log_(fmt::format("VkFFT is unusable for {} points: {}. Trying clFFT.", length, cause));
        try {
            return checked_plan(plan_clfft, length, batch);
        } catch (const DeviceFailure& failure) {
            throw DeviceFailure(fmt::format("with VkFFT, {}; with clFFT, {}", cause, failure.what()), failure.kind());
        }
    }

private:
    using Planner = decltype(&plan_vkfft);

    /// Whether all kernels fit the device at this group size.
    bool build_kernels() {
        const Owned<cl_program> program = build_program(session_, cwsearch_kernel_source,
                                                        fmt::format("-cl-std=CL1.2 -DCW_GROUP_SIZE={}", group_size_));
        kernels_.clear();
#define CW_KERNEL_NAME(name) "cw_" #name,
        for (const char* name : {CW_FOR_EACH_KERNEL(CW_KERNEL_NAME)})
            kernels_.push_back(create("building kernels", clCreateKernel, program.get(), name));
#undef CW_KERNEL_NAME
        cl_device_id id = session_.device;
        return std::ranges::all_of(kernels_, [&](const Owned<cl_kernel>& kernel) {
            return query<std::size_t>(clGetKernelWorkGroupInfo, kernel.get(), id, CL_KERNEL_WORK_GROUP_SIZE) >=
                       group_size_ &&
                   query<cl_ulong>(clGetKernelWorkGroupInfo, kernel.get(), id, CL_KERNEL_LOCAL_MEM_SIZE) <=
                       device_value<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE);
        });
    }

    std::unique_ptr<DeviceFft> checked_plan(Planner planner, int length, int batch) {
        if (sizeof(cl_float2) * length * batch > largest_allocation_)
            throw DeviceFailure(
                fmt::format("a batch of FFTs exceeds the device's largest buffer, {} KiB", largest_allocation_ >> 10),
                DeviceFailure::Kind::out_of_memory);
        std::unique_ptr<DeviceFft> fft = planner(session_, length, batch);
        check_fft(queue_, *fft, length, batch);
        planners_[{length, batch}] = planner;
        return fft;
    }

    Session session_;
    Queue queue_;
    DeviceOptions options_;
    std::function<void(const std::string&)> log_;
    std::uint64_t largest_allocation_;
    std::size_t group_size_;
    std::vector<Owned<cl_kernel>> kernels_;
    std::map<Kernel, std::vector<DeviceMemory*>> bound_buffers_;
    std::map<std::pair<int, int>, Planner> planners_;  ///< That passed the check, by their sizes
};

}  // namespace

std::unique_ptr<Device> open_device(cl_device_id id, const DeviceOptions& options,
                                    std::function<void(const std::string&)> log) {
    return std::make_unique<OpenclDevice>(id, options, std::move(log));
}

}  // namespace cwsearch::opencl
