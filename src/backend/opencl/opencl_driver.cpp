#include "backend/opencl/opencl_driver.hpp"

#include "backend/opencl/opencl_device.hpp"

#include <CL/cl_ext.h>
#include <fmt/format.h>

#include <algorithm>

namespace cwsearch {

namespace opencl {

namespace {

/// Empty if the driver does not say.
std::string bus_address(cl_device_id device) {
    const auto ask = [&](cl_device_info name, auto& value) {
        return clGetDeviceInfo(device, name, sizeof value, &value, nullptr) == CL_SUCCESS;
    };
    const auto address = [](cl_uint domain, cl_uint bus, cl_uint slot) {
        return fmt::format("{:04x}:{:02x}:{:02x}", domain, bus, slot);
    };
    if (cl_device_pci_bus_info_khr pci{};
        has_extension(device, "cl_khr_pci_bus_info") && ask(CL_DEVICE_PCI_BUS_INFO_KHR, pci))
        return address(pci.pci_domain, pci.pci_bus, pci.pci_device);

    // The Khronos headers lack these vendors' queries, or the layout of the answer.
    constexpr cl_device_info nvidia_bus = 0x4008;
    constexpr cl_device_info nvidia_slot = 0x4009;
    constexpr cl_device_info nvidia_domain = 0x400A;
    if (cl_uint domain = 0, bus = 0, slot = 0;
        has_extension(device, "cl_nv_device_attribute_query") && ask(nvidia_bus, bus) && ask(nvidia_slot, slot))
        return address(ask(nvidia_domain, domain) ? domain : 0, bus, slot >> 3);
    constexpr cl_device_info amd_topology = 0x4037;
    struct {
        cl_uint type;
        std::array<cl_uchar, 17> unused;
        cl_uchar bus, slot, function;
    } topology{};
    constexpr cl_uint pci_express = 1;
    if (has_extension(device, "cl_amd_device_attribute_query") && ask(amd_topology, topology) &&
        topology.type == pci_express)
        return address(0, topology.bus, topology.slot);
    return {};
}

DeviceInfo describe(cl_device_id device) {
    return {.name = device_value<std::string>(device, CL_DEVICE_NAME),
            .vendor = device_value<std::string>(device, CL_DEVICE_VENDOR),
            .driver = device_value<std::string>(device, CL_DRIVER_VERSION),
            .is_gpu = (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
            .bus_address = bus_address(device),
            .memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)};
}

class OpenclDriver final : public Driver {
public:
    std::vector<DeviceInfo> devices() override {
        cl_uint count = 0;
        const cl_int status = clGetPlatformIDs(0, nullptr, &count);
        if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0))
            throw DeviceFailure("no OpenCL driver is installed", DeviceFailure::Kind::absent);
        check(status, "finding drivers");
        std::vector<cl_platform_id> platforms(count);
        check(clGetPlatformIDs(count, platforms.data(), nullptr), "finding drivers");

        // One broken driver must not hide the devices of another.
        found_.clear();
        std::exception_ptr failure;
        for (cl_platform_id platform : platforms) {
            try {
                add_devices_of(platform);
            } catch (const DeviceFailure&) {
                failure = std::current_exception();
            }
        }
        if (found_.empty() && failure) std::rethrow_exception(failure);
        if (found_.empty()) throw DeviceFailure("no OpenCL driver has a device", DeviceFailure::Kind::absent);
        std::stable_partition(found_.begin(), found_.end(), [](const Found& device) { return device.info.is_gpu; });
        std::vector<DeviceInfo> infos(found_.size());
        std::ranges::transform(found_, infos.begin(), &Found::info);
        return infos;
    }

    std::unique_ptr<Device> open(int index, const DeviceOptions& options,
                                 std::function<void(const std::string&)> log) override {
        if (found_.empty()) devices();
        return open_device(found_.at(index).id, options, std::move(log));
    }

private:
    struct Found {
        cl_device_id id;
        DeviceInfo info;
    };

    void add_devices_of(cl_platform_id platform) {
        cl_uint count = 0;
        const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
        if (status == CL_DEVICE_NOT_FOUND) return;
        check(status, "finding devices");
        std::vector<cl_device_id> ids(count);
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "finding devices");
        int gpus = 0;
        for (cl_device_id id : ids) {
            DeviceInfo info = describe(id);
            if (info.is_gpu) info.platform_position = gpus++;
            found_.push_back({id, std::move(info)});
        }
    }

    std::vector<Found> found_;
};

}  // namespace

}  // namespace opencl

std::unique_ptr<Driver> make_opencl_driver() { return std::make_unique<opencl::OpenclDriver>(); }

}  // namespace cwsearch
