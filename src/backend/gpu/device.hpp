// The thin layer under the GPU engine: buffers, launches and FFTs, in one ordered queue. All calls throw DeviceFailure.
#pragma once

#include "backend/engine.hpp"
#include "backend/gpu/kernel_list.hpp"
#include "cwsearch/run_settings.hpp"

#include <cstddef>
#include <span>
#include <string>

namespace cwsearch {

struct DeviceInfo {
    std::string name;
    std::string vendor;
    std::string driver;
    bool is_gpu = true;
    /// Position among the GPUs of the first platform that lists it.
    int platform_position = 0;
    /// As "0000:3b:00", or empty if the driver does not say. It matches one card across back ends.
    std::string bus_address;
    std::uint64_t memory_bytes = 0;
    /// Why it cannot search, as for its age. Empty if it can.
    std::string obstacle;

    template <class Archive> void fields(Archive& archive) {
        archive(name, vendor, driver, is_gpu, platform_position, bus_address, memory_bytes, obstacle);
    }
};

/// Device memory, freed with this object.
class DeviceMemory {
public:
    virtual ~DeviceMemory() = default;
};

/// Host memory that the device reads by itself.
class PinnedBytes {
public:
    virtual ~PinnedBytes() = default;
    virtual void send(std::size_t first, std::size_t count, DeviceMemory& to) = 0;
};

/// A batch of forward FFTs of contiguous single-precision complex series, in place and unscaled.
class DeviceFft {
public:
    virtual ~DeviceFft() = default;
    virtual std::size_t scratch_bytes() const = 0;
    /// Device memory that the library holds by itself, such as tables.
    virtual std::size_t own_bytes() const { return 0; }
    /// Every call is given the same buffers, but for OpenCL's own check of a new plan.
    virtual void run(DeviceMemory& data, DeviceMemory& scratch) = 0;
    /// Follows that check.
    virtual void forget_buffers() {}
};

class Device {
public:
    virtual ~Device() = default;

    /// CW_GROUP_SIZE of the kernels: a power of two from 16 to 256.
    virtual int group_size() const = 0;
    /// What is free now, or the best estimate that the driver allows.
    virtual std::uint64_t free_bytes() = 0;
    virtual std::uint64_t largest_allocation() const = 0;

    /// Filled with zeros, so that a failure shows here even if the driver allocates at first use.
    virtual std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) = 0;
    /// The bytes may be changed as soon as this returns.
    virtual void write(DeviceMemory& to, std::span<const std::byte> from) = 0;
    /// For bytes that are sent again and again, and stay as they are while the result lives. Null if it cannot be had.
    virtual std::unique_ptr<PinnedBytes> pin(std::span<const std::byte> bytes) = 0;
    /// Waits, asleep, for all earlier work.
    virtual void read(DeviceMemory& from, std::span<std::byte> to) = 0;
    virtual void copy(DeviceMemory& from, DeviceMemory& to, std::size_t bytes) = 0;
    /// Runs `groups` groups in one dimension. `arguments` is the kernel's first parameter, and the buffers follow it.
    virtual void launch(Kernel kernel, std::size_t groups, std::span<const std::byte> arguments,
                        std::span<DeviceMemory* const> buffers) = 0;
    virtual std::unique_ptr<DeviceFft> plan_fft(int length, int batch) = 0;

    /// Notes the device's clock when it reaches this point of the queue.
    virtual void stamp() = 0;
    /// After a `read`: the seconds from each stamp to the next. Forgets the stamps.
    virtual std::vector<double> take_intervals() = 0;
};

/// One vendor interface.
class Driver {
public:
    virtual ~Driver() = default;
    /// Throws, with the reason, if the interface is unavailable.
    virtual std::vector<DeviceInfo> devices() = 0;
    /// `log` takes lines for the user.
    virtual std::unique_ptr<Device> open(int index, const DeviceOptions& options,
                                         std::function<void(const std::string&)> log) = 0;
};

}  // namespace cwsearch
