#pragma once

#include "backend/parcel_job.hpp"
#include "backend/remote/protocol.hpp"
#include "cwsearch/run_settings.hpp"

#include <future>
#include <optional>
#include <thread>

namespace cwsearch {

/// As in "cuda 0 (NVIDIA H100)".
std::string device_label(Backend backend, int number, const DeviceInfo& device);

/// A GPU engine in a child process, the program cwsearch-cuda or cwsearch-opencl. A driver that fails, crashes or
/// hangs there becomes a DeviceFailure here.
class RemoteEngine final : public Engine {
public:
    using Log = std::function<void(const std::string&)>;

    /// `timeout` is the most seconds that the driver may stay silent.
    RemoteEngine(Backend backend, double timeout, CancelCheck check_cancel, Log log);

    /// Hands the process to another user, with the arguments of the constructor.
    void attach(double timeout, CancelCheck check_cancel, Log log);

    std::vector<DeviceInfo> devices();
    /// Starts afresh, and may be called again for another Shape.
    void open(int device, const DeviceOptions& options, const Shape& shape, MemoryRequest memory);
    /// It needs no `open`.
    ProbeReadings measure(const Probe& probe);
    /// After `open` with an empty Shape. Returns the lanes of a group.
    int open_parcels();
    std::vector<float> run_parcels(const ParcelJob& job);

    void load(std::shared_ptr<const SftData> data) override;
    void search_all(std::span<const Job> jobs) override;
    JobResult take_result() override;
    std::vector<float> evaluate(const DirectJob& job) override;
    EngineUsage usage() override { return usage_; }
    void overlap(const std::function<void()>& task) override { overlapped_ = task; }

private:
    template <class Answer, class... Values> Answer ask(Message kind, const Values&... values);

    double timeout_;
    CancelCheck check_cancel_;
    Log log_;
    std::jthread keeper_;          ///< The child lives no longer than the thread that made it
    std::promise<void> lifetime_;  ///< Its end releases the keeper
    std::optional<ChildProcess> child_;
    EngineUsage usage_;
    std::shared_ptr<const std::vector<CwArrival>> sent_arrivals_;
    std::weak_ptr<const StateTable> sent_states_;
    std::weak_ptr<const SftData> sent_data_;
    std::function<void()> overlapped_;
};

}  // namespace cwsearch
