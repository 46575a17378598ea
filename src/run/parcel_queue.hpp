// Lets the threads of an analysis share one GPU. kernels/parcels.h describes the parcels.
#pragma once

#include "backend/parcel_job.hpp"
#include "cwsearch/run_settings.hpp"
#include "run/host_poll.hpp"
#include "run/resources.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

namespace cwsearch {

class RemoteEngine;

struct Parcel {
    /// The most bytes of input, and floats of output.
    static constexpr std::size_t most_input = ParcelJob::most_bytes / 8 * 7;
    static constexpr std::size_t most_outputs = ParcelJob::most_bytes / sizeof(float);

    std::size_t groups = 0;
    std::size_t outputs = 0;
    std::vector<std::byte> input;

    template <class Values> void append(const Values& values) {
        const auto bytes = std::as_bytes(std::span(values));
        input.insert(input.end(), bytes.begin(), bytes.end());
    }
};

/// The parcels that gather while the device works go to it together. A parcel's output depends on no other parcel.
class ParcelQueue {
public:
    ParcelQueue(RemoteEngine& engine, Kernel kernel, std::function<void()> check_cancel);

    std::size_t group_size() const { return group_size_; }
    /// Any thread may call it. The caller must check the outputs against the CPU.
    std::vector<std::vector<float>> run(std::vector<Parcel> parcels);

private:
    struct Order {
        Parcel parcel;
        std::shared_ptr<const std::vector<float>> job_output;  ///< Null until its job has ended
        std::size_t first_output = 0;
    };
    using Orders = std::vector<std::shared_ptr<Order>>;

    /// Runs the oldest orders, without the lock meanwhile.
    void serve(std::unique_lock<std::mutex>& lock);
    Orders take_oldest();
    void pack(const Orders& orders);

    RemoteEngine& engine_;
    ParcelJob job_;  ///< The serving thread's. It is kept for its memory.
    std::function<void()> check_cancel_;
    std::size_t group_size_;
    std::mutex mutex_;
    std::condition_variable served_;
    std::deque<std::shared_ptr<Order>> waiting_;
    bool serving_ = false;
    std::exception_ptr failure_;
};

/// Calls `work` with a queue on one GPU, and after each DeviceFailure again, with the next link of the fallback chain.
/// For the CPU, the queue is null. `cpu_seconds` is how long the work would take there, on all threads together.
void run_with_parcels(Kernel kernel, double cpu_seconds, const RunSettings& run, Resources& resources, Host& host,
                      HostPoll& poll, const std::function<void(ParcelQueue*)>& work);

}  // namespace cwsearch
