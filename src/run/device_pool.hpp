#pragma once

#include "cwsearch/error.hpp"
#include "run/settings.hpp"
#include "run/supervisor.hpp"
#include "run/worker.hpp"

#include <list>
#include <thread>

namespace cwsearch {

/// What one device did in a run. The CPU's threads count as one device.
struct DeviceReport {
    Backend backend = Backend::cpu;
    std::string name;
    EngineUsage usage;
};

/// A device failed, and the settings allow no fallback.
class DeviceError : public Error {
public:
    DeviceError(const std::string& label, const std::string& cause)
        : Error(ExitCode::device, label + " failed: " + cause + ". Drop --no-fallback to go on with another back end."),
          cause_(cause) {}
    const char* cause() const noexcept { return cause_.what(); }

private:
    std::runtime_error cause_;  ///< Unlike a string, it is copied without throwing
};

/// The workers of a search. Each GPU goes down the chain of smaller batches, CUDA and OpenCL as it fails. When no GPU
/// is left, the CPU's threads take over.
class DevicePool {
public:
    /// `seconds` is the work that is left, for one core. A search that would end before a GPU starts does not wait for
    /// one.
    DevicePool(Workplace& workplace, Supervisor& supervisor, RunSettings settings, std::optional<Assignment> assignment,
               double seconds);
    DevicePool(const DevicePool&) = delete;
    DevicePool& operator=(const DevicePool&) = delete;
    ~DevicePool() { finish(); }

    /// The GPUs that are left, or else the CPU's threads.
    unsigned workers() const {
        const int gpus = gpus_;
        return gpus > 0 ? gpus : settings_.threads;
    }
    /// Closes the queue and waits for the workers.
    std::vector<DeviceReport> finish();

private:
    /// One GPU's way down the chain.
    struct Slot {
        int number = 0;
        std::size_t link = 0;
        int shrinks = 0;
        std::optional<DeviceInfo> card;  ///< Once it is known
    };

    void spawn(std::function<void()> body);
    void start_workers();
    void start_cpu();
    void run_gpu(Slot slot);
    void attempt(Slot& slot, Backend backend, std::string& label);
    int choose(const Slot& slot, Backend backend, const std::vector<DeviceInfo>& devices) const;
    void leave(const std::string& cause);
    void report(Backend backend, const std::string& name, const EngineUsage& usage);

    Workplace& workplace_;
    Supervisor& supervisor_;
    RunSettings settings_;
    std::optional<Assignment> assignment_;
    std::vector<Backend> chain_;
    std::atomic<bool> finishing_ = false;
    std::atomic<bool> widened_ = false;
    std::mutex mutex_;
    std::list<std::jthread> threads_;
    std::atomic<int> gpus_ = 0;
    std::vector<DeviceReport> reports_;
};

}  // namespace cwsearch
