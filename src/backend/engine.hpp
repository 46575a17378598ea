#pragma once

#include "backend/direct_job.hpp"
#include "backend/job.hpp"

#include <functional>
#include <memory>
#include <stdexcept>

namespace cwsearch {

/// What an engine has used so far.
struct EngineUsage {
    enum Stage { resample, transform, select, direct, stages };
    std::array<double, stages> seconds{};
    std::uint64_t peak_bytes = 0;       ///< On the device
    std::uint64_t peak_host_bytes = 0;  ///< Of the engine's own process, if it has one
};

/// A device failed. The work can go on elsewhere.
class DeviceFailure : public std::runtime_error {
public:
    enum class Kind : std::uint8_t {
        fault,
        out_of_memory,  ///< The same device might succeed with smaller batches
        absent,         ///< The machine lacks this driver or any such device
    };

    explicit DeviceFailure(const std::string& cause, Kind kind = Kind::fault)
        : std::runtime_error(cause), kind_(kind) {}
    Kind kind() const noexcept { return kind_; }

private:
    Kind kind_;
};

/// Called at least every 100 ms or so of work. It throws to abandon the work.
using CancelCheck = std::function<void()>;

/// A back end, made for one Shape. One thread uses it at a time.
class Engine {
public:
    virtual ~Engine() = default;

    /// Sets the data of the jobs that follow.
    virtual void load(std::shared_ptr<const SftData> data) = 0;
    /// Adds to the result. All jobs of a result have one ranking. A GPU's host has less to do for several jobs at once.
    virtual void search_all(std::span<const Job> jobs) = 0;
    /// Of the jobs since the last call.
    virtual JobResult take_result() = 0;
    JobResult search(const Job& job) {
        search_all({&job, 1});
        return take_result();
    }
    virtual std::vector<float> evaluate(const DirectJob& job) = 0;
    virtual EngineUsage usage() = 0;
    /// Runs a task on the calling thread: now, or while another process works on the next job.
    virtual void overlap(const std::function<void()>& task) { task(); }
};

}  // namespace cwsearch
