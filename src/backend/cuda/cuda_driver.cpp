#include "backend/cuda/cuda_driver.hpp"

#include "backend/cuda/check.hpp"
#include "backend/cuda/oldest_card.hpp"

#include <cufft.h>
#include <fmt/format.h>

#include <cstring>

namespace cwsearch {

namespace {

using Kind = DeviceFailure::Kind;

using cwsearch::check;

void check(cufftResult status, std::string_view action) {
    if (status != CUFFT_SUCCESS)
        throw DeviceFailure(fmt::format("{} failed: cuFFT error {}", action, static_cast<int>(status)),
                            status == CUFFT_ALLOC_FAILED ? Kind::out_of_memory : Kind::fault);
}

struct CudaMemory final : DeviceMemory {
    explicit CudaMemory(std::size_t bytes) { check(cudaMalloc(&address, bytes), "allocating memory"); }
    ~CudaMemory() override { cudaFree(address); }
    void* address = nullptr;
};

void*& address_of(DeviceMemory& memory) { return static_cast<CudaMemory&>(memory).address; }

class RegisteredBytes final : public PinnedBytes {
public:
    RegisteredBytes(std::byte* start, cudaStream_t stream) : start_(start), stream_(stream) {}
    ~RegisteredBytes() override { cudaHostUnregister(start_); }

    void send(std::size_t first, std::size_t count, DeviceMemory& to) override {
        check(cudaMemcpyAsync(address_of(to), start_ + first, count, cudaMemcpyHostToDevice, stream_), "a transfer");
    }

private:
    std::byte* start_;
    cudaStream_t stream_;
};

class CudaFft final : public DeviceFft {
public:
    explicit CudaFft(cudaStream_t stream) : stream_(stream) { check(cufftCreate(&plan_), "planning an FFT"); }
    ~CudaFft() override { cufftDestroy(plan_); }

    void make(int length, int batch) {
        check(cufftSetAutoAllocation(plan_, 0), "planning an FFT");
        check(cufftMakePlan1d(plan_, length, CUFFT_C2C, batch, &scratch_bytes_), "planning an FFT");
        check(cufftSetStream(plan_, stream_), "planning an FFT");
    }
    std::size_t scratch_bytes() const override { return scratch_bytes_; }
    void run(DeviceMemory& data, DeviceMemory& scratch) override {
        if (!std::exchange(has_scratch_, true)) check(cufftSetWorkArea(plan_, address_of(scratch)), "an FFT");
        auto* values = static_cast<cufftComplex*>(address_of(data));
        check(cufftExecC2C(plan_, values, values, CUFFT_FORWARD), "an FFT");
    }

private:
    cudaStream_t stream_;
    cufftHandle plan_ = 0;
    std::size_t scratch_bytes_ = 0;
    bool has_scratch_ = false;
};

/// Transfers pass through pinned memory, so that the host sleeps while it waits.
class CudaDevice final : public Device {
public:
    explicit CudaDevice(int index) {
        check(cudaSetDevice(index), "opening the device");
        check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "opening the device");
        cudaStream_t stream = nullptr;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "opening the device");
        stream_.reset(stream);
        void* staging = nullptr;
        check(cudaMallocHost(&staging, staging_bytes), "allocating pinned memory");
        staging_.reset(static_cast<std::byte*>(staging));
    }
    ~CudaDevice() override {
        for (cudaEvent_t event : events_) cudaEventDestroy(event);
    }

    int group_size() const override { return 256; }
    std::uint64_t largest_allocation() const override { return ~std::uint64_t{0}; }
    std::uint64_t free_bytes() override {
        std::size_t free = 0;
        std::size_t total = 0;
        check(cudaMemGetInfo(&free, &total), "asking for free memory");
        return free;
    }

    std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) override {
        auto memory = std::make_unique<CudaMemory>(bytes);
        check(cudaMemsetAsync(memory->address, 0, bytes, stream()), "clearing memory");
        return memory;
    }

    std::unique_ptr<PinnedBytes> pin(std::span<const std::byte> bytes) override {
        auto* start = const_cast<std::byte*>(bytes.data());
        if (cudaHostRegister(start, bytes.size(), cudaHostRegisterDefault) == cudaSuccess)
            return std::make_unique<RegisteredBytes>(start, stream());
        // The error must not show in a later call.
        cudaGetLastError();
        return nullptr;
    }

    void write(DeviceMemory& to, std::span<const std::byte> from) override {
        for (auto* address = static_cast<std::byte*>(address_of(to)); !from.empty();) {
            const std::size_t count = std::min(from.size(), staging_bytes);
            if (staged_ + count > staging_bytes) wait();
            std::memcpy(staging_.get() + staged_, from.data(), count);
            check(cudaMemcpyAsync(address, staging_.get() + staged_, count, cudaMemcpyHostToDevice, stream()),
                  "a transfer");
            staged_ += count;
            address += count;
            from = from.subspan(count);
        }
    }

    void read(DeviceMemory& from, std::span<std::byte> to) override {
        for (auto* address = static_cast<std::byte*>(address_of(from)); !to.empty();) {
            const std::size_t count = std::min(to.size(), staging_bytes);
            check(cudaMemcpyAsync(staging_.get(), address, count, cudaMemcpyDeviceToHost, stream()), "a transfer");
            wait();
            std::memcpy(to.data(), staging_.get(), count);
            address += count;
            to = to.subspan(count);
        }
    }

    void copy(DeviceMemory& from, DeviceMemory& to, std::size_t bytes) override {
        check(cudaMemcpyAsync(address_of(to), address_of(from), bytes, cudaMemcpyDeviceToDevice, stream()), "a copy");
    }

    void launch(Kernel kernel, std::size_t groups, std::span<const std::byte> arguments,
                std::span<DeviceMemory* const> buffers) override {
        std::vector<void*> parameters{const_cast<std::byte*>(arguments.data())};
        for (DeviceMemory* buffer : buffers) parameters.push_back(&address_of(*buffer));
        check(cudaLaunchKernel(cuda_kernel(kernel), dim3(groups), dim3(group_size()), parameters.data(), 0, stream()),
              "a kernel launch");
    }

    std::unique_ptr<DeviceFft> plan_fft(int length, int batch) override {
        auto fft = std::make_unique<CudaFft>(stream());
        fft->make(length, batch);
        return fft;
    }

    void stamp() override {
        if (stamps_ == events_.size()) check(cudaEventCreate(&events_.emplace_back()), "timing");
        check(cudaEventRecord(events_[stamps_++], stream()), "timing");
    }

    std::vector<double> take_intervals() override {
        std::vector<double> intervals;
        for (std::size_t index = 1; index < stamps_; ++index) {
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, events_[index - 1], events_[index]), "timing");
            intervals.push_back(milliseconds / 1e3);
        }
        stamps_ = 0;
        return intervals;
    }

private:
    static constexpr std::size_t staging_bytes = std::size_t{4} << 20;

    cudaStream_t stream() { return stream_.get(); }

    void wait() {
        check(cudaStreamSynchronize(stream()), "the device's work");
        staged_ = 0;
    }

    std::unique_ptr<std::byte, cudaError_t (*)(void*)> staging_{nullptr, cudaFreeHost};
    std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> stream_{nullptr, cudaStreamDestroy};
    std::size_t staged_ = 0;
    std::vector<cudaEvent_t> events_;
    std::size_t stamps_ = 0;
};

std::string obstacle_of(const cudaDeviceProp& device) {
    const int least = least_compute_capability();
    if (10 * device.major + device.minor >= least) return {};
    return fmt::format(
        "the card is too old: it has compute capability {}.{}, and this build's CUDA needs {}.{}. OpenCL "
        "may serve it",
        device.major, device.minor, least / 10, least % 10);
}

class CudaDriver final : public Driver {
public:
    std::vector<DeviceInfo> devices() override {
        int count = 0;
        int version = 0;
        check(cudaDriverGetVersion(&version), "finding the driver");
        if (version == 0) throw DeviceFailure("no NVIDIA driver is installed", Kind::absent);
        check(cudaGetDeviceCount(&count), "finding devices");
        std::vector<DeviceInfo> found;
        for (int index = 0; index < count; ++index) {
            cudaDeviceProp device{};
            check(cudaGetDeviceProperties(&device, index), "describing a device");
            found.push_back(
                {device.name, "NVIDIA", fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10), true, index,
                 fmt::format("{:04x}:{:02x}:{:02x}", device.pciDomainID, device.pciBusID, device.pciDeviceID),
                 device.totalGlobalMem, obstacle_of(device)});
        }
        return found;
    }

    std::unique_ptr<Device> open(int index, const DeviceOptions&, std::function<void(const std::string&)>) override {
        cudaDeviceProp device{};
        check(cudaGetDeviceProperties(&device, index), "describing a device");
        if (const std::string obstacle = obstacle_of(device); !obstacle.empty()) throw DeviceFailure(obstacle);
        return std::make_unique<CudaDevice>(index);
    }
};

}  // namespace

std::unique_ptr<Driver> make_cuda_driver() { return std::make_unique<CudaDriver>(); }

}  // namespace cwsearch
