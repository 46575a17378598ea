// All device memory comes from one budget.
#pragma once

#include "backend/gpu/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace cwsearch {

class MemoryBudget {
public:
    /// Bytes that go back to the budget with this object.
    class Lease {
    public:
        Lease(MemoryBudget& budget, std::uint64_t bytes) : budget_(budget), bytes_(bytes) {
            if (bytes > budget.limit_ - budget.used_)
                throw DeviceFailure(fmt::format("{} more bytes exceed the memory budget", bytes));
            budget.used_ += bytes;
            budget.peak_ = std::max(budget.peak_, budget.used_);
        }
        Lease(const Lease&) = delete;
        Lease& operator=(const Lease&) = delete;
        ~Lease() { budget_.used_ -= bytes_; }
        std::uint64_t bytes() const { return bytes_; }

    private:
        MemoryBudget& budget_;
        std::uint64_t bytes_;
    };

    explicit MemoryBudget(std::uint64_t limit) : limit_(limit) {}
    std::uint64_t peak() const { return peak_; }

private:
    std::uint64_t limit_;
    std::uint64_t used_ = 0;
    std::uint64_t peak_ = 0;
};

class DeviceBuffer {
public:
    DeviceBuffer(Device& device, MemoryBudget& budget, std::uint64_t bytes)
        : device_(device), lease_(budget, bytes), memory_(device.allocate(std::max<std::uint64_t>(bytes, 16))) {}

    template <class Values> void write(const Values& values) {
        const auto bytes = std::as_bytes(std::span(values));
        if (bytes.size() > lease_.bytes()) throw std::logic_error("a job is larger than its plan allows");
        if (!bytes.empty()) device_.write(*memory_, bytes);
    }
    template <class Values> void read(Values&& values) {
        device_.read(*memory_, std::as_writable_bytes(std::span(values)));
    }
    /// Notes that the buffer is to hold `source`, in some unit. Returns false if it does already.
    bool takes(const std::shared_ptr<const void>& source, double unit = 1) {
        const bool same_unit = std::exchange(unit_, unit) == unit;
        return std::exchange(source_, source).lock() != source || !same_unit;
    }
    DeviceMemory& memory() { return *memory_; }

private:
    Device& device_;
    MemoryBudget::Lease lease_;  // First, so that a failed allocation returns its bytes.
    std::unique_ptr<DeviceMemory> memory_;
    std::weak_ptr<const void> source_;
    double unit_ = 1;
};

}  // namespace cwsearch
