#include "backend/opencl/opencl_driver.hpp"

#include "backend/opencl/cards.hpp"
#include "backend/opencl/opencl_device.hpp"
#include "platform/shared_library.hpp"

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

std::string obstacle_of(cl_device_id device) {
    // "OpenCL MAJOR.MINOR", and what the vendor adds
    const std::string version = device_value<std::string>(device, CL_DEVICE_VERSION).substr(0, 10);
    if (version == "OpenCL 1.0" || version == "OpenCL 1.1")
        return fmt::format("its driver has {}, and 1.2 is needed. Install the maker's driver, or Mesa's rusticl",
                           version);
    if (device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) return "its driver has no compiler";
    return {};
}

DeviceInfo describe(cl_device_id device) {
    return {.name = device_value<std::string>(device, CL_DEVICE_NAME),
            .vendor = device_value<std::string>(device, CL_DEVICE_VENDOR),
            .driver = device_value<std::string>(device, CL_DRIVER_VERSION),
            .is_gpu = (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
            .bus_address = bus_address(device),
            .memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
            .obstacle = obstacle_of(device)};
}

std::vector<Listing> listings_of(cl_platform_id platform) {
    cl_uint count = 0;
    const cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (status == CL_DEVICE_NOT_FOUND) return {};
    check(status, "finding devices");
    std::vector<cl_device_id> ids(count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr), "finding devices");
    std::vector<Listing> listings;
    int gpus = 0;
    for (cl_device_id id : ids) {
        DeviceInfo info = describe(id);
        if (info.is_gpu) info.platform_position = gpus++;
        listings.push_back({id, std::move(info), device_value<cl_uint>(id, CL_DEVICE_VENDOR_ID), is_from_mesa(id)});
    }
    return listings;
}

/// The loader passes over a driver that does not load, and says nothing.
std::string why_no_driver() {
    for (const std::string& name : registered_opencl_drivers())
        if (const SharedLibrary library({name, name}); !library.obstacle().empty())
            return fmt::format("the OpenCL driver '{}' does not load: {}", name, library.obstacle());
    return registered_opencl_drivers().empty() ? "no OpenCL driver is installed" : "no OpenCL driver has a device";
}

class OpenclDriver final : public Driver {
public:
    std::vector<DeviceInfo> devices() override {
        cl_uint count = 0;
        const cl_int status = clGetPlatformIDs(0, nullptr, &count);
        if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0))
            throw DeviceFailure(why_no_driver(), DeviceFailure::Kind::absent);
        check(status, "finding drivers");
        std::vector<cl_platform_id> platforms(count);
        check(clGetPlatformIDs(count, platforms.data(), nullptr), "finding drivers");

        // One broken driver must not hide the devices of another.
        cards_.clear();
        std::exception_ptr failure;
        for (cl_platform_id platform : platforms) {
            try {
                add_platform(cards_, listings_of(platform));
            } catch (const DeviceFailure&) {
                failure = std::current_exception();
            }
        }
        if (cards_.empty() && failure) std::rethrow_exception(failure);
        if (cards_.empty()) throw DeviceFailure("no OpenCL driver has a device", DeviceFailure::Kind::absent);
        std::ranges::stable_sort(
            cards_, {}, [](const Card& card) { return std::pair(!card.info.obstacle.empty(), !card.info.is_gpu); });
        std::vector<DeviceInfo> infos(cards_.size());
        std::ranges::transform(cards_, infos.begin(), &Card::info);
        return infos;
    }

    std::unique_ptr<Device> open(int index, const DeviceOptions& options,
                                 std::function<void(const std::string&)> log) override {
        if (cards_.empty()) devices();
        const Card& card = cards_.at(index);
        if (!card.info.obstacle.empty()) throw DeviceFailure(card.info.obstacle);
        for (auto listing = card.listings.begin();; ++listing) {
            try {
                return open_device(listing->id, options, log);
            } catch (const DeviceFailure& failure) {
                const auto next = listing + 1;
                if (next == card.listings.end() || !next->info.obstacle.empty()) throw;
                log(fmt::format("{}. Trying the card's other driver, {}.", failure.what(), next->info.driver));
            }
        }
    }

private:
    std::vector<Card> cards_;
};

}  // namespace

}  // namespace opencl

std::unique_ptr<Driver> make_opencl_driver() { return std::make_unique<opencl::OpenclDriver>(); }

}  // namespace cwsearch
